package ledger

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// identity is the state of one source and id.
type identity struct {
	standing Entry
	conflict Entry // the first record that conflicted with the standing one
	voided   []*events.Event
	uses     int // as far as memory knows
}

func (id *identity) restore(uses []recall.Use) {
	id.uses = len(uses)
	for _, use := range uses {
		switch {
		case !use.Conflicted && use.Void != nil:
			id.voided = append(id.voided, use.Event)
		case !use.Conflicted:
			id.standing = use.Entry
		case id.standing.Event != nil && id.conflict.Event == nil:
			id.conflict = use.Entry
		}
	}
}

// nextIdentity takes the next of those that prefetch returned.
func (s *step) nextIdentity() (id *identity) {
	id, s.prefetched = s.prefetched[0], s.prefetched[1:]
	return id
}

// admit lets the record's event stand unless its identity is taken.
func (s *step) admit(id *identity) Outcome {
	id.uses++
	for _, voided := range id.voided {
		if voided.Import == s.Event.Import && events.SameContent(voided, s.Event) {
			return StaysVoid
		}
	}
	switch {
	case id.standing.Event == nil:
		id.standing = s.entry()
		return Applied
	case events.SameContent(id.standing.Event, s.Event):
		return Duplicate
	case id.conflict.Event == nil:
		id.conflict = s.entry()
		s.raise(anomalyOf(Conflict, id.conflict))
	}
	return Conflicting
}

// cancel frees the identity that the record's void names, and returns the event that stood under it.
func (s *step) cancel(id *identity) Entry {
	cancelled := id.standing
	if cancelled.Event == nil || cancelled.Event.Type == events.EventVoided {
		return Entry{}
	}
	if id.conflict.Event != nil {
		s.Resolved = append(s.Resolved, anomalyOf(Conflict, id.conflict).id(s.Cluster, id.conflict.Sequence))
	}
	id.standing, id.conflict, id.voided = Entry{}, Entry{}, append(id.voided, cancelled.Event)
	return cancelled
}
