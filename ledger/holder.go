package ledger

import (
	"slices"

	"github.com/allocledger/allocledger/internal/books/recall"
)

// holder is what nodes and containers have in common: standing events, from which a walk derives spans and anomalies.
type holder struct {
	name    recall.Name
	entries timeline
	open    recall.OpenAnomalies
	// marks are states after some of the entries, in order, so that a walk through a long history need not start at its beginning.
	marks []*state
	// addedNames counts the resources.added that name each resource. It is nil until a limit needs it.
	addedNames map[string]int
}

// markEvery is how many entries a walk passes before it leaves a mark.
const markEvery = 8

func (h *holder) marksBefore(p position) int {
	count, _ := slices.BinarySearchFunc(h.marks, p, func(mark *state, p position) int { return mark.at.compare(p) })
	return count
}

// skipTo brings a new walk to just before a position, and leaves its derivation empty.
func (w *walk) skipTo(p position) {
	h := w.holder
	marks := h.marksBefore(p)
	if marks > 0 {
		w.state = *h.marks[marks-1]
		w.next, _ = h.entries.search(w.at.next())
	}
	for passed := 1; ; passed++ {
		entry := w.nextEntry()
		w.skipDisruptions(earlier(positionOf(entry), p))
		if !positionOf(entry).before(p) {
			break
		}
		w.take(entry)
		if passed%markEvery != 0 {
			continue
		}
		w.out.reset()
		// Only the first rules allow such a size, and keeping many would take memory as the square of the history.
		if marks > 0 && w.holding.Size.Len() > 2*maxAddedNames {
			h.marks[marks-1] = new(w.state)
		} else {
			h.marks, marks = slices.Insert(h.marks, marks, new(w.state)), marks+1
		}
	}
	w.out.reset()
}

// rederive posts the difference between the two walks, which have been started on the two sides of an edit. The sides differ
// only between two positions, so the walks go on together from the first until, past the last, they agree again.
// It reports whether they reached the end of time instead.
func (s *step) rederive(first, last position) (reachedEnd bool) {
	before, after := &s.before, &s.after
	after.skipTo(first)
	if first != beginning {
		before.state = after.state
		before.next, _ = before.holder.entries.search(first)
	}
	var at position
	for {
		was, is := before.nextStep(), after.nextStep()
		at = earlier(positionOf(was), positionOf(is))
		before.moveTo(at.time)
		after.moveTo(at.time)
		if at == end || (last.before(at) && before.agrees(&after.state)) {
			break
		}
		if positionOf(was) == at {
			before.take(was)
		}
		if positionOf(is) == at {
			after.take(is)
		}
	}
	h := after.holder
	h.marks = slices.Delete(h.marks, h.marksBefore(first), h.marksBefore(at))
	before.finish()
	after.finish()
	s.settle(&h.open, &before.out, &after.out)
	return at == end
}
