package ledger

import (
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// Book is where a holding counts. The numbers are stored, so they never change.
type Book int16

// The books. A container's stages come first, in the order in which it moves through them.
const (
	Pending   Book = 1
	Reserved  Book = 2
	Allocated Book = 3
	Preempted Book = 4 // repeats the allocated spans of preempted containers
	Capacity  Book = 5
	Inactive  Book = 6 // the size of nodes that are present but add nothing to capacity
)

// Holding is what one node or container has in one book.
type Holding struct {
	Book      Book
	OwnLabel  bool // the container has the label itself, rather than from its node
	Node      string
	Container string
	Label     string
	Owner     Owner
	Size      resources.Resources
	Entered   int64 // when a container entered its stage
}

// Owner says whose a container is.
type Owner struct {
	App, User, Queue string
	Tags             string // a JSON object with sorted names, or "" for none
}

// countsAs reports whether no total can tell the two holdings apart.
func (h *Holding) countsAs(other *Holding) bool {
	return h.Book == other.Book && h.Node == other.Node && h.Label == other.Label && h.Owner == other.Owner && h.Size.Equal(other.Size)
}

func (h *Holding) equal(other *Holding) bool {
	return h.countsAs(other) && h.OwnLabel == other.OwnLabel && h.Entered == other.Entered
}

// Posting changes a book by Sign times a holding, at Time.
//
// A span, over which a holding stays the same, is posted as an opening with Sign 1 and, if it ends, a closing with Sign -1.
// Both carry the span's start in Since. A posting that a later record proves wrong is repeated with the other sign.
// A span may have no length, so that a container can be found on a node that it left in the instant it came.
type Posting struct {
	Holding
	Time   int64
	Since  int64
	Closes bool
	Sign   int16
}

type span struct {
	Holding
	from, to int64
}

// derivation is what a stretch of one node's or container's events gives.
type derivation struct {
	spans     []span
	anomalies []Anomaly
	changes   []recall.Horizon // each instant that made a net change to a node's books
	postings  []Posting
}

func (d *derivation) reset() {
	d.spans, d.anomalies, d.changes = d.spans[:0], d.anomalies[:0], d.changes[:0]
}

func (d *derivation) noteChange(node string, at int64) {
	if node != "" {
		d.changes = append(d.changes, recall.Horizon{Node: node, Time: at})
	}
}

// notice records an anomaly about an event that changes nothing.
func (d *derivation) notice(kind Kind, cause Entry) {
	anomaly := anomalyOf(kind, cause)
	anomaly.Requested = cause.Event.Data.Resources
	d.anomalies = append(d.anomalies, anomaly)
}

// resize applies a resources.* event or a release to a size. Where blame is set, removing too much is an anomaly.
func (d *derivation) resize(size resources.Resources, cause Entry, blame bool) resources.Resources {
	amounts := cause.Event.Data.Resources
	switch {
	case amounts == nil:
		return size
	case cause.Event.Type == events.ResourcesAdded:
		return capped(size.Add(*amounts))
	}
	left, shortfall := size.Remove(*amounts)
	if blame && !shortfall.IsZero() {
		applied, _ := amounts.Remove(shortfall)
		anomaly := anomalyOf(Clamped, cause)
		anomaly.Requested, anomaly.Applied, anomaly.Shortfall = amounts, &applied, new(shortfall)
		d.anomalies = append(d.anomalies, anomaly)
	}
	return left
}

func capped(size resources.Resources) resources.Resources {
	for name, amount := range size.All() {
		if _, exact := amount.Int64(); !exact {
			size = size.With(name, resources.Units(math.MaxInt64))
		}
	}
	return size
}

func (d *derivation) post() []Posting {
	d.postings = d.postings[:0]
	for i := range d.spans {
		s := &d.spans[i]
		d.postings = append(d.postings, Posting{Holding: s.Holding, Time: s.from, Since: s.from, Sign: 1})
		if s.to != forever {
			d.postings = append(d.postings, Posting{Holding: s.Holding, Time: s.to, Since: s.from, Closes: true, Sign: -1})
		}
	}
	return d.postings
}

// settle posts the difference between two derivations of one node or container over the same stretch.
func (s *step) settle(open *recall.OpenAnomalies, before, after *derivation) {
	wrong, missing := difference(before.post(), after.post(),
		func(p *Posting) [2]int64 { return [2]int64{p.Time, p.Since} },
		func(a, b *Posting) bool { return a.Closes == b.Closes && a.equal(&b.Holding) })
	s.Postings = slices.Grow(s.Postings, len(wrong)+len(missing))
	for _, posting := range wrong {
		posting.Sign = -posting.Sign
		s.Postings = append(s.Postings, posting)
	}
	s.Postings = append(s.Postings, missing...)
	s.reconcile(open, before.anomalies, after.anomalies)
	for _, change := range after.changes {
		n := s.touchNamed(change.Node)
		n.horizon = max(n.horizon, change.Time)
	}
}

// difference returns, in their own order, the items of each list that have no match in the other.
// Items that match have the same key. The results may share memory with the lists.
func difference[Item any, Key comparable](before, after []Item, key func(*Item) Key, same func(a, b *Item) bool) (gone, come []Item) {
	for len(before) > 0 && len(after) > 0 && key(&before[0]) == key(&after[0]) && same(&before[0], &after[0]) {
		before, after = before[1:], after[1:]
	}
	if len(before) == 0 || len(after) == 0 {
		return before, after
	}
	unmatched := make(map[Key][]int, len(after))
	for i := range after {
		unmatched[key(&after[i])] = append(unmatched[key(&after[i])], i)
	}
	matched := make([]bool, len(after))
	for i := range before {
		candidates := unmatched[key(&before[i])]
		if at := slices.IndexFunc(candidates, func(j int) bool { return !matched[j] && same(&before[i], &after[j]) }); at >= 0 {
			matched[candidates[at]] = true
		} else {
			gone = append(gone, before[i])
		}
	}
	for i := range after {
		if !matched[i] {
			come = append(come, after[i])
		}
	}
	return gone, come
}
