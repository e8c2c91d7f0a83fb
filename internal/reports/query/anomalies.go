package query

import (
	"math"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// Anomalies answers report.Anomalies.
func Anomalies(q *Question) (*report.Result[report.Anomaly], error) {
	s := q.statement()
	frame, where := s.inWindow("an.time")
	where = append(where, s.inCluster("an.cluster"), s.matchingAnomaly(), "an.raised_sequence <= "+number(q.asOf))
	where.addIf(!q.Switch("all"), q.isOpen)
	where.addIf(q.has("kind"), func() string { return "an.kind = " + s.text(string(choice(q.Params, "kind", ledger.Kinds()...))) })
	where.addIf(q.has("import"), func() string {
		return `EXISTS (SELECT FROM journal j JOIN origins o ON o.id = j.origin WHERE j.sequence = an.raised_sequence AND ` + s.inImport() + `)`
	})
	if q.err != nil {
		return nil, q.err
	}
	rows, err := s.anomalies(where.String() + ` ORDER BY an.time, an.raised_sequence, an.id`)
	for i := range rows {
		rows[i] = anomalyAsOf(rows[i], q.asOf)
	}
	return result(frame, rows), err
}

func (q *Question) isOpen() string {
	if q.asOf == q.snapshot.Sequence {
		return "an.resolved_sequence IS NULL"
	}
	return "(an.resolved_sequence IS NULL OR an.resolved_sequence > " + number(q.asOf) + ")"
}

// inWindow is for the reports in which a window is an optional filter on a time.
func (s *statement) inWindow(column string) (frame report.Frame, where conditions) {
	from, to := s.window(math.MinInt64, forever)
	if frame = s.Frame(); from != math.MinInt64 {
		frame.From, where = s.time(from), append(where, column+" >= "+number(from))
	}
	if to != forever {
		frame.To, where = s.time(to), append(where, column+" < "+number(to))
	}
	return frame, where
}

// matchingAnomaly matches an anomaly that names the filter's node or container, or whose container or node has a matching posting.
func (s *statement) matchingAnomaly() string {
	f := &s.filter
	var named conditions
	named.addIf(f.container != "", func() string { return "an.container = " + s.text(f.container) })
	if f.node == "" && f.label == nil && !f.byOwner() {
		return named.String()
	}
	posting := s.matchingPosting().String() + " AND p.sequence + 0 <= " + number(s.asOf)
	match := `EXISTS (SELECT FROM containers c WHERE c.name = an.container AND c.cluster = an.cluster
		AND (SELECT true FROM postings p WHERE ` + isPostingFor("c.id") + ` AND ` + posting + ` LIMIT 1))`
	switch {
	case f.byOwner():
	case f.label == nil:
		match += " OR " + s.isNode("an.node")
	default:
		match += ` OR (an.container = '' AND EXISTS (SELECT FROM nodes n JOIN journal j ON j.node = n.id JOIN postings p USING (sequence)
			WHERE n.name = an.node AND n.cluster = an.cluster AND p.container = 0 AND ` + posting + `))`
	}
	return append(named, "("+match+")").String()
}

// anomalies returns the anomalies an that the rest of a statement selects, as they are now.
func (s *statement) anomalies(rest string) (rows []report.Anomaly, err error) {
	var a report.Anomaly
	var at int64
	err = s.each(`SELECT an.id, an.cluster, an.kind, an.time, an.cause_source, an.cause_id, an.cause_sequence, an.raised_sequence,
			coalesce(an.resolved_sequence, 0), an.node, an.container, an.requested, an.applied, an.shortfall, an.lost, an.reason
		FROM anomalies an WHERE `+rest,
		[]any{
			&a.ID, &a.Cluster, &a.Kind, &at, &a.Cause.Source, &a.Cause.ID, &a.Cause.Sequence, &a.RaisedSequence,
			&a.ResolvedSequence, &a.Node, &a.Container, &a.Requested, &a.Applied, &a.Shortfall, &a.Lost, &a.Reason,
		}, func() error {
			a.Time, a.Resolved = s.time(at), a.ResolvedSequence != 0
			if rows, a = append(rows, a), (report.Anomaly{}); len(rows) > maxRows {
				return errTooManyRows
			}
			return nil
		})
	return rows, err
}

func anomalyAsOf(a report.Anomaly, sequence int64) report.Anomaly {
	if a.ResolvedSequence > sequence {
		a.Resolved, a.ResolvedSequence = false, 0
	}
	return a
}

// anomaliesBy returns, for each of some records, the anomalies that it resolved and raised.
func (q *Question) anomaliesBy(sequences []int64) (map[int64][]report.Anomaly, error) {
	all, err := q.statement().anomalies(`an.raised_sequence = ANY (` + numbers(sequences) + `) OR an.resolved_sequence = ANY (` +
		numbers(sequences) + `) ORDER BY an.raised_sequence, an.id`)
	byRecord := map[int64][]report.Anomaly{}
	for _, a := range all {
		byRecord[a.RaisedSequence] = append(byRecord[a.RaisedSequence], anomalyAsOf(a, a.RaisedSequence))
		if a.Resolved {
			byRecord[a.ResolvedSequence] = append(byRecord[a.ResolvedSequence], a)
		}
	}
	return byRecord, err
}
