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
	endIsUnlisted                 bool // the output has no End column
}

func containerID(job string, from time.Time) string {
	return job + "@" + from.UTC().Format("20060102T150405Z")
}

// write gives the job one container on each of its nodes. The first stands for the whole job while it waits.
func (j *job) write(w *rows.Writer, line int) error {
	row := &rows.Row{Cluster: j.cluster}
	return w.Write(line, row, j.fill(row, func(message string) { w.Remark(line, message) }))
}

func (j *job) fill(row *rows.Row, remark func(string)) error {
	if j.start.IsZero() || strings.HasPrefix(j.nodeList, "None") || j.state == "PENDING" {
		return j.fillUnstarted(row, remark)
	}
	hosts, err := j.hosts()
	if err != nil {
		return err
	}
	end, err := j.ending(remark)
	if err != nil {
		return err
	}
	if j.allocated.IsZero() && !end.Time.Equal(j.start) {
		return errors.New("the job ran, but neither AllocTRES nor NCPUS says with what")
	}
	id := containerID(j.id, j.start)
	if j.end.Equal(j.start) && slices.Contains(restartStates, j.state) {
		id += "/brief" // The job's next record may start in the same second.
	}
	if !j.submit.IsZero() && j.submit.Before(j.start) {
		if err := j.wait(row, id, sources.Moment{}); err != nil {
			return err
		}
	}
	for i, host := range hosts {
		part := j.container(id, j.allocated)
		part.Stage, part.Node, part.Resources = sources.Allocated, host, share(j.allocated.Resources, i, len(hosts))
		part.Started, part.Ended = sources.Exactly(j.start), end
		if i > 0 {
			part.ID = fmt.Sprintf("%s/%d", id, i+1)
		}
		row.Container(part)
	}
	return nil
}

// fillUnstarted leaves out a job that still waits, since its containers are named after a start that is yet to come.
func (j *job) fillUnstarted(row *rows.Row, remark func(string)) error {
	switch {
	case j.elapsed > 0 && j.start.IsZero():
		return fmt.Errorf("the job ran for %s, but has no Start", j.elapsed)
	case j.elapsed > 0:
		return fmt.Errorf("the job ran for %s, but is pending or has no nodes", j.elapsed)
	case j.end.IsZero() || j.submit.IsZero():
		remark("left out jobs that have not started; a later dump brings their wait too")
	case j.end.After(j.submit):
		return j.wait(row, containerID(j.id, j.submit)+"/wait", sources.Exactly(j.end))
	}
	return nil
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
	over := slices.Contains(endStates, j.state) || (j.state == "" && j.endIsUnlisted)
	switch {
	case !j.end.IsZero() && (j.state == "RUNNING" || j.state == "SUSPENDED"):
		remark("a running job with an End, as sacct -T gives, counts until then, or until the end that a later dump states")
		return sources.Around(j.end), j.checkLength(remark)
	case !j.end.IsZero():
		return sources.Exactly(j.end), j.checkLength(remark)
	case over && j.elapsed != unknown:
		remark("with no End, a job is taken to have ended Elapsed after its Start")
		return sources.Around(j.start.Add(j.elapsed + max(j.suspended, 0))), nil
	case over:
		return sources.Moment{}, fmt.Errorf("the job is %s, but has neither End nor Elapsed", cmp.Or(j.state, "over"))
	}
	remark("jobs that are still running count until a later dump ends them")
	return sources.Moment{}, nil
}

// checkLength compares the times with Slurm's own count, which shows a wrong zone wherever the clocks changed.
func (j *job) checkLength(remark func(string)) error {
	length := j.end.Sub(j.start)
	switch excess := length - j.elapsed - max(j.suspended, 0); {
	case length < 0:
		return fmt.Errorf("the job's End is %s before its Start; if the clocks went back then, is --tz right?", -length)
	case j.elapsed == unknown:
	case excess == -time.Hour || (excess == time.Hour && j.suspended != unknown):
		return fmt.Errorf("from Start to End is %s, but Elapsed is %s; is --tz the zone that sacct ran in?", length, j.elapsed)
	case excess == 0 && j.suspended > 0:
		remark("suspended jobs count from Start to End, since sacct does not say when they were suspended")
	case excess != 0:
		remark("Elapsed is not the time from Start to End, which is what counts; the job was suspended, or --tz is wrong")
	}
	return nil
}

func (j *job) wait(row *rows.Row, id string, end sources.Moment) error {
	request, err := j.request()
	if err != nil {
		return err
	}
	c := j.container(id, request)
	c.Stage, c.Started, c.Ended = sources.Pending, sources.Exactly(j.submit), end
	row.Container(c)
	return nil
}

func (j *job) container(id string, size allotment) *sources.Container {
	c := &sources.Container{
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
