package model

import (
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// The books. A container's stage has the name of its book.
const (
	capacity  = "capacity"
	pending   = "pending"
	reserved  = "reserved"
	allocated = "allocated"
	preempted = "preempted"
)

// books is what one cluster's standing events come to.
type books struct {
	states   []*moment // the empty one, then one for each instant that has events
	stints   []*stint
	postings postings
	findings []finding // the anomalies that follow the one rule
}

// moment is a cluster from one instant until the next state's.
type moment struct {
	time       time.Time
	nodes      map[string]node
	containers map[string]container
	exclusive  map[string]bool // of every label that a node or configuration event has named
	shares     map[labelledQueue]*big.Rat
	calculator string
	holdings   []holding
}

type labelledQueue struct{ label, queue string }

// holding is one node's or container's part of one book.
type holding struct {
	book, label, node, container string
	owner                        report.Owner
	size                         amounts
	endReason                    string
}

// application is the work of applying sorted events.
type application struct {
	moment
	sorted   []*entry
	findings []finding
}

func sortAndApply(standing []*entry) *books {
	sorted := slices.DeleteFunc(slices.Clone(standing), func(e *entry) bool {
		return e.event.Type == events.EventVoided || isOverruledGuess(e, standing)
	})
	slices.SortStableFunc(sorted, func(a, b *entry) int { return a.event.Time.Compare(b.event.Time) })

	a := &application{sorted: sorted, moment: moment{
		nodes: map[string]node{}, containers: map[string]container{}, exclusive: map[string]bool{},
		shares: map[labelledQueue]*big.Rat{}, calculator: events.CalculatorDominant,
	}}
	b := &books{states: []*moment{a.snapshot()}}
	for i, e := range sorted {
		a.time = e.event.Time
		before := &moment{nodes: maps.Clone(a.nodes), containers: maps.Clone(a.containers)}
		a.apply(e)
		a.noteChanges(before)
		b.noteStints(&a.moment, before)
		if i+1 == len(sorted) || sorted[i+1].event.Time.After(a.time) {
			b.states = append(b.states, a.snapshot())
		}
	}
	for _, s := range b.states {
		for i, h := range s.holdings {
			s.holdings[i].endReason = a.containers[h.container].endReason
		}
	}
	for _, s := range b.stints {
		s.endReason = a.containers[s.container].endReason
	}
	b.postings, b.findings = postingsOf(b.states), slices.Concat(a.findings, a.lostContainers())
	return b
}

func (a *application) apply(e *entry) {
	switch data := e.event.Data; {
	case data.Container != "":
		a.applyToContainer(e)
	case data.Node != "":
		a.applyToNode(e)
	case e.event.Type == events.LabelConfigured:
		a.exclusive[*data.Label] = *data.Exclusive
	case e.event.Type == events.QueueConfigured:
		a.nameLabel(*data.Label)
		a.shares[labelledQueue{*data.Label, *data.Queue}], _ = new(big.Rat).SetString(string(data.Share))
	case e.event.Type == events.ClusterConfigured:
		a.calculator = data.Calculator
	}
}

// noteChanges dates what one event has changed, even if another of the same instant will change it back.
func (s *moment) noteChanges(before *moment) {
	for name, n := range s.nodes {
		if old := before.nodes[name]; old.label != n.label || old.present != n.present || old.active != n.active || !old.size.equal(n.size) {
			n.changed = s.time
			s.nodes[name] = n
		}
	}
	for id, c := range s.containers {
		old := before.containers[id]
		samePlace := old.node == c.node && before.labelOf(old) == s.labelOf(c) && (old.label == nil) == (c.label == nil)
		sameOwner := old.owner.App == c.owner.App && old.owner.User == c.owner.User && old.owner.Queue == c.owner.Queue &&
			maps.Equal(old.owner.Tags, c.owner.Tags)
		if old.isHeld() != c.isHeld() || old.stage != c.stage || !samePlace || !sameOwner || !old.size.equal(c.size) {
			c.changed, c.changes = s.time, c.changes+1
			s.containers[id] = c
		}
	}
}

func (s *moment) nameLabel(label string) { s.exclusive[label] = s.isExclusive(label) }

func (s *moment) isExclusive(label string) bool {
	exclusive, named := s.exclusive[label]
	return exclusive || !named
}

// snapshot copies the state and works out its holdings.
func (s *moment) snapshot() *moment {
	copied := &moment{
		time: s.time, nodes: maps.Clone(s.nodes), containers: maps.Clone(s.containers),
		exclusive: maps.Clone(s.exclusive), shares: maps.Clone(s.shares), calculator: s.calculator,
	}
	for name, n := range s.nodes {
		if n.active {
			copied.holdings = append(copied.holdings, holding{book: capacity, label: n.label, node: name, size: n.size})
		}
	}
	for id, c := range s.containers {
		if !c.isHeld() {
			continue
		}
		h := holding{book: c.stage, label: s.labelOf(c), node: c.node, container: id, owner: c.owner, size: c.size}
		copied.holdings = append(copied.holdings, h)
		if c.stage == allocated && c.preempted {
			h.book = preempted
			copied.holdings = append(copied.holdings, h)
		}
	}
	return copied
}

func (s *moment) labelOf(c container) string {
	if c.label != nil {
		return *c.label
	}
	return s.nodes[c.node].label
}

// until returns the states that have begun by an instant, its own events included.
func (b *books) until(t time.Time) []*moment {
	count := 1
	for count < len(b.states) && !b.states[count].time.After(t) {
		count++
	}
	return b.states[:count]
}

func (b *books) at(t time.Time) *moment { return b.states[len(b.until(t))-1] }

func (b *books) latest() *moment { return b.states[len(b.states)-1] }

// total is the number of holders and the sum of what they hold. Either may be a difference.
type total struct {
	count int64
	size  amounts
}

func (t total) plus(count int64, size amounts) total {
	return total{t.count + count, t.size.plus(size)}
}

func (t total) isZero() bool { return t.count == 0 && len(t.size) == 0 }

// totals adds up, book by book, the holdings that match.
func (s *moment) totals(matches func(holding) bool) map[string]total {
	sums := map[string]total{}
	for _, h := range s.holdings {
		if matches(h) {
			sums[h.book] = sums[h.book].plus(1, h.size)
		}
	}
	return sums
}

func (s *moment) onLabel(label string) map[string]total {
	return s.totals(func(h holding) bool { return h.label == label })
}

func (s *moment) onNode(name string) map[string]total {
	return s.totals(func(h holding) bool { return h.node == name })
}
