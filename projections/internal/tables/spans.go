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
	// signs has the spans whose postings do not cancel: 1 for one that has opened, and -1 for one that is no longer open.
	signs map[spanRow]int16
}

type nodeChanges map[int32]*nodeChange

func (c nodeChanges) of(node int32) *nodeChange {
	change := c[node]
	if change == nil {
		change = &nodeChange{signs: map[spanRow]int16{}}
		c[node] = change
	}
	return change
}

func (c nodeChanges) post(span *spanRow, sign int16) {
	signs := c.of(span.node).signs
	if sum := signs[*span] + sign; sum == 0 {
		delete(signs, *span)
	} else {
		signs[*span] = sum
	}
}

// spans returns those of some nodes, each with its sign.
func (c nodeChanges) spans(nodes ...int32) (changed []postingRow) {
	for _, node := range nodes {
		if change := c[node]; change != nil {
			for span, sign := range change.signs {
				changed = append(changed, postingRow{spanRow: span, sign: sign})
			}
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
	u.opened = newCopyRows("open_spans", spanColumns)
	for _, node := range slices.Sorted(maps.Keys(c)) {
		changed := c.spans(node)
		slices.SortFunc(changed, func(a, b postingRow) int { return cmp.Compare(a.container, b.container) })
		for i := range changed {
			if changed[i].sign > 0 {
				changed[i].writeColumns(u.opened.row())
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
