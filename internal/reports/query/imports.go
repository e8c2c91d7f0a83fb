package query

import (
	"github.com/allocledger/allocledger/internal/reports/report"
)

// importRun is an origin's import, without the part that the events of an imported file brought along.
const importRun = `split_part(o.import, '/', 1)`

// Imports answers report.Imports.
func Imports(q *Question) (*report.Result[report.Import], error) {
	var rows []report.Import
	var row report.Import
	var origins []int64
	var originsOf [][]int64
	s := q.statement()
	where := conditions{"o.import <> ''", s.inCluster("o.cluster"), "o.first_sequence <= " + number(q.asOf)}
	where.addIf(q.has("import"), s.inImport)
	err := s.each(`SELECT `+importRun+`, o.cluster, array_agg(DISTINCT o.source), string_agg(DISTINCT o.sender, ', '),
			min(o.first_sequence), least(max(o.last_sequence), `+number(q.asOf)+`), array_agg(o.id)
		FROM origins o WHERE `+where.String()+` GROUP BY 1, 2 ORDER BY 5`,
		[]any{&row.Import, &row.Cluster, &row.Sources, &row.Sender, &row.FirstSequence, &row.LastSequence, &origins}, func() error {
			rows, originsOf = append(rows, row), append(originsOf, origins)
			return nil
		})
	for i := 0; i < len(rows) && err == nil; i++ {
		err = q.countImport(&rows[i], originsOf[i])
	}
	return result(q.Frame(), rows), err
}

func (q *Question) countImport(row *report.Import, origins []int64) error {
	between := ` BETWEEN ` + number(row.FirstSequence) + ` AND ` + number(row.LastSequence)
	own := `j.origin = ANY (` + numbers(origins) + `) AND j.sequence` + between
	var recordedAt, first, last int64
	err := q.snapshot.Tx.QueryRow(q.ctx, `SELECT jsonb_object_agg(outcome, records), sum(records), min(recorded_at), min(first), max(last), max(sequence),
			(SELECT count(*) FROM journal v JOIN journal j ON j.sequence = v.voids
				WHERE v.voids`+between+` AND v.sequence + 0 <= `+number(q.asOf)+` AND `+own+`),
			(SELECT coalesce(jsonb_object_agg(kind, anomalies), '{}') FROM (
				SELECT an.kind, count(*) AS anomalies FROM anomalies an JOIN journal j ON j.sequence = an.raised_sequence
				WHERE an.raised_sequence`+between+` AND `+q.isOpen()+` AND `+own+` GROUP BY an.kind) kinds)
		FROM (
			SELECT outcome, count(*) AS records, min(recorded_at) AS recorded_at, min(time) AS first, max(time) AS last, max(sequence) AS sequence
			FROM journal j WHERE `+own+` GROUP BY outcome) outcomes`).
		Scan(&row.Outcomes, &row.Records, &recordedAt, &first, &last, &row.LastSequence, &row.Voided, &row.OpenAnomalies)
	row.RecordedAt, row.FirstTime, row.LastTime = q.time(recordedAt), q.time(first), q.time(last)
	if err != nil || !q.has("import") || row.Voided > 0 {
		return err
	}
	// The usage is that of the spans which began in the import's time, up to its end. This is asked straight after
	// a bulk load, when statistics are at their worst, so the query leaves the planner no join to get wrong.
	return q.snapshot.Tx.QueryRow(q.ctx, `
		WITH used AS MATERIALIZED (
			SELECT p.node, p.size, sum(p.sign * (`+number(last)+` - p.time)) AS ms FROM postings p JOIN accounts a ON a.id = p.account
			WHERE p.sequence`+between+` AND p.book = `+number(allocatedBook)+` AND p.since >= `+number(first)+` AND p.time < `+number(last)+`
				AND a.cluster = $1::text
			GROUP BY p.node, p.size
		), known AS MATERIALIZED (
			SELECT node FROM (SELECT DISTINCT node FROM used) n
			WHERE (SELECT true FROM journal j WHERE j.node = n.node AND j.type = 'node.added' AND j.outcome = 'applied'
				AND j.sequence + 0 <= `+number(q.asOf)+` AND `+q.voidedBy("j.sequence")+` IS NULL LIMIT 1)
		)
		SELECT jsonb_object_agg(resource, share) FROM (
			SELECT resource, least(greatest(sum(ms * amount) FILTER (WHERE node NOT IN (SELECT node FROM known)) / sum(ms * amount), 0), 1)::float8 AS share
			FROM used JOIN size_amounts USING (size)
			GROUP BY resource HAVING sum(ms * amount) > 0) shares`, row.Cluster).Scan(&row.Unplaced)
}
