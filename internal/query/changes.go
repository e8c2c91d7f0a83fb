package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/report"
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

// AnomalyChanges returns up to limit changes after a place, each as the anomaly was just after it.
func AnomalyChanges(q *Question, after ChangeCursor, limit int) ([]report.Anomaly, error) {
	const afterEveryID = "~"
	read := func(column, afterID string) ([]report.Anomaly, error) {
		s := q.statement()
		return s.anomalies(column + ` IS NOT NULL AND (` + column + `, an.id) > (` + number(after.Sequence) + `, ` + s.text(afterID) + `)
			ORDER BY ` + column + `, an.id LIMIT ` + number(limit))
	}
	resolvedAfter, raisedAfter := after.ID, ""
	if after.Raised {
		resolvedAfter, raisedAfter = afterEveryID, after.ID
	}
	changes, err := read("an.resolved_sequence", resolvedAfter)
	if err != nil {
		return nil, err
	}
	raised, err := read("an.raised_sequence", raisedAfter)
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
