package model

import (
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// The kinds of anomaly, apart from conflict and rejected, which are named as their outcomes.
const (
	clamped          = "clamped"
	unknownNode      = "unknown_node"
	unknownContainer = "unknown_container"
	alreadyReleased  = "already_released"
	nodeLost         = "node_lost"
	overcommitted    = "overcommitted"
)

// finding is something that is wrong.
type finding struct {
	kind                                string
	cause                               *entry
	node, container                     string
	requested, applied, shortfall, lost amounts
}

// ignored is the finding about an event that changed no book.
func ignored(kind string, e *entry) finding {
	data := e.event.Data
	return finding{kind: kind, cause: e, node: data.Node, container: data.Container, requested: amountsOf(data.Resources)}
}

// anomaly is a finding from the record that raised it on.
type anomaly struct {
	finding
	raisedBy int64
}

func (f finding) equal(other finding) bool {
	return f.kind == other.kind && f.cause == other.cause && f.node == other.node && f.container == other.container &&
		f.requested.equal(other.requested) && f.applied.equal(other.applied) &&
		f.shortfall.equal(other.shortfall) && f.lost.equal(other.lost)
}

func (l *Ledger) open(cluster string) []*anomaly {
	var open []*anomaly
	for _, e := range l.entries {
		if e.cluster == cluster {
			open = append(slices.DeleteFunc(open, func(a *anomaly) bool { return slices.Contains(e.resolved, a) }), e.raised...)
		}
	}
	return open
}

// anomalyChanges compares what is open with what should be after the next record.
func (l *Ledger) anomalyChanges(next *entry) (raised, resolved []*anomaly) {
	open := l.open(next.cluster)
	due := l.findingsAfter(next, open)
	for _, a := range open {
		if !slices.ContainsFunc(due, a.equal) {
			resolved = append(resolved, a)
		}
	}
	for _, f := range due {
		if !slices.ContainsFunc(open, func(a *anomaly) bool { return a.equal(f) }) {
			raised = append(raised, &anomaly{f, next.sequence})
		}
	}
	return raised, resolved
}

func (l *Ledger) findingsAfter(next *entry, open []*anomaly) []finding {
	after := (&Ledger{[]*entry{next}}).booksOf(next.cluster)
	due := slices.Clone(after.findings)
	inExcess, inConflict := map[string]bool{}, false
	for _, a := range open {
		switch {
		case a.kind == rejected:
			due = append(due, a.finding)
		case a.kind == conflict && (next.voids == nil || !sameIdentity(next.voids.event, a.cause.event)):
			due = append(due, a.finding)
			inConflict = inConflict || (next.outcome == conflict && sameIdentity(next.event, a.cause.event))
		case a.kind == overcommitted && len(after.latest().excess(a.node)) > 0:
			due = append(due, a.finding)
			inExcess[a.node] = true
		}
	}
	if next.outcome == rejected {
		due = append(due, finding{kind: rejected, cause: next})
	}
	if next.outcome == conflict && !inConflict {
		due = append(due, finding{kind: conflict, cause: next, node: next.event.Data.Node, container: next.event.Data.Container})
	}
	was, is := l.booksOf(next.cluster).latest(), after.latest()
	for _, name := range sortedKeys(is.nodes) {
		excess := is.excess(name)
		if len(excess) > 0 && !inExcess[name] && changesExcess(was, is, name) && !l.postedAfter(next.cluster, name, next.effective().Time) {
			due = append(due, finding{kind: overcommitted, cause: next, node: name, shortfall: excess})
		}
	}
	return due
}

// effective is the event whose time places the record in the books: for a void, the voided one.
func (e *entry) effective() *events.Event {
	if e.voids != nil {
		return e.voids.event
	}
	return e.event
}

func (s *moment) excess(name string) amounts {
	if !s.nodes[name].active {
		return nil
	}
	return s.onNode(name)[allocated].size.beyond(s.nodes[name].size).judged(s.calculator)
}

// changesExcess reports whether two states differ in anything that a node's excess depends on.
func changesExcess(was, is *moment, name string) bool {
	a, b := was.nodes[name], is.nodes[name]
	return was.calculator != is.calculator || a.present != b.present || a.active != b.active || !a.size.equal(b.size) ||
		!was.onNode(name)[allocated].size.equal(is.onNode(name)[allocated].size)
}

func (l *Ledger) postedAfter(cluster, name string, t time.Time) bool {
	for _, e := range l.entries {
		for key := range e.postings {
			if e.cluster == cluster && key.node == name && key.book != preempted && key.time > t.UnixMilli() {
				return true
			}
		}
	}
	return false
}
