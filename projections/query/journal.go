package query

import (
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// recordAt is the bytes of a record. It takes some 10 µs, so tables.EachEntry is better for many.
func recordAt(sequence string) string {
	return `(SELECT record FROM entries WHERE entries.sequence = ` + sequence + `)`
}

// eventAt is the JSON of a record that was not rejected.
func eventAt(sequence string) string {
	return `convert_from(` + recordAt(sequence) + `, 'UTF8')::json`
}

// isRecordOf matches a container's rows of the journal, in words that its indexes serve.
func isRecordOf(row, container string) string {
	return `(` + row + `.sequence = ` + container + ` OR ` + row + `.follows = ` + container + `)`
}

// isBetween does so for the rows of the journal, or the postings, from one time to another, both included.
func isBetween(row string, first, last int64) string {
	return row + `.span_class = ANY (span_classes()) AND minute_of(` + row + `.time) BETWEEN minute_of(` + number(first) + `) AND minute_of(` + number(last) + `)
		AND ` + row + `.time BETWEEN ` + number(first) + ` AND ` + number(last)
}

// isAtAny is like isBetween, for some instants.
func isAtAny(row string, times ...int64) string {
	minutes := report.Map(times, func(time int64) int64 { return time / 60_000 })
	return row + `.span_class = ANY (span_classes()) AND minute_of(` + row + `.time) = ANY (` + numbers(minutes) + `) AND ` + row + `.time = ANY (` + numbers(times) + `)`
}

// Journal visits every record in order, whatever the filters, in an entry that it uses again.
func (v *View) Journal(visit func(*journal.Entry) error) error {
	const window = 10_000 // Postgres sorts this many at once.
	var entry journal.Entry
	var hash []byte
	for after := int64(0); after < v.Head.Sequence; after += window {
		rows, _ := v.tx.Query(v.ctx, `SELECT e.sequence, j.recorded_at, j.sender, e.hash, e.record FROM entries_from($1, $2) e, `+
			forEachRow(`SELECT recorded_at, (SELECT sender FROM origins WHERE id = origin) FROM journal WHERE sequence = e.sequence`)+` j ORDER BY 1`,
			pgx.QueryExecModeDescribeExec, after+1, after+window)
		_, err := pgx.ForEachRow(rows, []any{&entry.Sequence, &entry.RecordedAt, &entry.Sender, &hash, &entry.Bytes}, func() error {
			copy(entry.Hash[:], hash)
			return visit(&entry)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
