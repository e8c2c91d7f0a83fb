package projections

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/migrations"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// hasFirstLayout reports whether the generation's tables are those of the first release.
func (g generation) hasFirstLayout(ctx context.Context, db tables.Querier) (old bool, err error) {
	versions := g.schema() + ".schema_migrations"
	if err = db.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, versions).Scan(&old); old {
		err = db.QueryRow(ctx, `SELECT version <= $1 FROM `+versions, migrations.FirstLayout).Scan(&old)
	}
	return old, err
}

// upgrade replays tables of the first layout into a new generation, from their own journal, since Kafka may be gone.
// They are only read until the switch, so the release that made them may go on using them, and a kill loses nothing.
func (s *Store) upgrade(ctx context.Context, progress func(report.Progress)) error {
	progress(report.Progress{Stage: "waiting"})
	return s.withReplayLock(ctx, 0, func(guard *pgx.Conn) error {
		current, err := generationInUse(ctx, guard)
		if err != nil {
			return err
		}
		if old, err := current.hasFirstLayout(ctx, guard); !old || err != nil {
			return err // Another instance has done it meanwhile.
		}
		run := &replay{store: s, progress: progress, upgrades: true}
		return run.inNewGeneration(ctx, guard, &oldJournal{s.pool, current.schema()}, 0, func() error {
			if err := run.fill(ctx); err != nil {
				return err
			} else if err := run.analyze(ctx); err != nil {
				return err
			}
			return run.takeOver(ctx)
		})
	})
}

// oldJournal is the log as tables of the first layout hold it.
type oldJournal struct {
	db     tables.Querier
	schema string
}

func (o *oldJournal) reaches(context.Context, tables.Checkpoint) error { return nil }

func (o *oldJournal) take(_ context.Context, at *tables.Checkpoint, record kafkalog.Record) (journal.Entry, bool, error) {
	return at.Append(record), true, nil
}

// page also holds each record to its stored hash, so that an edit is not passed on with a sound chain.
func (o *oldJournal) page(ctx context.Context, after tables.Checkpoint) (page kafkalog.Page, err error) {
	const mostRecords, mostBytes = 5000, 8 << 20
	var last int64
	var lastHash []byte
	if err := o.db.QueryRow(ctx, `SELECT sequence, head_hash, next_offset FROM `+o.schema+`.checkpoint`).Scan(&last, &lastHash, &page.End); err != nil {
		return page, err
	}
	rows, _ := o.db.Query(ctx, `SELECT kafka_offset, recorded_at, (SELECT sender FROM `+o.schema+`.origins WHERE id = origin), hash, record FROM (
			SELECT *, sum(length(record)) OVER (ORDER BY sequence) - length(record) AS bytes_before FROM `+o.schema+`.journal WHERE sequence BETWEEN $1 AND $2
		) j WHERE bytes_before < $3 ORDER BY sequence`,
		pgx.QueryExecModeDescribeExec, after.Sequence+1, min(after.Sequence+mostRecords, last), mostBytes)
	head := after.Head
	var offset, recordedAt int64
	var sender string
	var hash, value []byte
	_, err = pgx.ForEachRow(rows, []any{&offset, &recordedAt, &sender, &hash, &value}, func() error {
		record := journal.NewRecord(value, sender, recordedAt)
		record.Offset = offset
		inOrder := offset >= max(after.NextOffset, page.Next) && offset < page.End
		if entry := head.Append(record); !inOrder || !bytes.Equal(entry.Hash[:], hash) {
			return damagedJournal(entry.Sequence)
		}
		page.Records, page.Next = append(page.Records, record), offset+1
		return nil
	})
	switch {
	case err != nil:
	case head.Sequence < last && len(page.Records) == 0:
		err = damagedJournal(head.Sequence + 1)
	case head.Sequence == last && !bytes.Equal(head.Hash[:], lastHash):
		err = damagedJournal(last)
	case head.Sequence == last:
		page.Next = page.End
	}
	return page, err
}

func damagedJournal(sequence int64) error {
	return fmt.Errorf("the journal's record %d is missing or has been changed, so the tables were left as they are; "+
		"mend them with `allocledger rebuild` of the release that made them, and then upgrade", sequence)
}
