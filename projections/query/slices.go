package query

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/jackc/pgx/v5/pgtype"
)

// change is a posting in 64 bits, which sort by time: its milliseconds into a slice, its size's id, and its sign.
type change uint64

const packedChange = `((p.time - %s) << 32) + 2 * p.size::bigint + (p.sign > 0)::int`

// An array in Postgres's binary form has a header, and a length before each element.
const arrayHeader, elementBytes = 20, 12

func (c change) offset() int64 { return int64(c >> 32) }
func (c change) size() int64   { return int64(uint32(c) >> 1) }
func (c change) comes() bool   { return c&1 == 1 }

// inOrder sorts changes by time, eleven bits at a go. Sorting by comparison would take a quarter of a sweep.
func inOrder(changes []change) []change {
	const digitBits = 11
	if len(changes) < 1<<digitBits {
		slices.Sort(changes)
		return changes
	}
	spare := make([]change, len(changes))
	for shift := 32; shift < 64; shift += digitBits {
		var starts [1<<digitBits + 1]int
		for _, c := range changes {
			starts[c>>shift%(1<<digitBits)+1]++
		}
		for digit := 1; digit < len(starts); digit++ {
			starts[digit] += starts[digit-1]
		}
		for _, c := range changes {
			next := &starts[c>>shift%(1<<digitBits)]
			spare[*next] = c
			*next++
		}
		changes, spare = spare, changes
	}
	return changes
}

// timeSlice holds the postings of a stretch of time, by group and in no order.
type timeSlice struct {
	start    int64
	groups   []groupChanges
	newSizes map[int64]Quantity // those that no earlier slice had
	postings int64
}

type groupChanges struct {
	values  []string
	changes []change
}

// A slice's length is adapted to give about so many postings.
const (
	slicePostings = 200_000
	longestSlice  = 1<<31 - 1
)

func (v *View) eachSlice(book ledger.Book, keys []string, from, to int64, visit func(*timeSlice) error) error {
	seen := map[int64]bool{}
	for length := time.Hour.Milliseconds(); from < to; {
		slice, err := v.readSlice(book, keys, from, min(from+length, to), seen)
		if err == nil {
			err = visit(slice)
		}
		if err != nil {
			return err
		}
		from += length
		length = min(max(length*slicePostings/max(slice.postings, 1), time.Minute.Milliseconds()), 8*length, longestSlice)
	}
	return nil
}

func (v *View) readSlice(book ledger.Book, keys []string, from, to int64, seen map[int64]bool) (*timeSlice, error) {
	s, slice, values := v.statement(), &timeSlice{start: from}, make([]string, len(keys))
	var selected selection
	joins := s.selectKeys(&selected, keys, values, "t", "t."+report.EndReason)
	var packed pgtype.DriverBytes
	selected.add("t.changes", &packed)
	kept, groupBy := "p.account", "1"
	for i, key := range slices.DeleteFunc(slices.Clone(keys), isAccountKey) {
		if groupBy += fmt.Sprint(", ", i+2); key == report.EndReason {
			kept += ", " + s.endReason("p.container") + " AS " + key
		} else {
			kept += ", p." + key
		}
	}
	where := append(s.matchingPosting(), isBetween("p", from, to-1), "p.book = "+number(book))
	where.addIf(v.asOf < v.Head.Sequence, v.recorded("p.sequence"))
	var newSizes []int64
	err := s.each(`SELECT `+selected.String()+` FROM (
			SELECT `+kept+`, array_send(array_agg(`+fmt.Sprintf(packedChange, number(from))+`)) AS changes FROM postings p WHERE `+where.String()+` GROUP BY `+groupBy+`
		) t JOIN accounts a ON a.id = t.account `+joins, selected.targets, func() error {
		changes := make([]change, (len(packed)-arrayHeader)/elementBytes)
		for i := range changes {
			if changes[i] = change(binary.BigEndian.Uint64(packed[arrayHeader+elementBytes*i+4:])); !seen[changes[i].size()] {
				seen[changes[i].size()], newSizes = true, append(newSizes, changes[i].size())
			}
		}
		slice.groups, slice.postings = append(slice.groups, groupChanges{slices.Clone(values), changes}), slice.postings+int64(len(changes))
		return nil
	})
	if err != nil || len(newSizes) == 0 {
		return slice, err
	}
	slice.newSizes, err = s.sizesOf(newSizes)
	return slice, err
}
