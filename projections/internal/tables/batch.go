package tables

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/ledger"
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
// The larger it is, the more of those changes fall on the same rows.
type Batch struct {
	*Part // the one being prepared
	Counts
	Records   int
	PartBytes int // of the parts that have been cut

	block       *Block // the open one, which goes from batch to batch
	uses        *batchUses
	origins     map[int64]*originChange
	resolutions []resolution
	spanChanges []spanChange
	horizons    map[*entry]int64 // by node
	sums        sums
	settled     chan updates
}

// NewBatch returns an empty batch. Those before it must have ended.
func (p *Preparer) NewBatch(from Checkpoint) *Batch { return newBatch(newPart(from, nil), &p.block, 0) }

func newBatch(first *Part, block *Block, expectedRecords int) *Batch {
	return &Batch{
		Part: first, Counts: Counts{Outcomes: map[ledger.Outcome]int{}, Raised: map[ledger.Kind]int{}, Clamps: map[string]int{}},
		block: block, uses: newBatchUses(expectedRecords),
		origins: map[int64]*originChange{}, horizons: map[*entry]int64{}, sums: sums{cells{}, cells{}},
		spanChanges: make([]spanChange, 0, expectedRecords), settled: make(chan updates, 1),
	}
}

// HeldBytes returns about how much memory the batch has taken, or will take to write its sums.
func (b *Batch) HeldBytes() int {
	const cellBytes, anomalyBytes = 400, 200
	return b.PartBytes + cellBytes*(len(b.sums.hours)+len(b.sums.apps)) + anomalyBytes*len(b.resolutions)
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
	last.Ends, next, b.Part, b.uses = b, newBatch(b.Part, b.block, expectedRecords), nil, nil
	openBlock := b.block.asOpen()
	// The changes are put together while Postgres is busy with the parts.
	go func() { b.settled <- b.settle(updates{statements: []statement{openBlock}}) }()
	return last, next
}

func (b *Batch) count(effect *ledger.Effect) {
	b.Records++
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

// settle returns the last of a batch's writing.
func (b *Batch) settle(u updates) updates {
	b.queueRecordChanges(&u)
	b.sums.queueUpserts(&u)
	settleOpenSpans(b.spanChanges, &u)
	queue(&u, `UPDATE nodes n SET horizon = h.time FROM unnest($1::bigint[], $2::bigint[]) h (id, time) WHERE n.id = h.id`,
		slices.SortedFunc(maps.Keys(b.horizons), func(a, b *entry) int { return cmp.Compare(a.id, b.id) }),
		bigints(func(node *entry) int64 { return node.id }), bigints(func(node *entry) int64 { return b.horizons[node] }))
	b.sums, b.spanChanges = sums{}, nil
	return u
}
