package tables

// finder stands in for the indexes records_by_identity, containers_by_name and records_by_container while a replay fills
// the tables. Their entries arrive in random order, so keeping them up costs several times as much as building them afterwards.
//
// It is a hash table whose slots hold a sequence and seven bits of its key's hash. So a search gives a few wrong sequences
// beside the right ones, and the caller checks each against its row. Adding to a nil finder does nothing.
type finder struct {
	slots   []uint32
	crowded map[uint64][]int64 // what found no free slot nearby
}

const (
	sequenceBits = 25
	mostProbes   = 128
	// MostFindable is how many records a finder can take, at 10 bytes each.
	MostFindable = 16_000_000
)

// FindInMemory gives the Preparer a finder with room for so many records. The tables must be empty.
func (p *Preparer) FindInMemory(records int64) {
	// A record has two keys at most, which fill four slots in five.
	p.store.finder = &finder{make([]uint32, records*5/2+mostProbes), map[uint64][]int64{}}
}

// FindByIndex drops the finder. The indexes that it stood in for must be built before the next Prepare.
func (p *Preparer) FindByIndex() { p.store.finder = nil }

func (f *finder) place(hash uint64) (nearby []uint32, mark uint32) {
	first := (hash >> 32) * uint64(len(f.slots)-mostProbes) >> 32
	return f.slots[first : first+mostProbes], uint32(hash) << sequenceBits
}

func (f *finder) add(hash uint64, sequence int64) {
	if f == nil {
		return
	}
	nearby, mark := f.place(hash)
	for i, slot := range nearby {
		if slot == 0 {
			nearby[i] = mark | uint32(sequence)
			return
		}
	}
	f.crowded[hash] = append(f.crowded[hash], sequence)
}

// appendFound appends at least the sequences that were added under a hash.
func (f *finder) appendFound(sequences []int64, hash uint64) []int64 {
	nearby, mark := f.place(hash)
	for _, slot := range nearby {
		if slot == 0 {
			return sequences
		} else if sequence := slot ^ mark; sequence < 1<<sequenceBits {
			sequences = append(sequences, int64(sequence))
		}
	}
	return append(sequences, f.crowded[hash]...)
}
