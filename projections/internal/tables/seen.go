package tables

import (
	"context"

	"github.com/allocledger/allocledger/internal/recall"
)

// seenFilter is a Bloom filter of all identities and containers in the tables, which spares nearly every search for a new one.
// Its size is fixed, so a longer log costs more searches, not more memory. A nil filter has seen everything.
type seenFilter []uint64

// At seenRecords, with about one container for every two, a filter is wrong one time in a hundred.
const seenWords, seenRecords = 3 << 20, 14_000_000

// FilterSearches fills a filter, if that is less work than the searches for the records that are waiting.
// It must come before Prepare.
func (p *Preparer) FilterSearches(ctx context.Context, storedRecords, waitingRecords int64) error {
	if storedRecords > min(waitingRecords, seenRecords) {
		return nil
	}
	seen := make(seenFilter, seenWords)
	p.history.ctx, p.history.seen, p.containers.seen = ctx, seen, seen
	var identity int64
	err := p.history.each(`SELECT identity FROM journal WHERE identity IS NOT NULL`, nil, []any{&identity}, func() error {
		seen.add(uint64(identity))
		return nil
	})
	if err != nil {
		return err
	}
	var container recall.Name
	return p.history.each(`SELECT cluster, name FROM containers`, nil, []any{&container.Cluster, &container.Name}, func() error {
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
