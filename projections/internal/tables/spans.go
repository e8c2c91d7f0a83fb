package tables

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/ledger"
)

// spanRow holds the columns that postings and open_spans share.
type spanRow struct {
	since, entered, container, app, node, account, size int64
	book                                                ledger.Book
	ownLabel                                            bool
}

const spanColumns = "since, entered, container, app, node, account, size, book, own_label"

func (s *spanRow) writeColumns(row *encoder) *encoder {
	return row.bigint(s.since).bigint(s.entered).bigint(s.container).integer(s.app).integer(s.node).
		integer(s.account).integer(s.size).smallint(int16(s.book)).boolean(s.ownLabel)
}

// spanChange is a posting's span and sign. The signs of all of a span's postings add up to 1 if it is open, and else to 0.
type spanChange struct {
	spanRow
	sign int16
}

// settleOpenSpans queues the removal of the spans that are no longer open, and the rows of those that now are.
// Both go in the order of the primary key, so that neighbouring rows are on the same pages.
func settleOpenSpans(changes []spanChange, u *updates) {
	signs := make(map[spanRow]int16, len(changes))
	for i := range changes {
		signs[changes[i].spanRow] += changes[i].sign
	}
	maps.DeleteFunc(signs, func(_ spanRow, sign int16) bool { return sign == 0 })
	u.opened = newCopyRows("open_spans", spanColumns)
	var ended []spanRow
	for _, span := range slices.SortedFunc(maps.Keys(signs), func(a, b spanRow) int {
		return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.container, b.container))
	}) {
		if signs[span] > 0 {
			span.writeColumns(u.opened.row())
		} else {
			ended = append(ended, span)
		}
	}
	queue(u, `DELETE FROM open_spans s USING unnest($1::bigint[], $2::bigint[]) ended (node, container)
		WHERE s.node = ended.node AND s.container = ended.container`, ended,
		bigints(func(s spanRow) int64 { return s.node }), bigints(func(s spanRow) int64 { return s.container }))
}
