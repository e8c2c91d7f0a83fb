package query

import (
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// importRun is an origin's import, without the part that the events of an imported file brought along.
const importRun = `split_part(o.import, '/', 1)`

// Imports says what each matching import sent to each cluster.
func (v *View) Imports() ([]report.Import, error) {
	type found struct {
		report.Import
		origins []int64
	}
	s := v.statement()
	where := append(s.inCluster("o.cluster"), "o.import <> ''", "o.first_sequence <= "+number(v.asOf))
	where.addIf(v.Import != "", s.inImport())
	rows, err := collect(s, `SELECT `+importRun+`, o.cluster, array_agg(DISTINCT o.source), string_agg(DISTINCT o.sender, ', '),
			min(o.first_sequence), least(max(o.last_sequence), `+number(v.asOf)+`), array_agg(o.id)
		FROM origins o WHERE `+where.String()+` GROUP BY 1, 2 ORDER BY 5`, func(f *found) []any {
		return []any{&f.Import.Import, &f.Cluster, &f.Sources, &f.Sender, &f.FirstSequence, &f.LastSequence, &f.origins}
	})
	for i := 0; i < len(rows) && err == nil; i++ {
		err = s.countImport(&rows[i].Import, rows[i].origins)
	}
	return report.Map(rows, func(f found) report.Import { return f.Import }), err
}

func (s *statement) countImport(row *report.Import, origins []int64) error {
	between := ` BETWEEN ` + number(row.FirstSequence) + ` AND ` + number(row.LastSequence)
	own := `j.origin = ANY (` + numbers(origins) + `) AND j.sequence` + between
	err := s.one(`SELECT jsonb_object_agg(outcome, records), sum(records), min(recorded_at), min(first), max(last), max(sequence),
			(SELECT count(*) FROM journal v JOIN journal j ON j.sequence = v.voids
				WHERE v.voids`+between+` AND `+s.recorded("v.sequence")+` AND `+own+`),
			(SELECT coalesce(jsonb_object_agg(kind, anomalies), '{}') FROM (
				SELECT an.kind, count(*) AS anomalies FROM anomalies an JOIN journal j ON j.sequence = an.raised_sequence
				WHERE an.raised_sequence`+between+` AND `+s.isOpen()+` AND `+own+` GROUP BY an.kind) kinds)
		FROM (
			SELECT outcome, count(*) AS records, min(recorded_at) AS recorded_at, min(time) AS first, max(time) AS last, max(sequence) AS sequence
			FROM journal j WHERE `+own+` GROUP BY outcome) outcomes`,
		&row.Outcomes, &row.Records, s.asTime(&row.RecordedAt), s.asTime(&row.FirstTime), s.asTime(&row.LastTime),
		&row.LastSequence, &row.Voided, &row.OpenAnomalies)
	if err != nil || s.Import == "" || row.Voided > 0 {
		return err
	}
	// The usage is that of the spans which began in the import's time, up to its end. This is asked straight after
	// a bulk load, when statistics are at their worst, so the query leaves the planner no join to get wrong.
	first, last := number(row.FirstTime.UnixMilli()), number(row.LastTime.UnixMilli())
	return s.one(`
		WITH used AS MATERIALIZED (
			SELECT p.node, p.size, sum(p.sign * (`+last+` - p.time)) AS ms FROM postings p JOIN accounts a ON a.id = p.account
			WHERE p.sequence`+between+` AND p.book = `+number(ledger.Allocated)+` AND p.since >= `+first+` AND p.time < `+last+`
				AND a.cluster = `+s.text(row.Cluster)+`
			GROUP BY p.node, p.size
		), known AS MATERIALIZED (
			SELECT node FROM (SELECT DISTINCT node FROM used) n
			WHERE (SELECT true FROM journal j WHERE j.node = n.node AND j.type = 'node.added' AND `+s.stands("j")+` LIMIT 1)
		)
		SELECT jsonb_object_agg(resource, share) FROM (
			SELECT resource, least(greatest(sum(ms * amount) FILTER (WHERE node NOT IN (SELECT node FROM known)) / sum(ms * amount), 0), 1)::float8 AS share
			FROM used JOIN size_amounts USING (size)
			GROUP BY resource HAVING sum(ms * amount) > 0) shares`, &row.Unplaced)
}
