package ledger

import (
	"slices"

	"github.com/allocledger/allocledger/events"
)

// containerState is a container after some of its events.
type containerState struct {
	at         position
	next       int     // the index of the next event
	holding    Holding // Book is its stage, 0 before it begins; Label is set only if it is its own
	node       *node
	lost       *Anomaly // set while it is lost
	ownerGiven ownerFields
}

// walk applies a container's events, and those of the nodes that it is on, in order.
type walk struct {
	containerState
	container  *container
	out        *derivation
	releasedBy []string // the sources of the releases so far
	preempted  bool
}

// derive fills out with what the container's events give, from the start or from a point. It returns a point from
// which the next derivation may start, or nil.
func (c *container) derive(out *derivation, from *resumePoint) (next *resumePoint) {
	out.reset()
	w := walk{container: c, out: out}
	if from != nil {
		w.containerState, out.spans = from.state, append(out.spans, from.held...)
	} else {
		w.start()
	}
	rest := c.entries[w.next:]
	hasTrueRelease := slices.ContainsFunc(rest, func(e Entry) bool { return e.Event.Type == events.ContainerReleased && !e.Event.Inferred })
	for _, entry := range rest {
		w.next++
		if hasTrueRelease && entry.Event.Type == events.ContainerReleased && entry.Event.Inferred {
			continue
		}
		w.followNode(positionOf(entry))
		w.take(entry)
	}
	if len(c.entries) >= resumeFrom && w.releasedBy == nil {
		next = &resumePoint{state: w.containerState}
		if open := out.open(); open != nil {
			next.held = []span{*open}
		}
	}
	w.followNode(end)
	w.finish()
	return next
}

// start gives each owner field the first value that any event gives it.
func (w *walk) start() {
	w.at, w.holding.Container = beginning, w.container.name.Name
	for _, entry := range w.container.entries {
		fields := ownerFieldsOf(&entry.Event.Data) &^ w.ownerGiven
		w.holding.Owner.take(&entry.Event.Data, fields)
		w.ownerGiven |= fields
	}
}

// followNode moves on to a position, through the relabellings and the removal of the container's node.
func (w *walk) followNode(to position) {
	for w.node != nil {
		disruption, ok := w.node.disruptionAfter(w.at)
		if !ok || positionOf(disruption.Entry).compare(to) > 0 {
			break
		}
		w.at = positionOf(disruption.Entry)
		if disruption.Event.Type == events.NodeRemoved {
			lost := anomalyOf(NodeLost, disruption.Entry)
			lost.Container, lost.Lost = w.holding.Container, new(w.holding.Size)
			w.node, w.lost = nil, &lost
		}
		w.hold()
	}
	w.at = to
}

func (w *walk) take(entry Entry) {
	e := entry.Event
	begun := w.holding.Book != 0
	switch stage := stageOf(e.Type); {
	case w.releasedBy != nil:
		if slices.Contains(w.releasedBy, e.Source) {
			w.out.notice(AlreadyReleased, entry)
		}
	case stage != 0:
		w.enter(stage, &e.Data)
	case !begun:
		w.out.notice(UnknownContainer, entry)
	case e.Type == events.ContainerUpdated:
		w.replace(&e.Data)
	default:
		w.holding.Size = w.out.resize(w.holding.Size, entry, w.lost == nil)
	}
	if e.Type == events.ContainerReleased {
		if !slices.Contains(w.releasedBy, e.Source) {
			w.releasedBy = append(w.releasedBy, e.Source)
		}
		w.preempted = w.preempted || e.Data.Reason == events.ReasonPreempted
		w.node, w.lost = nil, nil
	}
	w.hold()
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

// hold records what the container holds from the current position on.
func (w *walk) hold() {
	if w.holding.Book == 0 || w.lost != nil || w.releasedBy != nil {
		w.out.hold(w.at.time, nil)
		return
	}
	holding := w.holding
	if w.node != nil {
		holding.Node = w.node.name.Name
		if !holding.OwnLabel {
			holding.Label = w.node.labelAt(w.at)
		}
	}
	w.out.hold(w.at.time, &holding)
}

func (w *walk) finish() {
	if w.lost != nil {
		w.out.anomalies = append(w.out.anomalies, *w.lost)
	}
	if !w.preempted {
		return
	}
	for _, s := range w.out.spans {
		if s.Book == Allocated && s.from < s.to {
			s.Book = Preempted
			w.out.spans = append(w.out.spans, s)
		}
	}
}
