package ledger

import (
	"iter"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// pressure is a node at the end of time, which is all that Overcommitted looks at.
type pressure struct {
	latest        Holding
	allocated     allocation
	horizon       int64
	overcommitted string // the open anomaly's id
	touched       bool   // by the record in hand
	strained      bool   // it has an excess by either calculator
}

// touchedNode remembers a node's pressure from before the record.
type touchedNode struct {
	*node
	wasActive  bool
	wasSize    resources.Resources
	wasHorizon int64
	wasUsual   usualAmounts
	changed    bool // in its allocation, or in how it is judged
}

// nodeResource is one resource on one node.
type nodeResource struct {
	node     *node
	resource string
}

func (l *Ledger) restorePressure(n *node, latest Holding, stored recall.NodeHistory) {
	n.latest, n.horizon = latest, stored.Horizon
	for name, amount := range stored.Allocated {
		n.allocated.set(name, amount)
	}
	for key, id := range stored.Open {
		if Kind(key.Kind) == Overcommitted {
			n.overcommitted = id
		}
	}
	l.noteStrain(n)
}

func (s *step) touch(n *node) {
	if !n.touched {
		n.touched, s.touched = true, append(s.touched, touchedNode{n, n.latest.Book == Capacity, n.latest.Size, n.horizon, n.allocated.usual, false})
		s.useNode(n)
	}
}

// touchNamed takes a node that a holding is on. Such a node is in memory.
func (s *step) touchNamed(name string) *node {
	var n *node
	if c := s.after.container; c != nil && len(c.nodes) == 1 {
		n = c.node(name)
	}
	if n == nil {
		n = s.nodes[recall.Name{Cluster: s.Cluster, Name: name}]
	}
	s.touch(n)
	return n
}

// moveAllocation keeps the nodes' latest allocation in step with what a container holds in the end.
func (s *step) moveAllocation(before, after *Holding) {
	move := func(holding *Holding, apply func(a, b resources.Amount) resources.Amount) {
		if holding.Book != Allocated || holding.Node == "" {
			return
		}
		n := s.touchNamed(holding.Node)
		for name, amount := range holding.Size.All() {
			was := n.allocated.get(name)
			if n.allocated.set(name, apply(was, amount)) {
				continue
			}
			if _, known := s.wasAllocated[nodeResource{n, name}]; !known {
				s.wasAllocated[nodeResource{n, name}] = was
			}
		}
	}
	if !before.countsAs(after) {
		move(before, resources.Amount.Minus)
		move(after, resources.Amount.Plus)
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
	slices.SortFunc(s.touched, byName)
	for part, was := range s.wasAllocated {
		if delete(s.wasAllocated, part); part.node.allocated.get(part.resource) != was {
			index, _ := slices.BinarySearchFunc(s.touched, touchedNode{node: part.node}, byName)
			s.touched[index].changed = true
		}
	}
	for i := range s.touched {
		s.judge(&s.touched[i], countsMemoryOnly(calculators), at)
	}
	return nil
}

func byName(a, b touchedNode) int { return strings.Compare(a.name.Name, b.name.Name) }

func (s *step) judge(n *touchedNode, memoryOnly bool, at int64) {
	if n.touched = false; n.horizon != n.wasHorizon {
		s.Horizons = append(s.Horizons, recall.Horizon{Node: n.name.Name, Time: n.horizon})
	}
	s.noteStrain(n.node)
	changed := n.changed || n.allocated.usual != n.wasUsual || n.wasActive != (n.latest.Book == Capacity) || !n.latest.Size.Equal(n.wasSize)
	switch over := n.strained && n.hasExcess(memoryOnly); {
	case !over && n.overcommitted != "":
		s.Resolved = append(s.Resolved, n.overcommitted)
		n.overcommitted = ""
	case over && n.overcommitted == "" && changed && n.wasHorizon <= at:
		n.overcommitted = s.raise(Anomaly{
			Kind: Overcommitted, Time: at, Cause: Cause{s.Event.Source, s.Event.ID, s.Sequence},
			Node: n.name.Name, Shortfall: new(resources.Collect(n.excess(memoryOnly))),
		})
	}
}

func (n *node) excess(memoryOnly bool) iter.Seq2[string, resources.Amount] {
	return func(yield func(string, resources.Amount) bool) {
		for name, amount := range n.allocated.all() {
			if amount.IsZero() || (memoryOnly && name != resources.Memory) {
				continue
			}
			if over := amount.Minus(n.latest.Size.Get(name)); !over.IsZero() && !yield(name, over) {
				return
			}
		}
	}
}

func (n *node) hasExcess(memoryOnly bool) bool {
	if n.latest.Book == Capacity {
		for range n.excess(memoryOnly) {
			return true
		}
	}
	return false
}

// noteStrain keeps a list of the only nodes that a change of calculator can matter to.
func (l *Ledger) noteStrain(n *node) {
	if n.strained == n.hasExcess(false) {
		return
	}
	cluster := n.name.Cluster
	if n.strained = !n.strained; !n.strained {
		delete(l.strained[cluster], n)
	} else if l.strained[cluster] == nil {
		l.strained[cluster] = map[*node]struct{}{n: {}}
	} else {
		l.strained[cluster][n] = struct{}{}
	}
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
	if change.remove {
		calculators.exclude(change.Entry)
	} else {
		calculators.include(change.Entry)
	}
	if s.calculators[s.Cluster] = calculators; countsMemoryOnly(calculators) == was {
		return nil
	}
	if err := s.loadPresentNodes(s.Cluster); err != nil {
		return err
	}
	for n := range s.strained[s.Cluster] {
		s.touch(n)
		s.touched[len(s.touched)-1].changed = true
	}
	return nil
}
