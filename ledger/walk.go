package ledger

import (
	"github.com/allocledger/allocledger/events"
)

// state is a node or a container after some of the events that bear on it.
type state struct {
	at position
	// holding is what the events have said. Book is 0 for an absent node, and for a container that has not begun.
	// A container's Label is set only if it is its own.
	holding Holding
	held    span    // the span that is open; Book is 0 if none is
	settled Holding // what counted at the end of the instant before this one

	node       *node
	lost       *Anomaly // set while a container is lost
	releasedBy *release
}

// release is a list of the sources that have released a container.
type release struct {
	source  string
	earlier *release
}

func (r *release) has(source string) bool {
	for r != nil && r.source != source {
		r = r.earlier
	}
	return r != nil
}

func (r *release) equal(other *release) bool {
	for r != other && r != nil && other != nil && r.source == other.source {
		r, other = r.earlier, other.earlier
	}
	return r == other
}

// agrees reports whether the same events will give the same from both states on.
func (s *state) agrees(other *state) bool {
	sameLoss := s.lost == other.lost ||
		(s.lost != nil && other.lost != nil && s.lost.Cause == other.lost.Cause && sameAmounts(s.lost.Lost, other.lost.Lost))
	return sameLoss && s.node == other.node && s.releasedBy.equal(other.releasedBy) && s.holding.equal(&other.holding) &&
		s.held.from == other.held.from && s.held.equal(&other.held.Holding) && s.settled.countsAs(&other.settled)
}

// walk applies in order, on one side of an edit, the events of a node, or those of a container and of the nodes that it is on.
type walk struct {
	state
	holder    *holder
	container *container // nil for a node
	side      side
	traits    traits
	next      int // the index of the holder's next entry
	out       derivation
}

func (w *walk) start(h *holder, on side, holding Holding) {
	w.state, w.holder, w.side, w.next = state{at: beginning, holding: holding}, h, on, 0
	w.container, w.traits = nil, traits{}
	w.out.reset()
}

// nextEntry returns the holder's next event that counts, or the zero Entry.
func (w *walk) nextEntry() Entry {
	for ; w.next < len(w.holder.entries); w.next++ {
		entry := w.holder.entries[w.next]
		ignored := w.traits.ignoresInferred() && entry.Event.Inferred && entry.Event.Type == events.ContainerReleased
		if entry.Sequence != w.side.lacks && !ignored {
			return entry
		}
	}
	return Entry{}
}

// nextStep returns that, or an earlier relabelling or removal of the container's node.
func (w *walk) nextStep() Entry {
	next := w.nextEntry()
	if w.node != nil {
		for _, disruptions := range [...]timeline{w.node.relabellings, w.node.removals} {
			if disruption := disruptions.from(w.at.next(), w.side); positionOf(disruption).before(positionOf(next)) {
				next = disruption
			}
		}
	}
	return next
}

// skipDisruptions has the effect on the state of taking those before a position, in a few steps however many there are.
func (w *walk) skipDisruptions(to position) {
	if w.node == nil {
		return
	}
	removal := w.node.removals.from(w.at.next(), w.side)
	if last := w.node.relabellings.last(earlier(to, positionOf(removal)), w.side); last.Event != nil {
		// The last of an earlier instant decides what was settled, and the very last where the open span began.
		for _, relabelling := range [...]Entry{w.node.relabellings.last(position{time: last.Time()}, w.side), last} {
			if relabelling.Event != nil && w.at.before(positionOf(relabelling)) {
				if w.moveTo(relabelling.Time()); !w.holding.OwnLabel {
					w.hold(nil)
				}
				w.take(relabelling)
			}
		}
	}
	if positionOf(removal).before(to) {
		w.take(removal)
	}
}

// moveTo ends the instant in hand if the time is later, and notes the nodes whose books it changed.
func (w *walk) moveTo(time int64) {
	if time == w.at.time {
		return
	}
	counted := &w.held.Holding
	if counted.Book == Inactive {
		counted = new(Holding)
	}
	if !w.settled.countsAs(counted) {
		w.out.noteChange(w.settled.Node, w.at.time)
		w.out.noteChange(counted.Node, w.at.time)
		w.settled = *counted
	}
	w.at = position{time: time}
}

func (w *walk) take(entry Entry) {
	w.moveTo(entry.Time())
	w.at.sequence = entry.Sequence
	if w.next < len(w.holder.entries) && w.holder.entries[w.next].Sequence == entry.Sequence {
		w.next++
	}
	if w.container == nil {
		w.takeAsNode(entry)
	} else {
		w.takeAsContainer(entry)
	}
}

// hold makes the holding, or nothing if it is nil, what is held from the current instant on.
func (w *walk) hold(holding *Holding) {
	if holding != nil && w.held.equal(holding) {
		return
	}
	if w.held.Book != 0 {
		w.held.to = w.at.time
		w.out.spans = append(w.out.spans, w.held)
	}
	if w.held = (span{}); holding != nil {
		w.held = span{*holding, w.at.time, forever}
	}
}

// finish adds to the derivation what is open where the walk stopped.
func (w *walk) finish() {
	if w.held.Book != 0 {
		w.out.spans = append(w.out.spans, w.held)
	}
	if w.lost != nil {
		w.out.anomalies = append(w.out.anomalies, *w.lost)
	}
	if !w.traits.preempted() {
		return
	}
	for _, s := range w.out.spans {
		if s.Book == Allocated && s.from < s.to {
			s.Book = Preempted
			w.out.spans = append(w.out.spans, s)
		}
	}
}
