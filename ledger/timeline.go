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

func positionOf(e Entry) position { return position{e.Time(), e.Sequence} }

// edit adds an event to those that stand, or takes it out.
type edit struct {
	Entry
	remove bool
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

func (t *timeline) apply(change edit) {
	switch index, found := t.search(positionOf(change.Entry)); {
	case !change.remove:
		*t = slices.Insert(*t, index, change.Entry)
	case found:
		*t = slices.Delete(*t, index, index+1)
	}
}
