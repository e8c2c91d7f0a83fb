package tables

import (
	"context"
	"time"

	"github.com/allocledger/allocledger/ledger"
	"github.com/jackc/pgx/v5"
)

// Counts says what a batch did.
type Counts struct {
	Outcomes map[ledger.Outcome]int
	Raised   map[ledger.Kind]int
	Resolved int
	Clamps   map[string]int // by resource
	// NeedsLimits is that of any record's effect.
	NeedsLimits bool
	Took        time.Duration // to apply the rules and write, without the wait between
}

// Batch is what one transaction writes: new rows, part by part, and last the changes to rows that may already be there.
type Batch struct {
	*Part // the one being prepared
	Counts
	Records int

	recordBytes, postings int
	preparer              *Preparer
	uses                  *batchUses
	origins               map[int32]*originChange
	resolutions           []resolution
	totals                *totals
	settled               chan updates
}

// NewBatch returns an empty batch. Those before it must have ended.
func (p *Preparer) NewBatch(from Checkpoint) *Batch { return p.newBatch(newPart(from, nil), 0) }

func (p *Preparer) newBatch(first *Part, expectedRecords int) *Batch {
	b := &Batch{
		Part: first, Counts: Counts{Outcomes: map[ledger.Outcome]int{}, Raised: map[ledger.Kind]int{}, Clamps: map[string]int{}},
		preparer: p, uses: newBatchUses(expectedRecords), origins: map[int32]*originChange{}, totals: p.store.carried, settled: make(chan updates, 1),
	}
	if b.totals == nil {
		b.totals = newTotals()
	}
	return b
}

// HeldBytes returns about how much memory the batch has taken, or will take to write its sums.
func (b *Batch) HeldBytes() int {
	const cellBytes, anomalyBytes, postingBytes = 400, 200, 100
	return b.recordBytes + postingBytes*b.postings + cellBytes*b.totals.sums.cells() + anomalyBytes*len(b.resolutions)
}

// Cut returns the part in hand and begins another, with the buffers of one that has been written, if that is not nil.
func (b *Batch) Cut(written *Part) *Part {
	part := b.Part
	b.Part = newPart(part.To, written)
	return part
}

// End is Cut for the last part, and also returns the next batch, which is made as large if more records wait.
func (b *Batch) End(written *Part, more bool) (last *Part, next *Batch) {
	last = b.Cut(written)
	var expectedRecords int
	if more {
		expectedRecords = b.Records * 9 / 8
	}
	last.Ends, next, b.Part, b.uses = b, b.preparer.newBatch(b.Part, expectedRecords), nil, nil
	due, u := b.totals, updates{}
	b.preparer.block.queueLoose(&u)
	if b.totals = nil; due == next.totals {
		due = due.takeOverflow()
	}
	due.sums.close(&b.preparer.frontier)
	// The changes are put together while Postgres is busy with the parts.
	go func() {
		b.queueRecordChanges(&u)
		due.queueUpdates(&u)
		b.settled <- u
	}()
	return last, next
}

// Tidy follows a batch's commit. A catch-up replaces these rows many times over before autovacuum first looks at them.
// The rollups' indexes are left to it, since they grow with history.
func (b *Batch) Tidy(ctx context.Context, conn *pgx.Conn) error {
	const manyPostings = 30_000
	if b.postings < manyPostings {
		return nil
	}
	_, err := conn.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE off) open_spans, nodes`)
	if err == nil {
		_, err = conn.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE off, INDEX_CLEANUP off) account_rollups, user_rollups, app_rollups`)
	}
	return err
}

func (b *Batch) count(record *Record, effect *ledger.Effect) {
	b.Records, b.recordBytes = b.Records+1, b.recordBytes+len(record.Bytes)
	b.NeedsLimits = b.NeedsLimits || effect.NeedsLimits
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
