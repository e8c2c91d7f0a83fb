package tables

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/journal"
)

// Checkpoint says how much of the log the tables hold.
type Checkpoint struct {
	journal.Head
	NextOffset int64
	LastOffset int64        // of the record with the head's sequence
	LastDigest []byte       // the SHA-256 of its bytes
	Rules      events.Rules // by which the next record is judged
	// TrustedOffset is that of journal.Intake. It never changes.
	TrustedOffset int64
}

// ReadCheckpoint returns the checkpoint of the generation on the search path.
func ReadCheckpoint(ctx context.Context, db Querier) (Checkpoint, error) {
	var c Checkpoint
	var hash []byte
	err := db.QueryRow(ctx, `SELECT sequence, recorded_at, head_hash, next_offset, last_offset, last_sha256, rules, trusted_offset FROM checkpoint`,
		pgx.QueryExecModeCacheStatement).
		Scan(&c.Sequence, &c.RecordedAt, &hash, &c.NextOffset, &c.LastOffset, &c.LastDigest, &c.Rules, &c.TrustedOffset)
	copy(c.Hash[:], hash)
	if c.Rules > events.LatestRules {
		return c, fmt.Errorf("the tables were made by a newer program: %w; upgrade it", events.UnknownRulesError(c.Rules))
	}
	return c, err
}

// ErrSuperseded says that another projector or a rebuild has taken over the tables.
var ErrSuperseded = errors.New("another projector or a rebuild has taken over the tables")

// moveCheckpoint returns ErrSuperseded unless the checkpoint is where the writer left it.
func moveCheckpoint(ctx context.Context, tx pgx.Tx, from, to *Checkpoint) error {
	moved, err := tx.Exec(ctx, `UPDATE checkpoint
		SET sequence = $2, recorded_at = $3, head_hash = $4, next_offset = $5, last_offset = $6, last_sha256 = $7, rules = $8
		WHERE next_offset = $1 AND NOT retired`,
		from.NextOffset, to.Sequence, to.RecordedAt, to.Hash[:], to.NextOffset, to.LastOffset, to.LastDigest, to.Rules)
	if err != nil {
		return fmt.Errorf("moving the checkpoint: %w", err)
	}
	if moved.RowsAffected() != 1 {
		return ErrSuperseded
	}
	return nil
}
