package tables

import (
	"cmp"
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

func (c *spanChange) compare(other *spanChange) int {
	if c.node != other.node {
		return cmp.Compare(c.node, other.node)
	}
	return cmp.Or(cmp.Compare(c.container, other.container), cmp.Compare(c.since, other.since))
}

// settleOpenSpans queues the removal of the spans that are no longer open, and adds the rows of those that now are.
// Both go in the order of the primary key, so that neighbouring rows are on the same pages.
func settleOpenSpans(changes []spanChange, u *updates, opened *copyRows) {
	sorted := make([]*spanChange, len(changes))
	for i := range changes {
		sorted[i] = &changes[i]
	}
	slices.SortFunc(sorted, (*spanChange).compare)
	var ended []*spanChange
	for len(sorted) > 0 {
		// The spans of one holder that begin in one instant are nearly always the same span.
		alike, signs := 0, map[spanRow]int16{}
		for ; alike < len(sorted) && sorted[alike].compare(sorted[0]) == 0; alike++ {
			signs[sorted[alike].spanRow] += sorted[alike].sign
		}
		for span, sign := range signs {
			if sign > 0 {
				span.writeColumns(opened.row())
			} else if sign < 0 {
				ended = append(ended, sorted[0])
			}
		}
		sorted = sorted[alike:]
	}
	queue(u, `DELETE FROM open_spans s USING unnest($1::bigint[], $2::bigint[]) ended (node, container)
		WHERE s.node = ended.node AND s.container = ended.container`, ended,
		bigints(func(c *spanChange) int64 { return c.node }), bigints(func(c *spanChange) int64 { return c.container }))
}
