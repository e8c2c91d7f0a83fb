package query

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// group is the sums of the postings that share the values of some keys.
type group struct {
	values   []string
	segments map[int]*segmentSums
}

// segmentSums holds the postings' amounts, and their amounts times their times.
type segmentSums struct{ change, weighted books }

// state is what was held just before the first boundary.
func (g *group) state() *books {
	if first := g.segments[0]; first != nil {
		return &first.change
	}
	return new(books)
}

// eachUsage calls visit with the usage between each two boundaries, apart from some in which there was none.
// It uses up the group's state.
func (g *group) eachUsage(boundaries []int64, visit func(step int, used *books) error) error {
	balance := g.state()
	segments := slices.Sorted(maps.Keys(g.segments))
	for segment := 1; segment < len(boundaries); segment++ {
		if !balance.any(quantity.hasResources) {
			next, _ := slices.BinarySearch(segments, segment)
			if next == len(segments) {
				break
			}
			segment = segments[next]
		}
		var used books
		used.add(balance, boundaries[segment]-boundaries[segment-1])
		if sums := g.segments[segment]; sums != nil {
			used.add(&sums.change, boundaries[segment])
			used.add(&sums.weighted, -1)
			if segment+1 < len(boundaries) {
				balance.add(&sums.change, 1)
			}
		}
		if err := visit(segment-1, &used); err != nil {
			return err
		}
	}
	return nil
}

// groupSet gathers the rows of the query in sums.
type groupSet struct {
	keys     int
	byKey    map[string]*group
	segments int
	amount   big.Int
}

// add takes a row as text: the keys; the segment, sign, whether it is borrowed, book and resource; and the sums.
func (set *groupSet) add(row [][]byte) error {
	g, row := set.group(row[:set.keys]), row[set.keys:]
	segment, sign, borrowed, book := int(integer(row[0])), integer(row[1]), integer(row[2]) != 0, ledger.Book(integer(row[3]))
	names := [...]string{holders, resources.CPU, resources.Memory, string(row[4])}
	for i, text := range row[5:] {
		if text == nil || string(text) == "0" {
			continue
		}
		if !parseInteger(&set.amount, text) || book < pendingBook || book > inactiveBook {
			return fmt.Errorf("the books hold %s in book %d, which no record can have put there; run `allocledger verify`", text, book)
		}
		weighted, name := i >= len(names), names[i%len(names)]
		set.sum(g, segment, weighted)[book].addAmount(name, &set.amount, sign)
		if borrowed {
			set.sum(g, segment+1, weighted)[book].addAmount(name, &set.amount, -sign)
		}
	}
	if set.segments > 2*maxRows {
		return errTooManyRows
	}
	return nil
}

func (set *groupSet) group(values [][]byte) *group {
	key := bytes.Join(values, []byte{0})
	g := set.byKey[string(key)]
	if g == nil {
		g = &group{segments: map[int]*segmentSums{}}
		for _, value := range values {
			g.values = append(g.values, string(value))
		}
		set.byKey[string(key)] = g
	}
	return g
}

func (set *groupSet) sum(g *group, segment int, weighted bool) *books {
	sums := g.segments[segment]
	if sums == nil {
		sums = new(segmentSums)
		g.segments[segment] = sums
		set.segments++
	}
	if weighted {
		return &sums.weighted
	}
	return &sums.change
}

func (set *groupSet) sorted() []*group {
	return slices.SortedFunc(maps.Values(set.byKey), func(a, b *group) int { return slices.Compare(a.values, b.values) })
}

// integer reads a column that Postgres holds as one.
func integer(text []byte) int64 {
	value, _ := strconv.ParseInt(string(text), 10, 64)
	return value
}

// parseInteger reads sums of the usual size as two words, rather than digit by digit as big.Int does.
func parseInteger(into *big.Int, text []byte) bool {
	const chunkDigits, chunk = 19, 1e19
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if len(digits) > 2*chunkDigits {
		_, ok := into.SetString(string(text), 10)
		return ok
	}
	split := max(len(digits)-chunkDigits, 0)
	upper, upperErr := strconv.ParseUint("0"+string(digits[:split]), 10, 64)
	lower, lowerErr := strconv.ParseUint(string(digits[split:]), 10, 64)
	high, low := bits.Mul64(upper, chunk)
	low, carry := bits.Add64(low, lower, 0)
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], high+carry)
	binary.BigEndian.PutUint64(whole[8:], low)
	if into.SetBytes(whole[:]); negative {
		into.Neg(into)
	}
	return upperErr == nil && lowerErr == nil
}
