package tables

// seenFilter is a Bloom filter of all that a replay has written, which spares it nearly every search for something new.
// Its size is fixed, so a longer log costs more searches, not more memory. A nil filter has seen everything.
type seenFilter []uint64

func newSeenFilter() seenFilter {
	const words = 3 << 20 // 24 MiB, wrong about one time in a hundred at 20 million keys
	return make(seenFilter, words)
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
