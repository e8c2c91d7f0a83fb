package ledger

import (
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

type node struct {
	name        recall.Name
	entries     timeline
	states      []nodeState // after each entry
	disruptions []disruption
	open        recall.OpenAnomalies

	allocated     resources.Resources // at the end of time
	horizon       int64
	overcommitted string // the open anomaly's id

	containers map[*container]struct{} // those in memory that name it
	lastUse    int64
}

type nodeState struct {
	present, active bool
	label           string
	size            resources.Resources
	since           int64 // the start of the span that is open
}

// disruption is an event that matters to a node's containers: it changes the label, or removes the node.
type disruption struct {
	Entry
	label string
}

func (n *node) restore(name recall.Name, stored recall.NodeHistory) {
	*n = node{
		name: name, entries: newTimeline(stored.Entries), open: stored.Open,
		allocated: stored.Allocated, horizon: stored.Horizon, containers: map[*container]struct{}{},
	}
	for key, id := range stored.Open {
		if Kind(key.Kind) == Overcommitted {
			n.overcommitted = id
		}
	}
	n.derive(new(derivation), 0)
}

func (n *node) stateBefore(index int) nodeState {
	if index == 0 {
		return nodeState{}
	}
	return n.states[index-1]
}

func (n *node) latest() nodeState { return n.stateBefore(len(n.states)) }

// disruptionsThrough counts the disruptions at or before a position.
func (n *node) disruptionsThrough(p position) int {
	index, found := slices.BinarySearchFunc(n.disruptions, p, func(t disruption, p position) int { return positionOf(t.Entry).compare(p) })
	if found {
		return index + 1
	}
	return index
}

func (n *node) disruptionAfter(p position) (disruption, bool) {
	if index := n.disruptionsThrough(p); index < len(n.disruptions) {
		return n.disruptions[index], true
	}
	return disruption{}, false
}

func (n *node) labelAt(p position) string {
	if count := n.disruptionsThrough(p); count > 0 {
		return n.disruptions[count-1].label
	}
	return ""
}

// derive works out the states and disruptions again from one entry on, and fills out with what those entries give.
func (n *node) derive(out *derivation, from int) {
	out.reset()
	state := n.stateBefore(from)
	n.states = n.states[:from]
	if from == 0 {
		n.disruptions = n.disruptions[:0]
	} else {
		n.disruptions = n.disruptions[:n.disruptionsThrough(positionOf(n.entries[from-1]))]
	}
	out.hold(state.since, n.holding(state))
	for _, entry := range n.entries[from:] {
		label := state.label
		state.take(entry, out)
		if out.hold(entry.Time(), n.holding(state)); state.present {
			state.since = out.open().from
		}
		n.states = append(n.states, state)
		if state.label != label || entry.Event.Type == events.NodeRemoved {
			n.disruptions = append(n.disruptions, disruption{entry, state.label})
		}
	}
}

func (n *node) holding(state nodeState) *Holding {
	if !state.present {
		return nil
	}
	holding := &Holding{Book: Capacity, Node: n.name.Name, Label: state.label, Size: state.size}
	if !state.active {
		holding.Book = Inactive
	}
	return holding
}

func (s *nodeState) take(entry Entry, out *derivation) {
	data, kind := &entry.Event.Data, entry.Event.Type
	if data.Label != nil {
		s.label = *data.Label
	}
	switch {
	case kind == events.NodeAdded:
		s.present, s.active, s.size = true, true, *data.Resources
	case kind == events.NodeUpdated && data.Resources == nil && data.Active == nil:
	case !s.present:
		out.notice(UnknownNode, entry)
	case kind == events.NodeRemoved:
		*s = nodeState{label: s.label}
	case kind == events.NodeUpdated:
		if data.Resources != nil {
			s.size = *data.Resources
		}
		if data.Active != nil {
			s.active = *data.Active
		}
	default:
		s.size = out.resize(s.size, entry, true)
	}
}

func (s *step) amendNode(change edit) error {
	n, err := loadOne(s.nodes, recall.Name{Cluster: s.Cluster, Name: change.Event.Data.Node}, s.loadNodes)
	if err != nil {
		return err
	}
	s.touch(n)
	index, _ := n.entries.search(positionOf(change.Entry))
	affected, err := s.containersAffected(n, change, index)
	if err != nil {
		return err
	}
	before := make([]derivation, len(affected))
	for i, c := range affected {
		if c.resume != nil && change.Time() <= c.resume.state.at.time {
			c.resume = nil
		}
		c.derive(&before[i], c.resume)
	}

	// Entries of the same instant are derived too, since only their net effect moves the horizon.
	from, _ := n.entries.search(position{time: change.Time()})
	n.derive(&s.before, from)
	n.entries.apply(change)
	n.derive(&s.after, from)
	s.settle(&n.open, &s.before, &s.after, change.Time()-1)

	for i, c := range affected {
		s.settleContainer(c, &before[i])
	}
	return nil
}

// containersAffected returns, in order of name, at least the containers whose books a change to a node's events can alter.
func (s *step) containersAffected(n *node, change edit, index int) ([]*container, error) {
	until := change.Time()
	if label := change.Event.Data.Label; label != nil && *label != n.stateBefore(index).label {
		until = n.nextLabelling(positionOf(change.Entry))
	} else if change.Event.Type != events.NodeRemoved {
		return nil, nil
	}
	stored, err := s.store.ContainersOn(n.name, change.Time(), until)
	if err != nil {
		return nil, err
	}
	if _, err := s.loadContainers(namesIn(s.Cluster, stored)); err != nil {
		return nil, err
	}
	affected := make([]*container, 0, len(n.containers))
	for c := range n.containers {
		if len(c.entries) > 0 && c.entries[0].Time() <= until {
			s.useContainer(c)
			affected = append(affected, c)
		}
	}
	slices.SortFunc(affected, func(a, b *container) int { return strings.Compare(a.name.Name, b.name.Name) })
	return affected, nil
}

// nextLabelling returns the time of the first event after a position that gives a label.
func (n *node) nextLabelling(after position) int64 {
	index, _ := n.entries.search(position{after.time, after.sequence + 1})
	for _, entry := range n.entries[index:] {
		if entry.Event.Data.Label != nil {
			return entry.Time()
		}
	}
	return forever
}
