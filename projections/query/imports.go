package query

import (
	"cmp"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// importRun is an origin's import, without the part that the events of an imported file brought along.
const importRun = `split_part(o.import, '/', 1)`

// Imports says what each matching import sent to each cluster, and what is on record of it.
func (v *View) Imports() ([]report.Import, error) {
	rows, err := v.sentImports()
	if err == nil && v.Import != "" {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = v.findUnplaced(&rows[i])
		}
	}
	if err != nil {
		return nil, err
	}
	s := v.statement()
	clusters, err := column[string](s, `SELECT DISTINCT cluster FROM origins WHERE of_facts AND `+s.inCluster("cluster").String())
	for i := 0; i < len(clusters) && err == nil; i++ {
		rows, err = v.withRecorded(rows, clusters[i])
	}
	slices.SortStableFunc(rows, func(a, b report.Import) int { return cmp.Compare(a.FirstSequence, b.FirstSequence) })
	return rows, err
}

// sentImports reads the journal once, however the imports are interleaved.
func (v *View) sentImports() ([]report.Import, error) {
	s := v.statement()
	where := append(s.inCluster("o.cluster"), "o.import <> ''", "o.first_sequence <= "+number(v.asOf))
	where.addIf(v.Import != "", s.inImport())
	var first, last int64
	err := s.one(`SELECT coalesce(min(first_sequence), 1), least(coalesce(max(last_sequence), 0), `+number(v.asOf)+`) FROM origins o WHERE `+where.String(), &first, &last)
	if err != nil {
		return nil, err
	}
	between := ` BETWEEN ` + number(first) + ` AND ` + number(last)
	originOf := func(sequence string) string { return `(SELECT origin FROM journal WHERE sequence = ` + sequence + `)` }
	return collect(s, `
		WITH own AS MATERIALIZED (SELECT id, `+importRun+` AS run, cluster, source, sender FROM origins o WHERE `+where.String()+`),
		outcomes AS (
			SELECT run, cluster, outcome, sum(records) AS records, min(recorded_at) AS recorded_at,
				min(first_time) AS first_time, max(last_time) AS last_time, min(first) AS first, max(last) AS last
			FROM (
				SELECT origin AS id, outcome, count(*) AS records, min(recorded_at) AS recorded_at,
					min(time) AS first_time, max(time) AS last_time, min(sequence) AS first, max(sequence) AS last
				FROM journal WHERE sequence`+between+` GROUP BY 1, 2) counted JOIN own USING (id)
			GROUP BY 1, 2, 3
		), voided AS (
			SELECT run, cluster, count(*) AS voided
			FROM (SELECT `+originOf("v.voids")+` AS id FROM journal v WHERE v.voids`+between+` AND `+v.recorded("v.sequence")+`) targets JOIN own USING (id)
			GROUP BY 1, 2
		), open AS (
			SELECT run, cluster, jsonb_object_agg(kind, anomalies) AS kinds FROM (
				SELECT run, cluster, kind, count(*) AS anomalies
				FROM (SELECT `+originOf("an.raised_sequence")+` AS id, an.kind FROM anomalies an WHERE an.raised_sequence`+between+` AND `+s.isOpen()+`) raised
				JOIN own USING (id) GROUP BY 1, 2, 3) kinds
			GROUP BY 1, 2
		), senders AS (
			SELECT run, cluster, array_agg(DISTINCT source) AS sources, string_agg(DISTINCT sender, ', ') AS sender FROM own GROUP BY 1, 2
		)
		SELECT run, cluster, sources, sender, sums.outcomes, records, recorded_at, first_time, last_time, first, last, coalesce(voided, 0), coalesce(kinds, '{}')
		FROM (
			SELECT run, cluster, jsonb_object_agg(outcome, records) AS outcomes, sum(records) AS records, min(recorded_at) AS recorded_at,
				min(first_time) AS first_time, max(last_time) AS last_time, min(first) AS first, max(last) AS last
			FROM outcomes GROUP BY 1, 2
		) sums FULL JOIN senders USING (run, cluster) FULL JOIN voided USING (run, cluster) FULL JOIN open USING (run, cluster)`,
		func(i *report.Import) []any {
			return []any{
				&i.Import, &i.Cluster, &i.Sources, &i.Sender, &i.Outcomes, &i.Records, s.asTime(&i.RecordedAt), s.asTime(&i.FirstTime),
				s.asTime(&i.LastTime), &i.FirstSequence, &i.LastSequence, &i.Voided, &i.OpenAnomalies,
			}
		})
}

// withRecorded adds what a cluster's catalog says. An import that brought nothing new has a row only from there.
func (v *View) withRecorded(rows []report.Import, cluster string) ([]report.Import, error) {
	books, err := v.Books(cluster)
	if err != nil {
		return nil, err
	}
	catalog, err := books.Catalog(events.ImportRead)
	places := map[string]int{}
	for at, row := range rows {
		if row.Cluster == cluster {
			places[row.Import] = at
		}
	}
	for _, i := range catalog {
		at, sent := places[i.ID]
		if !sent && (i.ImportStart == nil || (v.Import != "" && v.Import != i.ID)) {
			continue
		} else if !sent {
			at, rows = len(rows), append(rows, report.Import{
				Import: i.ID, Cluster: cluster, Sources: []string{}, RecordedAt: v.Time(i.StartedAt.UnixMilli()),
				FirstSequence: i.Started, LastSequence: i.Changed, Outcomes: map[string]int64{}, OpenAnomalies: map[string]int64{},
			})
		}
		v.describeImport(&rows[at], i)
	}
	return rows, err
}

func (v *View) describeImport(row *report.Import, i *imports.Import) {
	if row.State = i.State(); i.ImportStart == nil {
		return
	}
	row.Settings = i.Settings
	row.Files = report.Map(i.Files, func(f events.ImportFile) report.ImportFile {
		return report.ImportFile{Name: f.Name, Format: f.Format, SHA256: f.SHA256, Invalid: f.Invalid, Skipped: f.Skipped}
	})
	for _, reading := range i.Readings {
		if reading.TakenAt.After(row.TakenAt) {
			row.TakenAt = v.Time(reading.TakenAt.UnixMilli())
		}
	}
}

func (v *View) findUnplaced(row *report.Import) error {
	if row.Voided > 0 {
		return nil
	}
	s, between := v.statement(), ` BETWEEN `+number(row.FirstSequence)+` AND `+number(row.LastSequence)
	// The usage is that of the spans which began in the import's time, up to its end. This is asked straight after
	// a bulk load, when statistics are at their worst, so the query leaves the planner no join to get wrong.
	first, last := number(row.FirstTime.UnixMilli()), number(row.LastTime.UnixMilli())
	return s.one(`
		WITH used AS MATERIALIZED (
			SELECT p.node, p.size, sum(p.sign * (`+last+` - p.time)) AS ms FROM postings p
			WHERE p.sequence`+between+` AND p.book = `+number(ledger.Allocated)+` AND p.since >= `+first+` AND p.time < `+last+`
				AND `+planner.InSet("p.account", `SELECT id FROM accounts WHERE cluster = `+s.text(row.Cluster))+`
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
