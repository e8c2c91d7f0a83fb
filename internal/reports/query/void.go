package query

import (
	"net/http"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// VoidPage returns, newest first, up to limit standing events that a void's filters select and that come before a sequence.
func VoidPage(q *Question, before int64, limit int) ([]report.Record, error) {
	for _, required := range []string{"cluster", "reason"} {
		if !q.has(required) {
			q.fail(required, "is required")
		}
	}
	if !slices.ContainsFunc(report.VoidParams, func(p report.Param) bool {
		return q.has(p.Name) && !slices.Contains([]string{"cluster", "reason", "tz", "yes"}, p.Name)
	}) {
		q.fail("cluster", "alone would select every event; add source and id, import, or another filter")
	}
	if q.has("id") && !q.has("source") {
		q.fail("id", "names an event only together with source")
	}
	s := q.statement()
	_, where, err := s.matchingRecord(false)
	if err != nil {
		return nil, err
	}
	return s.records(where.String() + ` AND j.outcome = 'applied' AND j.type NOT IN ('event.voided', 'rules.adopted') AND ` + q.voidedBy("j.sequence") + ` IS NULL
		AND j.sequence < ` + number(before) + ` ORDER BY j.sequence DESC LIMIT ` + number(limit))
}

// CheckVoidTarget refuses an import or an id that the log has never had. Voiding twice is no fault, but a script that
// mistypes an id must not go on to import the same usage again.
func CheckVoidTarget(q *Question) error {
	if !q.has("import") && !q.has("id") {
		return nil
	}
	s := q.statement()
	_, where, err := s.matchingRecord(false)
	if err != nil {
		return err
	}
	found, err := s.records(where.String() + ` LIMIT 1`)
	if err == nil && len(found) == 0 {
		return report.NewProblem(http.StatusNotFound, "no record matches, voided or not; `allocledger imports` and `allocledger history` show what there is")
	}
	return err
}

// WithEffects adds their postings and anomalies to records.
func WithEffects(q *Question, rows []report.Record) ([]report.Record, error) {
	return orEmpty(rows), q.addEffects(rows)
}
