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

const packedChange = `int8send(((p.time - %s) << 32) + 2 * p.size::bigint + (p.sign > 0)::int)`

func (c change) offset() int64 { return int64(c >> 32) }
func (c change) size() int32   { return int32(uint32(c) >> 1) }
func (c change) comes() bool   { return c&1 == 1 }

// timeSlice holds the postings of a stretch of time, by group and in no order.
type timeSlice struct {
	start    int64
	groups   []groupChanges
	newSizes map[int32]Quantity // those that no earlier slice had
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
	seen := map[int32]bool{}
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

func (v *View) readSlice(book ledger.Book, keys []string, from, to int64, seen map[int32]bool) (*timeSlice, error) {
	s, slice, values := v.statement(), &timeSlice{start: from, newSizes: map[int32]Quantity{}}, make([]string, len(keys))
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
	where := append(s.matchingPosting(), "p.span_class = ANY (span_classes())", "p.book = "+number(book), v.recorded("p.sequence"),
		"minute_of(p.time) BETWEEN minute_of("+number(from)+") AND minute_of("+number(to-1)+")", "p.time >= "+number(from), "p.time < "+number(to))
	var newSizes []int64
	err := s.each(`SELECT `+selected.String()+` FROM (
			SELECT `+kept+`, string_agg(`+fmt.Sprintf(packedChange, number(from))+`, '') AS changes FROM postings p WHERE `+where.String()+` GROUP BY `+groupBy+`
		) t JOIN accounts a ON a.id = t.account `+joins, selected.targets, func() error {
		changes := make([]change, len(packed)/8)
		for i := range changes {
			if changes[i] = change(binary.BigEndian.Uint64(packed[8*i:])); !seen[changes[i].size()] {
				seen[changes[i].size()], newSizes = true, append(newSizes, int64(changes[i].size()))
			}
		}
		slice.groups, slice.postings = append(slice.groups, groupChanges{slices.Clone(values), changes}), slice.postings+int64(len(changes))
		return nil
	})
	if err != nil || len(newSizes) == 0 {
		return slice, err
	}
	var id int32
	var stored size
	return slice, s.each(`SELECT id, `+sizeColumns+` FROM sizes z WHERE id = ANY (`+numbers(newSizes)+`)`,
		[]any{&id, &stored.cpu, &stored.memory, &stored.others}, func() (err error) {
			slice.newSizes[id], err = stored.quantity()
			return err
		})
}
