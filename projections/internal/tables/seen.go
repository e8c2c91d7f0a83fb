package tables

import (
	"context"

	"github.com/allocledger/allocledger/internal/books/recall"
)

// seenFilter is a Bloom filter that spares nearly every search for a key that is new. It holds all identities and containers,
// and the keys of the dictionaries that were empty when it was made.
// Its size is fixed, so a longer log costs more searches, not more memory. A nil filter has seen everything.
type seenFilter []uint64

const (
	seenWords = 3 << 20 // 24 MiB, wrong about one time in a hundred at 20 million keys
	// mostToRead is how many records may be read to fill it. The projector is silent for those few seconds, which must not let another take over.
	mostToRead = 4_000_000
)

// FilterSearches fills a seenFilter from the stored records, if that is less work than a search for each record that is waiting.
// It must come before the first Prepare.
func (p *Preparer) FilterSearches(ctx context.Context, storedRecords, waitingRecords int64) error {
	if storedRecords > min(waitingRecords, mostToRead) {
		return nil
	}
	seen := make(seenFilter, seenWords)
	p.store.seen = seen
	for _, dictionary := range p.dictionaries {
		dictionary.filterSearches(seen)
	}
	var identity int32
	var container recall.Name
	return each(ctx, p.conn, `SELECT coalesce(identity, 0), coalesce(container_name, ''),
			CASE WHEN container_name IS NULL THEN '' ELSE (SELECT cluster FROM origins WHERE id = origin) END FROM records`,
		nil, []any{&identity, &container.Name, &container.Cluster}, func() error {
			if seen.add(spread(identity)); container.Name != "" {
				seen.add(keyOf(container)[0])
			}
			return nil
		})
}

// spread makes 64 well-mixed bits of an identity's hash.
func spread(identity int32) uint64 {
	const odd = 0x9e3779b97f4a7c15
	mixed := uint64(uint32(identity)) * odd
	mixed = (mixed ^ mixed>>32) * odd
	return mixed ^ mixed>>32
}

// add reports whether a well-mixed hash may have been added before.
func (f seenFilter) add(hash uint64) (maybeSeen bool) {
	if f == nil {
		return true
	}
	word := &f[(hash>>32)*uint64(len(f))>>32]
	bits := uint64(1)<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
	maybeSeen = *word&bits == bits
	*word |= bits
	return maybeSeen
}
