package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
)

const (
	maxNameBytes = 512
	unknown      = time.Duration(-1)

	// unstartedTasks follows the id of an array for the one record of its tasks that have not started, which outputs list in different ways.
	unstartedTasks = "_[]"
)

// endStates are those in which a record is over, though a requeued or resized job goes on in another.
var endStates = []string{
	"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY",
	"PREEMPTED", "REQUEUED", "RESIZING", "REVOKED", "TIMEOUT",
}

var (
	liveStates    = []string{"PENDING", "RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING"}
	restartStates = []string{"NODE_FAIL", "PREEMPTED", "REQUEUED", "RESIZING"}
)

// job is one accounting record, from either kind of output. What is not known is empty.
type job struct {
	id, name, cluster             string
	user, account, partition, qos string
	state                         string
	nodeList                      string
	nodeCount                     int
	submit, start, end            time.Time
	elapsed, suspended            time.Duration // or unknown
	allocated, requested          allotment
	reqMem                        string
	endIsUnlisted                 bool           // there is not even the Unknown of a running job
	submitIsEligible              bool           // the output has only that time, which Slurm may change after the start
	spansAreRewritten             bool           // Elapsed or Suspended is not in a form that sacct gives
	zone                          *time.Location // that the times were read in; nil if they are instants
}

func containerID(job string, from time.Time) string {
	return job + "@" + from.UTC().Format(sources.StartLayout)
}

func (j *job) write(w *rows.Writer, line int) error {
	row := &rows.Row{Cluster: j.cluster}
	run, err := j.run(func(message string) { w.Remark(line, message) })
	for i := range run.Containers {
		row.Container(&run.Containers[i])
	}
	if err == nil && !run.Started.IsZero() && run.Ended.IsZero() {
		w.Seen(j.start.Add(max(j.elapsed, 0) + max(j.suspended, 0)))
	}
	return w.Write(line, row, err)
}

// run gives the job one container on each of its nodes. The first stands for the whole job while it waits.
func (j *job) run(remark func(string)) (sources.Run, error) {
	if j.start.IsZero() || strings.HasPrefix(j.nodeList, "None") || j.state == "PENDING" {
		waits, err := j.unstarted(remark)
		return sources.Run{App: j.id, Submitted: j.submit, Ended: j.end, Containers: waits}, err
	}
	if j.submit.After(j.start) && !j.submitIsEligible && (j.end.IsZero() || !j.submit.After(j.end)) {
		// The record that follows a resize is submitted at the resize, but may keep the start of the one before it.
		if j.elapsed != unknown {
			j.elapsed = max(j.elapsed-j.submit.Sub(j.start), 0)
		}
		j.start = j.submit
		remark("a record whose Start is before its Submit follows a resize, and counts from its Submit")
	}
	hosts, hostsErr := j.hosts()
	end, endErr := j.ending(remark)
	pause, pauseErr := j.pause(end, remark)
	err := cmp.Or(hostsErr, endErr, pauseErr)
	switch {
	case err != nil:
		return sources.Run{}, err
	case j.allocated.IsZero() && !end.Time.Equal(j.start):
		return sources.Run{}, errors.New("the job ran, but neither AllocTRES nor NCPUS says with what")
	case !pause.From.IsZero():
		remark("a suspended job counts for its Elapsed; sacct does not say when the pause was, so that is inferred")
	}
	id := containerID(j.id, j.start)
	if j.end.Equal(j.start) && slices.Contains(restartStates, j.state) {
		id += "/brief" // The job's next record may start in the same second.
	}
	run := sources.Run{App: j.id, Submitted: j.submit, Started: j.start, Ended: end.Time}
	if !j.submit.IsZero() && !j.submit.After(j.start) {
		if run.Containers, err = j.wait(id, sources.Moment{}); err != nil {
			return sources.Run{}, err
		}
	}
	for i, host := range hosts {
		part := j.container(id, j.allocated)
		part.Stage, part.Node, part.Resources = sources.Allocated, host, share(j.allocated.Resources, i, len(hosts))
		part.Started, part.Ended, part.Pause = sources.Exactly(j.start), end, pause
		if i > 0 {
			part.ID = fmt.Sprintf("%s/%d", id, i+1)
		}
		run.Containers = append(run.Containers, part)
	}
	return run, nil
}

// unstarted leaves out a job that still waits, since its containers are named after a start that is yet to come.
func (j *job) unstarted(remark func(string)) ([]sources.Container, error) {
	switch {
	case j.elapsed > 0 && j.start.IsZero():
		return nil, fmt.Errorf("the job ran for %s, but has no Start", j.elapsed)
	case j.elapsed > 0:
		return nil, fmt.Errorf("the job ran for %s, but is pending or has no nodes", j.elapsed)
	case j.end.IsZero() || j.submit.IsZero():
		remark("left out jobs that have not started; a later dump brings their wait too")
	case j.end.After(j.submit):
		return j.wait(containerID(j.id, j.submit)+"/wait", sources.Exactly(j.end))
	}
	return nil, nil
}

func (j *job) hosts() ([]string, error) {
	if j.nodeList == "" {
		return []string{""}, nil
	}
	hosts, err := expandHosts(j.nodeList)
	switch {
	case err != nil:
		return nil, fmt.Errorf("NodeList: %w", err)
	case j.nodeCount > len(hosts):
		return nil, fmt.Errorf("the job has %d nodes, but its NodeList names %d; is that cut short?", j.nodeCount, len(hosts))
	}
	return hosts, nil
}

func (j *job) ending(remark func(string)) (sources.Moment, error) {
	over := slices.Contains(endStates, j.state) || (j.state == "" && j.endIsUnlisted && j.elapsed != unknown)
	switch {
	case !j.end.IsZero() && (j.state == "RUNNING" || j.state == "SUSPENDED"):
		remark("a running job with an End, as sacct -T gives, counts until then, or until the end that a later dump states")
		return sources.Around(j.end), nil
	case !j.end.IsZero():
		return sources.Exactly(j.end), nil
	case over && j.elapsed != unknown:
		remark("with no End, a job is taken to have ended Elapsed after its Start")
		return sources.Around(j.start.Add(j.elapsed + max(j.suspended, 0))), nil
	case over:
		return sources.Moment{}, fmt.Errorf("the job is %s, but has neither End nor Elapsed", cmp.Or(j.state, "over"))
	}
	return sources.Moment{}, nil
}

func (j *job) wait(id string, end sources.Moment) ([]sources.Container, error) {
	request, err := j.request()
	if err != nil {
		return nil, err
	}
	c := j.container(id, request)
	c.Stage, c.Started, c.Ended = sources.Pending, sources.Exactly(j.submit), end
	return []sources.Container{c}, nil
}

func (j *job) container(id string, size allotment) sources.Container {
	c := sources.Container{
		ID: id, Name: strings.ToValidUTF8(j.name[:min(len(j.name), maxNameBytes)], ""), Resources: size.Resources,
		Owner:  sources.Owner{App: j.id, User: j.user, Queue: j.account, Tags: map[string]string{}},
		Reason: strings.ToLower(j.state), // PREEMPTED becomes events.ReasonPreempted.
	}
	// A job that never started lists every partition that it could have run in.
	if partition, _, _ := strings.Cut(j.partition, ","); partition != "" {
		c.Label = new(events.NormalizeLabel(partition))
	}
	if j.qos != "" {
		c.Tags["qos"] = j.qos
	}
	if size.gpuType != "" {
		c.Tags["gpu_type"] = size.gpuType
	}
	return c
}
