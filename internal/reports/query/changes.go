package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// ChangeCursor is a place in the order of anomalies' changes: by record, those resolved before those raised, then by id.
// It is the same on every replay. The zero value is before them all.
type ChangeCursor struct {
	Sequence int64  `json:"sequence"`
	Raised   bool   `json:"raised"`
	ID       string `json:"id"`
}

// CursorOf returns the place of the change that left an anomaly as it is.
func CursorOf(a *report.Anomaly) ChangeCursor {
	return ChangeCursor{cmp.Or(a.ResolvedSequence, a.RaisedSequence), !a.Resolved, a.ID}
}

const raisedColumn, resolvedColumn = "an.raised_sequence", "an.resolved_sequence"

// changedAfter matches the anomalies an whose change in one of the two columns is after a place.
func (s *statement) changedAfter(column string, after ChangeCursor) string {
	const beforeEveryID, afterEveryID = "", "~"
	id := after.ID
	if column == resolvedColumn && after.Raised {
		id = afterEveryID
	} else if column == raisedColumn && !after.Raised {
		id = beforeEveryID
	}
	return column + ` IS NOT NULL AND (` + column + `, an.id) > (` + number(after.Sequence) + `, ` + s.text(id) + `)`
}

// CountAnomalyChanges returns how many changes there are after a place.
func CountAnomalyChanges(q *Question, after ChangeCursor) (count int64, err error) {
	s := q.statement()
	sql := `SELECT (SELECT count(*) FROM anomalies an WHERE ` + s.changedAfter(resolvedColumn, after) + `)
		+ (SELECT count(*) FROM anomalies an WHERE ` + s.changedAfter(raisedColumn, after) + `)`
	err = q.snapshot.Tx.QueryRow(q.ctx, sql, s.arguments).Scan(&count)
	return count, err
}

// AnomalyChanges returns up to limit changes after a place, each as the anomaly was just after it.
func AnomalyChanges(q *Question, after ChangeCursor, limit int) ([]report.Anomaly, error) {
	read := func(column string) ([]report.Anomaly, error) {
		s := q.statement()
		return s.anomalies(s.changedAfter(column, after) + ` ORDER BY ` + column + `, an.id LIMIT ` + number(limit))
	}
	changes, err := read(resolvedColumn)
	if err != nil {
		return nil, err
	}
	raised, err := read(raisedColumn)
	for _, a := range raised {
		changes = append(changes, anomalyAsOf(a, a.RaisedSequence))
	}
	slices.SortFunc(changes, func(a, b report.Anomaly) int {
		order := cmp.Compare(CursorOf(&a).Sequence, CursorOf(&b).Sequence)
		switch {
		case order != 0:
			return order
		case a.Resolved == b.Resolved:
			return strings.Compare(a.ID, b.ID)
		case a.Resolved:
			return -1
		}
		return 1
	})
	return changes[:min(len(changes), limit)], err
}
