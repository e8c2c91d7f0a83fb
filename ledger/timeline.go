package ledger

import (
	"cmp"
	"math"
	"slices"

	"github.com/allocledger/allocledger/internal/books/recall"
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

func (e Entry) time() int64        { return e.Event.Time.UnixMilli() }
func (e Entry) position() position { return position{e.time(), e.Sequence} }

// edit adds an event to those that stand, or takes it out.
type edit struct {
	Entry
	remove bool
}

// timeline holds standing events in order of position.
type timeline []Entry

func newTimeline(stored []recall.Entry) timeline {
	entries := make(timeline, len(stored), len(stored)+1)
	for i, entry := range stored {
		entries[i] = Entry(entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.position().compare(b.position()) })
	return entries
}

// search returns the index of the first entry at or after p, and whether it is at p.
func (t timeline) search(p position) (int, bool) {
	return slices.BinarySearchFunc(t, p, func(e Entry, p position) int { return e.position().compare(p) })
}

func (t *timeline) apply(change edit) {
	switch index, found := t.search(change.position()); {
	case !change.remove:
		*t = slices.Insert(*t, index, change.Entry)
	case found:
		*t = slices.Delete(*t, index, index+1)
	}
}
