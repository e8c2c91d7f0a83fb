// Package rows holds what the formats with one row for each job or node share: splitting text into cells,
// reading numbers, and turning a row into events.
package rows

import (
	"cmp"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
)

// Options holds the flags that these formats share. Each may be left out.
type Options struct {
	Cluster, Source string
	Import          string // the run that the events belong to
	Dates           dates.Options
	DecimalMark     string    // Point or Comma
	Columns         []string  // of a file that has no header
	Origin          time.Time // of numeric times, and the start of nodes that state none
	TakenAt         time.Time // when the input was taken, if the user said
}

// Rank orders the events of one instant, since rows come in any order.
type Rank uint8

// The ranks. What is older ends before anything starts, so that nothing seems to overlap.
const (
	RankContainerEnd Rank = iota
	RankNodeEnd
	RankNodeStart
	RankOther
)

// Sink takes what a reader of rows finds. An error from it stops the reader.
type Sink interface {
	// Ranked takes a valid event and its bytes.
	Ranked(event *events.Event, record []byte, rank Rank) error
	Invalid(at sources.Position, cause error) error
	Note(message string)
	// Seen takes an instant up to which the input shows a container to have been running, where no event does.
	Seen(at time.Time)
	// Listed says that the input has every node that a label had at an instant.
	Listed(label string, at time.Time)
	// NamedAfter takes the column that containers are named after, where a format has several that give other names.
	NamedAfter(column string)
	// Claim says what a row holds to be true of a subject. Input that makes two claims of one subject is refused, with the advice.
	Claim(at sources.Position, subject, claim, advice string) error
}

// Row collects the events of one row, so that it is taken whole or not at all.
type Row struct {
	Cluster string // if the row names one
	events  []ranked
}

type ranked struct {
	*events.Event
	rank   Rank
	record []byte // once it is complete
}

// Container adds the life of a container whose start is known.
func (r *Row) Container(c *sources.Container) {
	for _, event := range c.Life(c.Started.Time) {
		rank := RankOther
		if event.Type == events.ContainerReleased && event.Time.After(c.Started.Time) {
			rank = RankContainerEnd
		}
		r.events = append(r.events, ranked{Event: event, rank: rank})
	}
}

// Node adds the life of a node whose start is known.
func (r *Row) Node(n *sources.Node) {
	r.events = append(r.events, ranked{Event: n.Joining(n.Added), rank: RankNodeStart})
	if n.Inactive {
		idle := n.Added.Event(events.NodeUpdated, events.Data{Node: n.Name, Active: new(false)})
		r.events = append(r.events, ranked{Event: idle, rank: RankNodeStart})
	}
	if n.Removed.Known() {
		removal := ranked{Event: n.Removed.Event(events.NodeRemoved, events.Data{Node: n.Name}), rank: RankNodeStart}
		if removal.Time.After(n.Added.Time) {
			removal.rank = RankNodeEnd
		}
		r.events = append(r.events, removal)
	}
}

// Writer hands the rows of one file to a sink.
type Writer struct {
	Sink
	file    string
	options Options
	now     time.Time
	remarks []remark
	cluster string // the first that a row named
}

// remark is something to say once about all the rows that it applies to.
type remark struct {
	message     string
	line, count int
}

// NewWriter returns a writer whose events have the format's own source unless the options give one.
func NewWriter(file string, options Options, source string, sink Sink) *Writer {
	options.Source = cmp.Or(options.Source, source)
	return &Writer{Sink: sink, file: file, options: options, now: time.Now()}
}

// At returns the position of a line.
func (w *Writer) At(line int) sources.Position { return sources.Position{File: w.file, Line: line} }

// ClusterOf returns the cluster that a row's events go to.
func (w *Writer) ClusterOf(row *Row) string {
	return cmp.Or(w.options.Cluster, row.Cluster, sources.DefaultCluster)
}

// Write passes on a row's events, or reports the row as invalid if there is a cause or one of them is not valid.
func (w *Writer) Write(line int, row *Row, cause error) error {
	if cause == nil {
		cause = w.complete(row)
	}
	if cause != nil {
		return w.Invalid(w.At(line), cause)
	}
	if w.cluster = cmp.Or(w.cluster, row.Cluster); w.options.Cluster != "" && row.Cluster != "" && row.Cluster != w.cluster {
		w.Remark(line, fmt.Sprintf("rows of clusters other than %q go to %q too; leave out --cluster to keep them apart",
			w.cluster, w.options.Cluster))
	}
	for _, event := range row.events {
		if err := w.Ranked(event.Event, event.record, event.rank); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) complete(row *Row) (err error) {
	for i := range row.events {
		event := &row.events[i]
		event.Cluster, event.Source, event.Import = w.ClusterOf(row), w.options.Source, w.options.Import
		event.record, err = sources.Encode(event.Event)
		if err = cmp.Or(event.CheckRecordedAt(w.now), err); err != nil {
			return err
		}
	}
	return nil
}

// Remark counts a row towards a note. Messages must come from a small set.
func (w *Writer) Remark(line int, message string) {
	for i := range w.remarks {
		if w.remarks[i].message == message {
			w.remarks[i].count++
			return
		}
	}
	w.remarks = append(w.remarks, remark{message, line, 1})
}

// Finish gives the notes.
func (w *Writer) Finish() {
	for _, r := range w.remarks {
		if r.count == 1 {
			w.Note(fmt.Sprintf("%s: %s", w.At(r.line), r.message))
		} else {
			w.Note(fmt.Sprintf("%s and %d more: %s", w.At(r.line), r.count-1, r.message))
		}
	}
}
