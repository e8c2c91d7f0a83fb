package tables

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/journal"
	"github.com/allocledger/allocledger/ledger"
)

// Checkpoint says how much of the log the tables hold.
type Checkpoint struct {
	journal.Head
	NextOffset int64
	LastOffset int64  // of the record with the head's sequence
	LastDigest []byte // the SHA-256 of its bytes
}

// Querier is a connection or a transaction.
type Querier interface {
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
}

// ReadCheckpoint returns the checkpoint of the generation on the search path.
func ReadCheckpoint(ctx context.Context, db Querier) (Checkpoint, error) {
	var c Checkpoint
	var hash []byte
	err := db.QueryRow(ctx, `SELECT sequence, recorded_at, head_hash, next_offset, last_offset, last_digest FROM checkpoint`).
		Scan(&c.Sequence, &c.RecordedAt, &hash, &c.NextOffset, &c.LastOffset, &c.LastDigest)
	copy(c.Hash[:], hash)
	return c, err
}

// ErrSuperseded says that another projector or a rebuild has taken over the tables.
var ErrSuperseded = errors.New("another projector or a rebuild has taken over the tables")

// Batch is the rows that lead from one checkpoint to another.
type Batch struct {
	From, To Checkpoint
	Outcomes map[ledger.Outcome]int
	Raised   map[ledger.Kind]int
	Resolved int
	Clamps   map[string]int // by resource
	Took     time.Duration  // to prepare and write it; set by whoever does

	beforeCopies, afterCopies pgx.Batch
	copies                    []*copyRows
}

func (b *Batch) count(effect *ledger.Effect) {
	b.Outcomes[effect.Outcome]++
	b.Resolved += len(effect.Resolved)
	for i := range effect.Raised {
		anomaly := &effect.Raised[i]
		if b.Raised[anomaly.Kind]++; anomaly.Kind == ledger.Clamped {
			for resource := range anomaly.Shortfall.All() {
				b.Clamps[resource]++
			}
		}
	}
}

func (b *Batch) queueHorizons(horizons map[*slot]int64) {
	var nodes, times []int64
	for node, time := range horizons {
		nodes, times = append(nodes, node.id), append(times, time)
	}
	if len(nodes) > 0 {
		b.afterCopies.Queue(`UPDATE nodes n SET horizon = h.time FROM unnest($1::integer[], $2::bigint[]) h (id, time) WHERE n.id = h.id`,
			nodes, times)
	}
}

// Write commits the rows and the offset together, or returns ErrSuperseded if the checkpoint is not From.
func (b *Batch) Write(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		moved, err := tx.Exec(ctx, `UPDATE checkpoint
			SET sequence = $2, recorded_at = $3, head_hash = $4, next_offset = $5, last_offset = $6, last_digest = $7
			WHERE next_offset = $1 AND NOT retired`,
			b.From.NextOffset, b.To.Sequence, b.To.RecordedAt, b.To.Hash[:], b.To.NextOffset, b.To.LastOffset, b.To.LastDigest)
		if err != nil {
			return fmt.Errorf("moving the checkpoint: %w", err)
		}
		if moved.RowsAffected() != 1 {
			return ErrSuperseded
		}
		if err := tx.SendBatch(ctx, &b.beforeCopies).Close(); err != nil {
			return fmt.Errorf("ending spans: %w", err)
		}
		for _, rows := range b.copies {
			if err := rows.write(ctx, tx); err != nil {
				return err
			}
		}
		if err := tx.SendBatch(ctx, &b.afterCopies).Close(); err != nil {
			return fmt.Errorf("updating totals: %w", err)
		}
		return nil
	})
}
