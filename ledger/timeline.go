package ledger

import (
	"cmp"
	"math"
	"slices"
)

// forever is the end of a span that has none.
const forever = math.MaxInt64

// position is a place in the order in which events apply.
type position struct{ time, sequence int64 }

var (
	beginning = position{math.MinInt64, 0}
	end       = position{forever, 0}
)

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.time, other.time), cmp.Compare(p.sequence, other.sequence))
}

func (p position) before(other position) bool { return p.compare(other) < 0 }

// next is the first position after this one.
func (p position) next() position { return position{p.time, p.sequence + 1} }

func earlier(a, b position) position {
	if b.before(a) {
		return b
	}
	return a
}

// positionOf gives the end for the zero Entry.
func positionOf(e Entry) position {
	if e.Event == nil {
		return end
	}
	return position{e.Time(), e.Sequence}
}

// edit adds an event to those that stand, or takes it out.
type edit struct {
	Entry
	remove bool
}

// side is the books before an edit, or after it. While an edit is worked out, timelines hold the entries of both sides.
type side struct {
	lacks int64 // the sequence of the edit's event, on the side without it
	// idle is the sequence of a node's event that changes its label only on the other side.
	idle int64
}

func (s side) hides(e Entry) bool { return e.Sequence == s.lacks || e.Sequence == s.idle }

// sides takes the side with the edit's event and the one without, and returns the one before the edit and the one after.
func (e edit) sides(with, without side) (before, after side) {
	if without.lacks = e.Sequence; e.remove {
		return with, without
	}
	return without, with
}

// timeline holds standing events in order of position.
type timeline []Entry

func newTimeline(entries []Entry) timeline {
	slices.SortFunc(entries, func(a, b Entry) int { return positionOf(a).compare(positionOf(b)) })
	return entries
}

// search returns the index of the first entry at or after p, and whether it is at p.
func (t timeline) search(p position) (int, bool) {
	return slices.BinarySearchFunc(t, p, func(e Entry, p position) int { return positionOf(e).compare(p) })
}

// from returns the first entry at or after p, or the zero Entry.
func (t timeline) from(p position, on side) Entry {
	for index, _ := t.search(p); index < len(t); index++ {
		if !on.hides(t[index]) {
			return t[index]
		}
	}
	return Entry{}
}

// last returns the last entry before p, or the zero Entry.
func (t timeline) last(p position, on side) Entry {
	for index, _ := t.search(p); index > 0; index-- {
		if !on.hides(t[index-1]) {
			return t[index-1]
		}
	}
	return Entry{}
}

// include does nothing if the entry is there.
func (t *timeline) include(e Entry) {
	if index, found := t.search(positionOf(e)); !found {
		*t = slices.Insert(*t, index, e)
	}
}

// exclude does nothing if the entry is not there.
func (t *timeline) exclude(e Entry) {
	if index, found := t.search(positionOf(e)); found {
		*t = slices.Delete(*t, index, index+1)
	}
}
