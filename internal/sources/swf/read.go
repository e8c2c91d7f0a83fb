// Package swf reads the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

// machine is the one node. A log says how many processors there were, but not which a job had.
const machine = "machine"

var (
	headerLine = regexp.MustCompile(`(?im)^\s*;\s*(UnixStartTime|MaxProcs|MaxNodes|MaxJobs)\s*:`)
	dataLine   = regexp.MustCompile(`(?m)^[ \t]*\d+([ \t]+-?[\d.]+){17}[ \t]*$`)
)

// Detect reports whether the start of a file looks like a workload log.
func Detect(head []byte) bool { return headerLine.Match(head) || dataLine.Match(head) }

// Source is the default source of the events.
const Source = "swf"

type reader struct {
	writer *rows.Writer
	given  time.Time // by --origin, which comes before the header's start

	// From the header.
	start        time.Time
	procs, nodes string
	listedTwice  bool
	queues       map[string]string
	announced    bool

	previous job
}

// Read reads one file. Each job is an application with one container.
func Read(file sources.File, options rows.Options, sink rows.Sink) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r := &reader{writer: rows.NewWriter(file.Name, options, Source, sink), given: options.Origin, queues: map[string]string{}}
	defer r.writer.Finish()
	return text.NewLines(content).Each(file.Name, r.readLine)
}

func (r *reader) readLine(line int, raw []byte) error {
	content := text.Clean(string(raw))
	comment, isComment := strings.CutPrefix(content, ";")
	if !isComment && content != "" {
		return r.readJob(line, content)
	}
	if err := r.readHeader(comment); err != nil {
		return fmt.Errorf("%s: %w", r.writer.At(line), err)
	}
	return nil
}

func (r *reader) readHeader(comment string) error {
	name, value, _ := strings.Cut(comment, ":")
	words := strings.Fields(value)
	if len(words) == 0 {
		return nil
	}
	switch key := text.Key(name); key {
	case "unixstarttime", "maxprocs", "maxnodes":
		number, err := strconv.ParseUint(words[0], 10, 32)
		unknown := words[0] == "-1" || !strings.ContainsAny(words[0], "0123456789")
		switch {
		case key == "unixstarttime" && err != nil && (unknown || !r.given.IsZero()):
			r.start, r.announced = time.Time{}, false
		case unknown:
		case err != nil:
			return fmt.Errorf("%s: %.40q is not a whole number", strings.TrimSpace(name), words[0])
		case key == "unixstarttime":
			r.start, r.announced = time.Unix(int64(number), 0), false
		case key == "maxprocs":
			r.procs = words[0]
		default:
			r.nodes = words[0]
		}
	case "preemption":
		r.listedTwice = strings.EqualFold(words[0], "double")
	case "queue":
		if len(words) == 2 {
			r.queues[words[0]] = words[1]
		}
	}
	return nil
}

func (r *reader) origin() time.Time { return cmp.Or(r.given, r.start) }

// announce adds the machine when the log starts.
func (r *reader) announce(line int) error {
	r.announced = true
	if r.origin().IsZero() {
		return fmt.Errorf("%s: no UnixStartTime says when the jobs ran; give the log's start with --origin", r.writer.At(line))
	}
	if r.procs == "" && r.nodes == "" {
		r.writer.Remark(line, "the header has no MaxProcs, so the capacity is not known")
		return nil
	}
	if r.procs == "" {
		r.writer.Remark(line, "the header has no MaxProcs, so each of its MaxNodes is taken to have one processor")
	}
	capacity, err := resources.FromMap(map[string]string{resources.CPU: cmp.Or(r.procs, r.nodes)})
	var row rows.Row
	row.Node(&sources.Node{Name: machine, Capacity: capacity, Added: sources.Exactly(r.origin())})
	return r.writer.Write(line, &row, err)
}

func (r *reader) readJob(line int, content string) error {
	j, err := parseJob(content)
	if err == nil && !r.announced {
		if err := r.announce(line); err != nil {
			return err
		}
	}
	var row rows.Row
	if err == nil {
		err = r.fill(line, &row, j)
	}
	return r.writer.Write(line, &row, err)
}

func (r *reader) fill(line int, row *rows.Row, j job) error {
	sameJob := j.fields[number] == r.previous.fields[number]
	if j.isPart() && (r.listedTwice || (sameJob && !r.previous.isPart())) {
		return nil // The job's summary line covers it.
	}
	if j.submit < 0 && j.isPart() && sameJob {
		j.submit = r.previous.end() // A later part waits from the end of the one before.
	}
	if j.submit < 0 {
		return errors.New("the job has no submit time")
	}
	r.previous = j
	at := func(offset time.Duration) sources.Moment { return sources.Exactly(r.origin().Add(offset)) }
	size, err := j.size()
	c := r.container(j, size)
	c.ID = j.fields[number] + "@" + at(j.start()).Time.UTC().Format("20060102T150405.999Z")
	switch {
	case err != nil:
		return err
	case size.IsZero():
		r.writer.Remark(line, "left out jobs whose number of processors is not known")
		return nil
	case j.run < 0:
		r.writer.Remark(line, "jobs with no run time count only as waiting")
		c.Stage, c.Started, c.Ended = sources.Pending, at(j.submit), at(j.start())
	default:
		if c.Stage, c.Started, c.Ended = sources.Allocated, at(j.start()), at(j.end()); j.wait >= 0 {
			c.Requested = at(j.submit)
		}
	}
	row.Container(c)
	return nil
}

func (r *reader) container(j job, size resources.Resources) *sources.Container {
	c := &sources.Container{Resources: size, Reason: reasons[j.fields[status]], Owner: sources.Owner{
		App: j.fields[number], User: j.fields[user], Queue: cmp.Or(r.queues[j.fields[queue]], j.fields[queue]), Tags: map[string]string{},
	}}
	if r.procs != "" || r.nodes != "" {
		c.Node = machine
	}
	for tag, field := range map[string]int{"group": group, "executable": executable, "partition": partition} {
		if j.fields[field] != "" {
			c.Tags[tag] = j.fields[field]
		}
	}
	return c
}
