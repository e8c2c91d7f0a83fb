package tables

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/allocledger/allocledger/ledger"
)

// Batch is what one transaction writes: new rows, part by part, and last the changes to rows that may already be there.
// The larger it is, the more of those changes fall on the same rows.
type Batch struct {
	*Part // the one being prepared

	Records   int
	PartBytes int // of the parts that have been cut
	Outcomes  map[ledger.Outcome]int
	Raised    map[ledger.Kind]int
	Resolved  int
	Clamps    map[string]int // by resource
	Took      time.Duration  // to prepare and write it; set by whoever does

	pending     *pending
	changes     recordChanges
	spanChanges []spanChange
	horizons    map[int64]int64 // by node
	sums        sums
	settled     chan settlement
}

// NewBatch returns an empty batch.
func NewBatch(from Checkpoint) *Batch { return newBatch(newPart(from, nil), 0) }

func newBatch(first *Part, expectedRecords int) *Batch {
	return &Batch{
		Part: first, Outcomes: map[ledger.Outcome]int{}, Raised: map[ledger.Kind]int{}, Clamps: map[string]int{},
		changes: recordChanges{origins: map[int64]*originChange{}}, horizons: map[int64]int64{}, sums: newSums(),
		pending: newPending(expectedRecords), spanChanges: make([]spanChange, 0, expectedRecords), settled: make(chan settlement, 1),
	}
}

// Cut returns the part in hand and begins another, with the buffers of one that has been written, if that is not nil.
func (b *Batch) Cut(written *Part) *Part {
	part := b.Part
	b.Part, b.PartBytes = newPart(part.To, written), b.PartBytes+part.Bytes()
	return part
}

// End is Cut for the last part, and also returns the next batch, which is made as large if more records wait.
func (b *Batch) End(written *Part, more bool) (last *Part, next *Batch) {
	last = b.Cut(written)
	var expectedRecords int
	if more {
		expectedRecords = b.Records * 9 / 8
	}
	last.Ends, next, b.Part, b.pending = b, newBatch(b.Part, expectedRecords), nil, nil
	// The changes are put together while Postgres is busy with the parts.
	go func() { b.settled <- b.settle() }()
	return last, next
}

func (b *Batch) count(effect *ledger.Effect) {
	b.Records++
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

// settlement is the last of a batch's writing.
type settlement struct {
	updates updates
	opened  *copyRows // after the updates, which make way for these spans
}

func (b *Batch) settle() settlement {
	s := settlement{opened: newCopyRows("open_spans", spanColumns)}
	b.changes.queueUpdates(&s.updates)
	b.sums.queueUpserts(&s.updates)
	settleOpenSpans(b.spanChanges, &s.updates, s.opened)
	queue(&s.updates, `UPDATE nodes n SET horizon = h.time FROM unnest($1::bigint[], $2::bigint[]) h (id, time) WHERE n.id = h.id`,
		slices.Sorted(maps.Keys(b.horizons)),
		bigints(func(node int64) int64 { return node }), bigints(func(node int64) int64 { return b.horizons[node] }))
	b.sums, b.spanChanges = sums{}, nil
	return s
}

func (s settlement) write(ctx context.Context, conn *pgconn.PgConn) error {
	if err := s.updates.write(ctx, conn); err != nil {
		return err
	}
	return s.opened.write(ctx, conn)
}
