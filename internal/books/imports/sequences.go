package imports

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Sequences is a set of numbers, as runs in rising order. Inputs overlap in long stretches, so there are few.
type Sequences []Run

// Run is the numbers from First to Last.
type Run struct{ First, Last int64 }

// Has reports whether a number is in the set.
func (s Sequences) Has(number int64) bool {
	at, _ := slices.BinarySearchFunc(s, number, func(r Run, number int64) int { return cmp.Compare(r.Last, number) })
	return at < len(s) && s[at].First <= number
}

// Append adds a number that is above all others.
func (s Sequences) Append(number int64) Sequences {
	if last := len(s) - 1; last >= 0 && s[last].Last+1 >= number {
		s[last].Last = max(s[last].Last, number)
		return s
	}
	return append(s, Run{number, number})
}

// with adds the runs of a text such as "3,7-9", which the event's definition has checked. Runs out of order are ignored.
func (s Sequences) with(text string) Sequences {
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.ParseInt(from, 10, 64)
		last, _ := strconv.ParseInt(cmp.Or(to, from), 10, 64)
		if first > 0 && first <= last && (len(s) == 0 || first > s[len(s)-1].Last) {
			s = append(s, Run{first, last})
		}
	}
	return s
}

// runsInText keeps a text within the size of an event.
const runsInText = 1000

// Texts gives the set as texts such as "3,7-9".
func (s Sequences) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for chunk := range slices.Chunk(s, runsInText) {
			parts := make([]string, len(chunk))
			for i, run := range chunk {
				if parts[i] = strconv.FormatInt(run.First, 10); run.Last > run.First {
					parts[i] += "-" + strconv.FormatInt(run.Last, 10)
				}
			}
			if !yield(strings.Join(parts, ",")) {
				return
			}
		}
	}
}

// Bits is a set of small numbers that come in any order.
type Bits struct {
	words []uint64
	Count int64
}

// Has reports whether a number is in the set.
func (b *Bits) Has(number int64) bool {
	return number/64 < int64(len(b.words)) && b.words[number/64]&(1<<(number%64)) != 0
}

// Add puts a number in the set.
func (b *Bits) Add(number int64) {
	if b.Has(number) {
		return
	}
	if missing := number/64 + 1 - int64(len(b.words)); missing > 0 {
		b.words = append(b.words, make([]uint64, missing)...)
	}
	b.words[number/64] |= 1 << (number % 64)
	b.Count++
}

// Sequences returns the set as runs.
func (b *Bits) Sequences() (runs Sequences) {
	for at, word := range b.words {
		for number := int64(at) * 64; word != 0; number, word = number+1, word>>1 {
			if word&1 != 0 {
				runs = runs.Append(number)
			}
		}
	}
	return runs
}
