package query

import (
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// entryAt is the hash and then the bytes of a record. It takes some 10 µs, so tables.Events is better for many.
func entryAt(sequence string) string {
	return `(SELECT entry FROM entries WHERE entries.sequence = ` + sequence + `)`
}

func recordAt(sequence string) string { return `substr(` + entryAt(sequence) + `, 33)` }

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
	bounds := ` BETWEEN ` + number(first) + ` AND ` + number(last)
	return row + `.span_class = ANY (span_classes()) AND minute_of(` + row + `.time) BETWEEN minute_of(` + number(first) + `) AND minute_of(` + number(last) + `)
		AND ` + row + `.time` + bounds
}

// isAtAny is like isBetween, for some instants.
func isAtAny(row string, times ...int64) string {
	minutes := report.Map(times, func(time int64) int64 { return time / 60_000 })
	return row + `.span_class = ANY (span_classes()) AND minute_of(` + row + `.time) = ANY (` + numbers(minutes) + `) AND ` + row + `.time = ANY (` + numbers(times) + `)`
}

// Journal visits every record in order, whatever the filters, in an entry that it uses again.
func (v *View) Journal(visit func(*journal.Entry) error) error {
	rows, err := v.tx.Query(v.ctx, `SELECT b.first, b.starts, b.entries, own.* FROM all_blocks b, LATERAL (
			SELECT array_agg(sequence ORDER BY sequence), array_agg(recorded_at ORDER BY sequence), array_agg(sender ORDER BY sequence)
			FROM journal j, `+forEachRow(`SELECT sender FROM origins WHERE id = j.origin`)+` o
			WHERE sequence >= b.first AND sequence < b.first + cardinality(b.starts)) own
		ORDER BY b.first`, pgx.QueryExecModeDescribeExec)
	if err != nil {
		return err
	}
	var block tables.Block
	var sequences, recordedAt []int64
	var senders []string
	var entry journal.Entry
	_, err = pgx.ForEachRow(rows, []any{&block.First, &block.Starts, &block.Entries, &sequences, &recordedAt, &senders}, func() error {
		for i, sequence := range sequences {
			hash, record, _ := block.Entry(sequence) // The reader's check of the chain names what is damaged.
			entry = journal.Entry{Sequence: sequence, RecordedAt: recordedAt[i], Sender: senders[i], Bytes: record}
			copy(entry.Hash[:], hash)
			if err := visit(&entry); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}
