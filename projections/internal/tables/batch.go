package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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

	copies      []*copyRows
	changes     recordChanges
	spanChanges []spanChange
	opened      *copyRows
	horizons    map[int64]int64 // by node
	sums        sums
}

// NewBatch returns an empty batch. It takes over the buffers of one that has been written, if that is not nil.
func NewBatch(from Checkpoint, written *Batch) *Batch {
	b := &Batch{
		From: from, To: from, Outcomes: map[ledger.Outcome]int{}, Raised: map[ledger.Kind]int{}, Clamps: map[string]int{},
		changes: recordChanges{origins: map[int64]*originChange{}}, opened: newCopyRows("open_spans", spanColumns),
		horizons: map[int64]int64{}, sums: newSums(),
	}
	if written != nil {
		b.copies, b.spanChanges, b.opened.data = written.copies, written.spanChanges[:0], written.opened.data[:0]
		for _, rows := range b.copies {
			rows.data = rows.data[:0]
		}
	}
	return b
}

// Bytes returns about how much the batch has to write.
func (b *Batch) Bytes() (bytes int) {
	for _, rows := range b.copies {
		bytes += len(rows.data)
	}
	return bytes
}

// PassSumsOn leaves the batch's rollups for the next to write, unless they are many. Where nobody reads the tables
// in between, that saves updating the same rows over and over.
func (b *Batch) PassSumsOn(next *Batch) {
	const manyCells = 50_000
	if b.sums.cells() < manyCells {
		b.sums, next.sums = next.sums, b.sums
	}
}

func (b *Batch) rows(table, columns string) *copyRows {
	for _, rows := range b.copies {
		if rows.table == table {
			return rows
		}
	}
	rows := newCopyRows(table, columns)
	b.copies = append(b.copies, rows)
	return rows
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

// settle returns the statements that follow the copies, and fills in the spans that are opened after those.
func (b *Batch) settle() *updates {
	u := new(updates)
	b.changes.queueUpdates(u)
	b.sums.queueUpserts(u)
	settleOpenSpans(b.spanChanges, u, b.opened)
	queue(u, `UPDATE nodes n SET horizon = h.time FROM unnest($1::bigint[], $2::bigint[]) h (id, time) WHERE n.id = h.id`,
		slices.Sorted(maps.Keys(b.horizons)),
		bigints(func(node int64) int64 { return node }), bigints(func(node int64) int64 { return b.horizons[node] }))
	return u
}

// Write commits the rows and the offset together, or returns ErrSuperseded if the checkpoint is not From.
func (b *Batch) Write(ctx context.Context, conn *pgx.Conn) error {
	// The updates are put together while Postgres is busy with the copies.
	settled := make(chan *updates, 1)
	go func() { settled <- b.settle() }()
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
		for _, rows := range b.copies {
			if err := rows.write(ctx, conn.PgConn()); err != nil {
				return err
			}
		}
		if err := (<-settled).write(ctx, conn.PgConn()); err != nil {
			return err
		}
		return b.opened.write(ctx, conn.PgConn())
	})
}
