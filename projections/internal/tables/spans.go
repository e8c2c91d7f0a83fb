package tables

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/ledger"
)

// spanRow holds the columns that postings and open_spans share.
type spanRow struct {
	since, entered, container int64
	app, node, account, size  int32
	book                      ledger.Book
	ownLabel                  bool
}

const spanColumns = "since, entered, container, app, node, account, size, book, own_label"

func (s *spanRow) writeColumns(row *encoder) *encoder {
	return row.bigint(s.since).bigint(s.entered).bigint(s.container).integer(s.app).integer(s.node).
		integer(s.account).integer(s.size).smallint(int16(s.book)).boolean(s.ownLabel)
}

// nodeChange is what some records change of one node's row, and of the open spans on it. Node 0 has those on none.
type nodeChange struct {
	horizon int64 // 0 if it has not moved
	// spans has the postings' spans. The signs of a span's add up to 1 if it has opened, to -1 if it is no longer open, and else to 0.
	spans   []signedSpan
	settled int // how many there were when those that cancel were last taken out
}

type signedSpan struct {
	spanRow
	sign int16
}

// settle leaves each span whose postings do not cancel once, in order of container.
func (c *nodeChange) settle() []signedSpan {
	slices.SortFunc(c.spans, func(a, b signedSpan) int {
		if a.container != b.container {
			return cmp.Compare(a.container, b.container)
		}
		return a.compare(&b.spanRow)
	})
	kept := c.spans[:0]
	for _, span := range c.spans {
		if last := len(kept) - 1; last < 0 || kept[last].spanRow != span.spanRow {
			kept = append(kept, span)
		} else if kept[last].sign += span.sign; kept[last].sign == 0 {
			kept = kept[:last]
		}
	}
	c.spans, c.settled = kept, len(kept)
	return kept
}

// compare orders the spans of one container on one node.
func (s *spanRow) compare(other *spanRow) int {
	order := cmp.Or(s.since-other.since, s.entered-other.entered, int64(cmp.Or(s.app-other.app, s.account-other.account, s.size-other.size)), int64(s.book-other.book))
	if order != 0 || s.ownLabel == other.ownLabel {
		return cmp.Compare(order, 0)
	} else if s.ownLabel {
		return 1
	}
	return -1
}

type nodeChanges map[int32]*nodeChange

func (c nodeChanges) of(node int32) *nodeChange {
	change := c[node]
	if change == nil {
		change = new(nodeChange)
		c[node] = change
	}
	return change
}

// post settles only now and then, since finding a span in memory costs more than sorting it with its neighbours.
func (c nodeChanges) post(span signedSpan) {
	const leeway = 24
	change := c.of(span.node)
	if change.spans = append(change.spans, span); len(change.spans) >= 2*change.settled+leeway {
		change.settle()
	}
}

// spans returns those of some nodes, settled.
func (c nodeChanges) spans(nodes ...int32) (changed []signedSpan) {
	for _, node := range nodes {
		if change := c[node]; change != nil {
			changed = append(changed, change.settle()...)
		}
	}
	return changed
}

// queueUpdates goes in the order of the primary keys, so that neighbouring rows are on the same pages.
func (c nodeChanges) queueUpdates(u *updates) {
	type holder struct {
		node      int32
		container int64
	}
	var ended []holder
	var moved []int32
	opened := newCopyRows("open_spans", spanColumns)
	u.copies = append(u.copies, opened)
	for _, node := range slices.Sorted(maps.Keys(c)) {
		changed := c[node].settle()
		for i := range changed {
			if changed[i].sign > 0 {
				changed[i].writeColumns(opened.row())
			} else {
				ended = append(ended, holder{node, changed[i].container})
			}
		}
		if c[node].horizon != 0 {
			moved = append(moved, node)
		}
	}
	queue(u, `DELETE FROM open_spans s USING unnest($1::integer[], $2::bigint[]) ended (node, container)
		WHERE s.node = ended.node AND s.container = ended.container`, ended,
		integers(func(h holder) int32 { return h.node }), bigints(func(h holder) int64 { return h.container }))
	queue(u, `UPDATE nodes n SET horizon = h.time FROM unnest($1::integer[], $2::bigint[]) h (id, time) WHERE n.id = h.id`, moved,
		integers(func(node int32) int32 { return node }), bigints(func(node int32) int64 { return c[node].horizon }))
}
