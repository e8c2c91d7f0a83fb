package query

import (
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// Diff answers report.Diffs: the state at the window's end, less that at its start.
func Diff(q *Question) (*report.Result[report.Diff], error) {
	if !q.has("from") && !q.has("month") {
		q.fail("from", "is required")
	}
	from, to := q.window(0, q.now.UnixMilli())
	if q.err != nil {
		return nil, q.err
	}
	changes := map[[4]string]*books{}
	for sign, at := range map[int64]int64{-1: from, 1: to} {
		groups, err := q.stateAt(at, "cluster", "label", "container", "node")
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			holder := [4]string(g.values)
			if changes[holder] == nil {
				changes[holder] = new(books)
			}
			changes[holder].add(g.state(), sign)
		}
	}

	var rows []report.Diff
	var total books
	for _, holder := range slices.SortedFunc(maps.Keys(changes), func(a, b [4]string) int { return slices.Compare(a[:], b[:]) }) {
		for _, book := range []ledger.Book{capacityBook, allocatedBook, reservedBook, pendingBook} {
			change := changes[holder][book]
			if len(change) == 0 {
				continue
			}
			if last := len(rows) - 1; last < 0 || rows[last].Cluster != holder[0] || rows[last].Label != holder[1] {
				rows, total = append(rows, report.Diff{Cluster: holder[0], Label: holder[1]}), books{}
			}
			total[book].add(change, 1)
			row := &rows[len(rows)-1]
			row.Changes = append(row.Changes, report.Change{
				Book: bookNames[book], Container: holder[2], Node: holder[3], Count: change.count(), Resources: change.amounts(),
			})
			row.ActiveNodes, row.Capacity, row.Allocated = total[capacityBook].count(), total[capacityBook].amounts(), total[allocatedBook].amounts()
			row.Reserved, row.Pending = total[reservedBook].amounts(), total[pendingBook].amounts()
		}
	}
	return result(q.frameOver(from, to), rows), nil
}
