package tables

import (
	"context"

	"github.com/allocledger/allocledger/internal/books/recall"
)

// seenFilter is a Bloom filter of all identities and containers in the tables, which spares nearly every search for a new one.
// Its size is fixed, so a longer log costs more searches, not more memory. A nil filter has seen everything.
type seenFilter []uint64

const (
	seenWords = 3 << 20 // 24 MiB, wrong about one time in a hundred at 20 million keys
	// mostToRead takes a few seconds, in which the projector is silent and another may not yet take over.
	mostToRead = 4_000_000
)

// FilterSearches fills a filter, if that is less work than the searches for the records that are waiting.
// It must come before Prepare.
func (p *Preparer) FilterSearches(ctx context.Context, storedRecords, waitingRecords int64) error {
	if storedRecords > min(waitingRecords, mostToRead) {
		return nil
	}
	seen := make(seenFilter, seenWords)
	p.store.seen, p.containers.seen = seen, seen
	// Each query takes a column that no one index has with the others, so that the table is read in its own order.
	var identity int64
	err := each(ctx, p.conn, `SELECT coalesce(identity, 0), origin FROM journal`, nil, []any{&identity, nil}, func() error {
		seen.add(uint64(identity))
		return nil
	})
	if err != nil {
		return err
	}
	var container recall.Name
	return each(ctx, p.conn, `SELECT cluster, name, id FROM containers`, nil, []any{&container.Cluster, &container.Name, nil}, func() error {
		p.containers.maybeStored(container)
		return nil
	})
}

// add reports whether a well-mixed hash may have been added before.
func (f seenFilter) add(hash uint64) (maybeSeen bool) {
	if f == nil {
		return true
	}
	word := &f[(hash>>32)%uint64(len(f))]
	bits := uint64(1)<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
	maybeSeen = *word&bits == bits
	*word |= bits
	return maybeSeen
}
