package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

// claim holds the arguments of rows.Sink's Claim. Without one, the second row of a name would quietly replace the first.
type claim struct{ subject, claim, advice string }

// times holds a row's times, each zero if it is not given.
type times struct {
	requested, start, end time.Time
	beforeTrace           bool // the start is only the origin
}

func (r *reader) fill(line int, row *rows.Row, cells []string) (claim, error) {
	size, err := r.size(line, cells)
	if err != nil {
		return claim{}, err
	}
	t, err := r.readTimes(cells)
	switch {
	case err != nil:
		return claim{}, err
	case r.kind == Nodes:
		return r.fillNode(row, cells, size, t)
	}
	if r.awaitsID(cells, t) {
		r.writer.Remark(line, "left out containers that still wait, since their ids will name their nodes; a later file brings their wait too")
		return claim{}, nil
	}
	if t.beforeTrace {
		r.writer.Remark(line, "containers with neither a request nor a start count from --origin")
	}
	return r.fillContainer(row, cells, size, t)
}

// awaitsID holds for a container that a later file will call otherwise, and so would never stop waiting.
func (r *reader) awaitsID(cells []string, t times) bool {
	waits := !t.requested.IsZero() && t.start.IsZero() && t.end.IsZero()
	return waits && !r.has(container) && r.has(node) && r.cell(cells, node) == "" && r.cell(cells, name) != ""
}

func (r *reader) readTimes(cells []string) (t times, err error) {
	readings := make([]dates.Reading, len(timeFields))
	for i, field := range timeFields {
		if readings[i], err = r.parseTime(field, r.cell(cells, field)); err != nil {
			return t, fmt.Errorf("%s: %w", field, err)
		}
	}
	instants, err := r.dates.Settle(readings, nil)
	if err != nil {
		return t, err
	}
	t = times{requested: instants[0], start: instants[1], end: instants[2]}
	// Only where requests are recorded does the lack of one tell a container from one that never got to start.
	t.beforeTrace = r.has(requested) && r.has(start) && cmp.Or(t.requested, t.start).IsZero()
	if r.kind == Nodes || t.beforeTrace {
		t.start = cmp.Or(t.start, r.origin)
	}
	if cell := r.cell(cells, duration); !isMissing(cell) {
		length, err := r.parseDuration(cell, r.bindings[r.index(duration)].unit)
		switch {
		case err != nil:
			return t, fmt.Errorf("%s: %w", duration, err)
		case t.beforeTrace, t.start.IsZero() && length > 0:
			return t, errors.New("the container has a duration but no start")
		}
		t.end = cmp.Or(t.start, t.requested).Add(length)
	}
	switch {
	case !t.start.IsZero() && t.requested.After(t.start):
		return t, fmt.Errorf("the start, %s, is before the request, %s", show(t.start), show(t.requested))
	case !t.end.IsZero() && t.end.Before(cmp.Or(t.start, t.requested)):
		return t, fmt.Errorf("the end, %s, is before the start, %s", show(t.end), show(cmp.Or(t.start, t.requested)))
	}
	return t, nil
}

func show(instant time.Time) string { return instant.UTC().Format("2006-01-02T15:04:05.999Z") }

func (r *reader) fillNode(row *rows.Row, cells []string, size resources.Resources, t times) (claim, error) {
	n := &sources.Node{
		Name: r.cell(cells, node), Label: events.NormalizeLabel(r.cell(cells, label)), Capacity: size,
		Added: sources.Exactly(t.start), Removed: sources.Exactly(t.end),
	}
	switch {
	case n.Name == "":
		return claim{}, errors.New("the node has no name")
	case t.start.IsZero():
		return claim{}, text.Unsettled("the node has no start; say since when such nodes have been there with --origin, such as --origin 2026-01-01")
	}
	row.Node(n)
	return claim{
		fmt.Sprintf("node %q at %s", n.Name, show(t.start)), fmt.Sprintf("%s with the label %q", size, n.Label),
		"a node has one size and one label at a time, and if the rows are containers, give --kind containers",
	}, nil
}

func (r *reader) fillContainer(row *rows.Row, cells []string, size resources.Resources, t times) (claim, error) {
	c := &sources.Container{
		ID: r.cell(cells, container), Name: r.cell(cells, name), Node: r.cell(cells, node), Resources: size,
		Stage: sources.Allocated, Requested: sources.Exactly(t.requested), Started: sources.Exactly(t.start), Ended: sources.Exactly(t.end),
		Owner: sources.Owner{App: r.cell(cells, app), User: r.cell(cells, user), Queue: r.cell(cells, queue), Tags: r.tags(cells)},
	}
	if own := r.cell(cells, label); own != "" {
		c.Label = new(events.NormalizeLabel(own))
		c.RequestedLabel = c.Label
	}
	c.Started.Inferred = t.beforeTrace
	if t.start.IsZero() {
		c.Stage, c.Started = sources.Pending, c.Requested
	}
	if !r.has(container) && c.Name != "" {
		c.ID = strings.TrimSuffix(c.Name+"@"+show(cmp.Or(t.requested, t.start))+"/"+c.Node, "/")
	}
	switch {
	case c.ID == "":
		return claim{}, errors.New("the container has no id")
	case !c.Started.Known():
		return claim{}, errors.New("the container has neither a start nor a time at which it was requested; " + r.adviseOnStart())
	}
	row.Container(c)
	// A later file may say that what waited here has started, or that what ran has ended.
	advice := "an id stands for one lifetime in one place; if ids are reused, give their column as --map name=COLUMN instead"
	if c.Stage == sources.Pending {
		return claim{fmt.Sprintf("the request of container %q", c.ID), fmt.Sprintf("%s from %s", size, show(t.requested)), advice}, nil
	}
	return claim{fmt.Sprintf("container %q", c.ID), fmt.Sprintf("%s on %q from %s", size, c.Node, show(t.start)), advice}, nil
}

func (r *reader) adviseOnStart() string {
	switch {
	case !r.has(start):
		return "name a column with --map start=COLUMN"
	case !r.has(requested):
		return "if such rows were already running when the trace began, give --origin and --map requested=" + r.bindings[r.index(start)].columns[0]
	}
	return "if such rows were already running when the trace began, say when that was with --origin"
}

func (r *reader) tags(cells []string) map[string]string {
	tags := map[string]string{}
	for _, b := range r.bindings {
		if tag, isTag := strings.CutPrefix(b.field, tagPrefix); isTag && cells[b.indexes[0]] != "" {
			tags[tag] = cells[b.indexes[0]]
		}
	}
	return tags
}
