package ledger

import (
	"slices"

	"github.com/allocledger/allocledger/events"
)

type container struct {
	holder
	traits  traits
	nodes   []link // to every node that its events have named while it was in memory
	live    bool   // it is known to hold something at the end of time
	used    bool   // since the ledger last forgot
	lastUse int64
}

// link is a node, and a container's place among that node's.
type link struct {
	*node
	place int
}

func (c *container) linkTo(name string) *link {
	for i := range c.nodes {
		if c.nodes[i].name.Name == name {
			return &c.nodes[i]
		}
	}
	return nil
}

func (c *container) node(name string) *node {
	if l := c.linkTo(name); l != nil {
		return l.node
	}
	return nil
}

func (c *container) link(n *node) {
	if !slices.ContainsFunc(c.nodes, func(l link) bool { return l.node == n }) {
		c.nodes, n.containers = append(c.nodes, link{n, len(n.containers)}), append(n.containers, c)
	}
}

// undo gives the container's place to the node's last.
func (l link) undo() {
	last := len(l.containers) - 1
	if moved := l.containers[last]; l.place != last {
		l.containers[l.place], moved.linkTo(l.name.Name).place = moved, l.place
	}
	l.containers[last], l.containers = nil, l.containers[:last]
}

func (s *step) amendContainer(change edit) error {
	data := &change.Event.Data
	c, err := s.loadContainer(data.Container)
	if err != nil {
		return err
	}
	s.useContainer(c)
	if data.Node != "" {
		n, err := s.loadNode(data.Node)
		if err != nil {
			return err
		}
		c.link(n)
	}
	before, after := change.sides(side{}, side{})
	c.entries.include(change.Entry)
	c.countNames(change)
	s.before.startContainer(c, before)
	c.traits.amend(change, c.entries, after)
	s.after.startContainer(c, after)

	first, last := positionOf(change.Entry), positionOf(change.Entry)
	switch was := &s.before.traits; {
	case was.ignoresInferred() != c.traits.ignoresInferred() || was.preempted() != c.traits.preempted():
		first, last = beginning, end
	case was.firstOwner != c.traits.firstOwner:
		first = beginning
	}
	if s.rederiveContainer(first, last); change.remove {
		c.entries.exclude(change.Entry)
	}
	return nil
}

func (s *step) rederiveContainer(first, last position) {
	if s.rederive(first, last) {
		s.after.container.live = s.after.held.Book != 0
		s.moveAllocation(&s.before.held.Holding, &s.after.held.Holding)
	}
}

func (w *walk) startContainer(c *container, on side) {
	w.start(&c.holder, on, Holding{Container: c.name.Name, Owner: c.traits.firstOwner})
	w.container, w.traits = c, c.traits
}

func (w *walk) takeAsContainer(entry Entry) {
	e := entry.Event
	switch stage := stageOf(e.Type); {
	case e.Type == events.NodeRemoved:
		lost := anomalyOf(NodeLost, entry)
		lost.Container, lost.Lost = w.holding.Container, new(w.holding.Size)
		w.node, w.lost = nil, &lost
	case e.Data.Container == "": // Its node was relabelled.
	case w.releasedBy != nil:
		if w.releasedBy.has(e.Source) {
			w.out.notice(AlreadyReleased, entry)
		}
	case stage != 0:
		w.enter(stage, &e.Data)
	case w.holding.Book == 0:
		w.out.notice(UnknownContainer, entry)
	case e.Type == events.ContainerUpdated:
		w.replace(&e.Data)
	default:
		w.holding.Size = w.out.resize(w.holding.Size, entry, w.lost == nil)
	}
	if e.Type == events.ContainerReleased && !w.releasedBy.has(e.Source) {
		w.releasedBy, w.holding, w.node, w.lost = &release{e.Source, w.releasedBy}, Holding{}, nil, nil
	}

	if w.holding.Book == 0 || w.lost != nil {
		w.hold(nil)
		return
	}
	holding := w.holding
	if w.node != nil {
		if holding.Node = w.node.name.Name; !holding.OwnLabel {
			holding.Label = labelOf(w.node.relabellings.last(w.at.next(), w.side))
		}
	}
	w.hold(&holding)
}

func stageOf(t events.Type) Book {
	switch t { //nolint:exhaustive // The other types begin no stage.
	case events.ContainerRequested:
		return Pending
	case events.ContainerReserved:
		return Reserved
	case events.ContainerAllocated:
		return Allocated
	}
	return 0
}

func (w *walk) enter(stage Book, data *events.Data) {
	if stage < w.holding.Book || (w.lost != nil && stage != Allocated) {
		return
	}
	if stage > w.holding.Book || w.lost != nil {
		w.holding.Book, w.holding.Entered = stage, w.at.time
		w.holding.Label, w.holding.OwnLabel, w.lost = "", false, nil
	}
	if data.Node != "" {
		w.node = w.container.node(data.Node)
	}
	w.replace(data)
}

func (w *walk) replace(data *events.Data) {
	if data.Resources != nil {
		w.holding.Size = *data.Resources
	}
	if data.Label != nil {
		w.holding.Label, w.holding.OwnLabel = *data.Label, true
	}
	w.holding.Owner.take(data, ownerFieldsOf(data))
}
