package ledger

import (
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// touchedNode remembers a node's latest state from before the record.
type touchedNode struct {
	*node
	wasState     nodeState
	wasAllocated resources.Resources
	wasHorizon   int64
	rejudge      bool // the calculator changed
}

func (s *step) touch(n *node) {
	if !slices.ContainsFunc(s.touched, func(t touchedNode) bool { return t.node == n }) {
		s.touched = append(s.touched, touched(n))
		s.useNode(n)
	}
}

func touched(n *node) touchedNode {
	return touchedNode{node: n, wasState: n.latest(), wasAllocated: n.allocated, wasHorizon: n.horizon}
}

// touchHolder returns the node that a holding is on, if any. Such a node is in memory.
func (s *step) touchHolder(holding *Holding) *node {
	if holding.Node == "" {
		return nil
	}
	n := s.nodes[recall.Name{Cluster: s.Cluster, Name: holding.Node}]
	s.touch(n)
	return n
}

// moveAllocation keeps the nodes' latest allocation in step with a container's open span.
func (s *step) moveAllocation(before, after *span) {
	if before != nil && before.Book == Allocated {
		if n := s.touchHolder(&before.Holding); n != nil {
			n.allocated, _ = n.allocated.Remove(before.Size)
		}
	}
	if after != nil && after.Book == Allocated {
		if n := s.touchHolder(&after.Holding); n != nil {
			n.allocated = n.allocated.Add(after.Size)
		}
	}
}

// extendHorizons notes each instant, after a given one, at which the spans make a net change to a node's books.
func (s *step) extendHorizons(spans []span, after int64) {
	extend := func(on *span, at int64) {
		if on != nil && on.Node != "" && at > after && at != forever {
			n := s.touchHolder(&on.Holding)
			n.horizon = max(n.horizon, at)
		}
	}
	var previous *span
	for i := range spans {
		current := &spans[i]
		if current.from == current.to || current.Book == Preempted || current.Book == Inactive {
			continue
		}
		if previous == nil || previous.to != current.from || !previous.countsAs(&current.Holding) {
			if extend(current, current.from); previous != nil {
				extend(previous, previous.to)
			}
		}
		previous = current
	}
	if previous != nil {
		extend(previous, previous.to)
	}
}

// judgeTouchedNodes raises and resolves Overcommitted after a change to events of the given time.
func (s *step) judgeTouchedNodes(at int64) error {
	if len(s.touched) == 0 {
		return nil
	}
	calculators, err := s.calculatorsOf(s.Cluster)
	if err != nil {
		return err
	}
	memoryOnly := countsMemoryOnly(calculators)
	slices.SortFunc(s.touched, func(a, b touchedNode) int { return strings.Compare(a.name.Name, b.name.Name) })
	for i := range s.touched {
		n := &s.touched[i]
		if n.horizon != n.wasHorizon {
			s.Horizons = append(s.Horizons, recall.Horizon{Node: n.name.Name, Time: n.horizon})
		}
		switch excess := n.excess(memoryOnly); {
		case excess.IsZero() && n.overcommitted != "":
			s.Resolved = append(s.Resolved, n.overcommitted)
			n.overcommitted = ""
		case !excess.IsZero() && n.overcommitted == "" && n.changed() && n.wasHorizon <= at:
			n.overcommitted = s.raise(Anomaly{
				Kind: Overcommitted, Time: at, Cause: Cause{s.Event.Source, s.Event.ID, s.Sequence},
				Node: n.name.Name, Shortfall: new(excess),
			})
		}
	}
	return nil
}

func (t *touchedNode) changed() bool {
	now := t.latest()
	return t.rejudge || now.active != t.wasState.active || !now.size.Equal(t.wasState.size) || !t.allocated.Equal(t.wasAllocated)
}

func (n *node) excess(memoryOnly bool) (excess resources.Resources) {
	state := n.latest()
	if !state.active {
		return excess
	}
	for name, amount := range n.allocated.All() {
		if (!memoryOnly || name == resources.Memory) && amount.Compare(state.size.Get(name)) > 0 {
			excess = excess.With(name, amount)
		}
	}
	if !excess.IsZero() {
		excess, _ = excess.Remove(state.size)
	}
	return excess
}

func countsMemoryOnly(calculators timeline) bool {
	return len(calculators) > 0 && calculators[len(calculators)-1].Event.Data.Calculator == events.CalculatorMemory
}

func (s *step) amendCalculator(change edit) error {
	calculators, err := s.calculatorsOf(s.Cluster)
	if err != nil {
		return err
	}
	was := countsMemoryOnly(calculators)
	calculators.apply(change)
	s.calculators[s.Cluster] = calculators
	if countsMemoryOnly(calculators) == was {
		return nil
	}
	stored, err := s.store.NodeNames(s.Cluster)
	if err != nil {
		return err
	}
	if _, err := s.loadNodes(namesIn(s.Cluster, stored)); err != nil {
		return err
	}
	for name, n := range s.nodes {
		if name.Cluster == s.Cluster {
			s.useNode(n)
			t := touched(n)
			t.rejudge = true
			s.touched = append(s.touched, t)
		}
	}
	return nil
}
