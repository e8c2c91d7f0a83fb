package imports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// Subject is what is settled as one: no event about it bears on what should stand of another.
type Subject struct {
	Kind   Kind
	Name   string
	Source string // of a lone event, whose id is the Name
}

// Kind says what a subject is.
type Kind string

// The kinds. A job is all the containers that are named JOB@START, and its runs are those with one START.
const (
	Job       Kind = "job"
	Container Kind = "container"
	Node      Kind = "node"
	LoneEvent Kind = "event"
)

// SubjectOf returns what an event is about.
func SubjectOf(e *events.Event) Subject {
	switch {
	case e.Data.Container != "":
		if job, _, ok := splitRun(e.Data.Container); ok {
			return Subject{Kind: Job, Name: job}
		}
		return Subject{Kind: Container, Name: e.Data.Container}
	case e.Data.Node != "":
		return Subject{Kind: Node, Name: e.Data.Node}
	}
	return Subject{Kind: LoneEvent, Name: e.ID, Source: e.Source}
}

func splitRun(container string) (job, start string, ok bool) {
	job, rest, _ := strings.Cut(container, "@")
	start, _, _ = strings.Cut(rest, "/")
	if job == "" || len(start) != len(sources.StartLayout) {
		return "", "", false
	}
	_, err := time.Parse(sources.StartLayout, start)
	return job, start, err == nil
}

// RunOf returns a container's name without the number of its node, so that the parts of one run have one name.
func RunOf(container string) string {
	if run, numbered := strings.CutSuffix(strings.TrimRight(container, "0123456789"), "/"); numbered {
		if _, _, ok := splitRun(container); ok {
			return run
		}
	}
	return container
}

// Case is a subject, and what an input that is being imported tells of it.
type Case struct {
	Subject
	// Told may be empty, if the subject is settled only because other imports come or go.
	Told []*events.Event
	// Runs names the runs of a job that are to be settled. A job that recurs may have too many to load.
	Runs map[string]bool
	// From and To bound the times of those runs.
	From, To time.Time

	records []Record
	voids   map[int64]*Record // by the sequence that they cancelled
}

// Add takes a stored record that may be about the subject, in any order. If it is a void, it cancelled a sequence.
func (c *Case) Add(r Record, cancelled int64) {
	if cancelled != 0 {
		if c.voids == nil {
			c.voids = map[int64]*Record{}
		}
		c.voids[cancelled] = &r
	} else if r.Event.Type != events.EventVoided && SubjectOf(r.Event) == c.Subject {
		c.records = append(c.records, r)
	}
}

// history returns the records in order, each with its void.
func (c *Case) history() []Record {
	slices.SortFunc(c.records, func(a, b Record) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for i := range c.records {
		c.records[i].Void = c.voids[c.records[i].Sequence]
	}
	return c.records
}

// widen takes in the run that an event or a stored record is about.
func (c *Case) widen(container string, at time.Time) {
	if c.Kind != Job {
		return
	}
	if c.Runs == nil {
		c.Runs, c.From, c.To = map[string]bool{}, at, at
	}
	if c.From, c.To = sources.Earliest(c.From, at), sources.Latest(c.To, at); c.Runs[RunOf(container)] {
		return
	}
	c.Runs[RunOf(container)] = true
	_, text, _ := splitRun(container)
	if start, err := time.Parse(sources.StartLayout, text); err == nil {
		c.From, c.To = sources.Earliest(c.From, start), sources.Latest(c.To, start)
	}
}

// Containers returns the range of names that holds the job's runs and those that may be the same work.
// The last run before the range may reach into it, so it is needed too.
func (c *Case) Containers() (prefix, from, before string) {
	prefix = c.Name + "@"
	name := func(start time.Time) string { return prefix + start.UTC().Format(sources.StartLayout) }
	return prefix, name(c.From.Add(-longestPowerUp)), name(c.To.Add(longestPowerUp + time.Second))
}

// Record is a stored record about a subject.
type Record struct {
	Sequence int64
	Event    *events.Event
	Applied  bool    // it stood once, and was no copy
	Void     *Record // what cancelled it
}

// Stands reports whether the books have the record.
func (r *Record) Stands() bool { return r.Applied && r.Void == nil }
