package sacct

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

// maxJobsInCall keeps a list of jobs well within the limit on the length of an argument.
const maxJobsInCall = 1000

// Cluster is a running Slurm, read through its commands. It is a sources.Scheduler of nodes, and a sources.Archive of jobs.
type Cluster struct {
	Name       string // as in sacct -M; "" for the local one
	Partitions string // those that own nodes, as in sinfo -p; "" for all
	// Exec runs a program, and is nil but in tests.
	Exec func(ctx context.Context, program string, args []string) (stdout, stderr string, err error)
}

func execute(ctx context.Context, program string, args []string) (stdout, stderr string, err error) {
	cmd := exec.CommandContext(ctx, program, args...)
	// These variables set the commands' filters and formats.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SACCT_") || strings.HasPrefix(variable, "SINFO_")
	}), "SLURM_TIME_FORMAT=%s", "TZ=UTC")
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &complaints, time.Second
	err = cmd.Run()
	return out.String(), complaints.String(), err
}

// ask returns a command's output, which begins with a header.
func (c *Cluster) ask(ctx context.Context, program string, args ...string) (string, error) {
	scope, run := "--local", c.Exec
	if c.Name != "" {
		scope = "--clusters=" + c.Name
	}
	if run == nil {
		run = execute
	}
	stdout, stderr, err := run(ctx, program, append(args, scope))
	stderr = strings.Join(strings.Fields(stderr), " ")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on the PATH; run the collector where Slurm's commands work, such as on a login node", program)
	case err != nil:
		return "", fmt.Errorf("%s: %w: %.500s", program, err, stderr)
	case strings.Contains(stderr, "error:") && strings.Count(stdout, "\n") <= 1:
		// sacct prints its header before it asks, and after a failure exits with errno, which may be 0.
		return "", fmt.Errorf("%s listed nothing: %.500s", program, stderr)
	}
	return stdout, nil
}

// Snapshot lists the nodes.
func (c *Cluster) Snapshot(ctx context.Context) (*sources.Snapshot, error) {
	snapshot := &sources.Snapshot{Time: time.Now()}
	args := []string{"-a", "-N", "-o", "%N|%P|%c|%m|%G|%T|%C"}
	if c.Partitions != "" {
		args = []string{"--partition=" + c.Partitions, "-N", "-o", args[3]}
	}
	output, err := c.ask(ctx, "sinfo", args...)
	if err != nil {
		return nil, err
	}
	r := &nodeReader{keys: []string{"nodelist", "partition", "cpus", "memory", "gres", "state", "cpusaiot"}}
	listed, allocated := map[string]bool{}, new(tally)
	for line := range strings.Lines(output) {
		cells := strings.Split(strings.TrimSpace(line), "|")
		if len(cells) == 1 || cells[0] == "NODELIST" || listed[cells[0]] {
			continue
		}
		listed[cells[0]] = true
		nodes, err := r.parse(cells)
		if inUse, _, _ := strings.Cut(r.cell(cells, "cpusaiot"), "/"); err == nil {
			err = allocated.add(resources.CPU, inUse)
		}
		if err != nil {
			snapshot.Unreadable = append(snapshot.Unreadable, fmt.Errorf("the node %.60q: %w", cells[0], err))
		}
		snapshot.Nodes = append(snapshot.Nodes, nodes...)
	}
	if len(listed) == 0 {
		snapshot.Warnings = append(snapshot.Warnings, "sinfo lists no node, so none is removed for being absent")
	} else if c.Partitions == "" {
		snapshot.Totals = []sources.Total{{Allocated: &allocated.whole, Only: resources.CPU}}
	}
	snapshot.Complete = sources.Complete{Nodes: len(listed) > 0 && len(snapshot.Unreadable) == 0, Pending: true, Allocated: true}
	return snapshot, nil
}

// Runs lists the jobs, with the columns that the manual gives for an import.
func (c *Cluster) Runs(ctx context.Context, from, to time.Time, apps []string) (*sources.Runs, error) {
	const layout = "2006-01-02T15:04:05"
	args := []string{"-a", "-X", "-D", "--noconvert", "-S", from.UTC().Format(layout), "-E", to.UTC().Format(layout), "-o", sacctColumns}
	found := &sources.Runs{From: from, To: to}
	if apps == nil {
		return found, c.readRuns(ctx, args, found)
	}
	jobs := slices.DeleteFunc(slices.Clone(apps), func(app string) bool { return !idShape.MatchString(app) })
	for chunk := range slices.Chunk(jobs, maxJobsInCall) {
		if err := c.readRuns(ctx, append(slices.Clip(args), "--jobs="+strings.Join(chunk, ",")), found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (c *Cluster) readRuns(ctx context.Context, args []string, found *sources.Runs) error {
	// sacct escapes nothing, so with a delimiter that users could guess, a job's name could pose as further rows.
	delimiter := "<" + rand.Text() + ">"
	output, err := c.ask(ctx, "sacct", append(args, "-p", "--delimiter="+delimiter)...)
	if err != nil {
		return err
	}
	r := &jobReader{layout: newLayout(strings.Split(sacctColumns, ","))}
	cells := strings.Split(strings.ToValidUTF8(output, "\uFFFD"), delimiter)
	last := len(cells) - 1
	if last == 0 || last%len(r.keys) != 0 || text.Clean(cells[last]) != "" {
		return fmt.Errorf("sacct's output is cut short, or is not what was asked for: %.200q", output)
	}
	for row := range slices.Chunk(cells[len(r.keys):last], len(r.keys)) {
		var run sources.Run
		j, err := r.parse(row, func(string) {})
		if err == nil && j != nil {
			run, err = j.run(func(string) {})
		}
		if err != nil {
			found.Unreadable = append(found.Unreadable, fmt.Errorf("the job %.60q: %w", r.cell(row, jobID), err))
		} else if len(run.Containers) > 0 {
			found.List = append(found.List, run)
		}
	}
	return nil
}
