package tables

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/rollup"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// cellKey is the primary key of a rollup's row. In app_rollups the bucket is the application.
type cellKey struct {
	bucket, account int64
	level           rollup.Level
	book            ledger.Book
	resource        string
}

// cell holds holders, cpu, memory and other, and then each of them times time.
type cell [2 * lanes]wide

const (
	holdersLane = iota
	cpuLane
	memoryLane
	otherLane
	lanes
)

func (c *cell) post(lane int, posting *ledger.Posting, units int64) {
	c[lane].addProduct(posting.Sign, units, 1)
	c[lanes+lane].addProduct(posting.Sign, units, posting.Time)
}

// cells is what one batch adds to one rollup table.
type cells map[cellKey]*cell

func (cs cells) at(key cellKey) *cell {
	c := cs[key]
	if c == nil {
		c = new(cell)
		cs[key] = c
	}
	return c
}

func (cs cells) post(key cellKey, posting *ledger.Posting) {
	common := cs.at(key)
	common.post(holdersLane, posting, 1)
	for name, amount := range posting.Size.All() {
		units, _ := amount.Int64() // The ledger caps every size.
		switch name {
		case resources.CPU:
			common.post(cpuLane, posting, units)
		case resources.Memory:
			common.post(memoryLane, posting, units)
		default:
			key.resource = name
			cs.at(key).post(otherLane, posting, units)
		}
	}
}

// withLevels returns hourly cells together with their sums at each level up to top.
func (cs cells) withLevels(top rollup.Level) cells {
	all := maps.Clone(cs)
	for hour, sums := range cs {
		for key := hour; key.level < top; {
			if key.level++; key.level == rollup.AllTime {
				key.bucket = 0
			} else {
				key.bucket, _ = key.level.Bucket(hour.bucket)
			}
			coarser := all.at(key)
			for lane := range coarser {
				coarser[lane].add(sums[lane])
			}
		}
	}
	return all
}

// queueUpsert adds the cells to a table. Its key is the named columns of the cells' own.
func (cs cells) queueUpsert(statements *pgx.Batch, table, tableKey, cellKeyColumns string) {
	if len(cs) == 0 {
		return
	}
	// In the index's order, neighbouring rows are on the same pages.
	keys := slices.SortedFunc(maps.Keys(cs), func(a, b cellKey) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.account, b.account))
	})
	var levels, books []int16
	var buckets, accounts []int64
	var names []string
	var sums [len(cell{})]strings.Builder
	for i, key := range keys {
		levels, books, names = append(levels, int16(key.level)), append(books, int16(key.book)), append(names, key.resource)
		buckets, accounts = append(buckets, key.bucket), append(accounts, key.account)
		for lane, sum := range cs[key] {
			if i > 0 {
				sums[lane].WriteByte(',')
			}
			sums[lane].WriteString(sum.String())
		}
	}
	arguments := []any{levels, buckets, accounts, books, names}
	for lane := range sums {
		arguments = append(arguments, "{"+sums[lane].String()+"}")
	}
	const sumColumns = "holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms"
	statements.Queue(`
		INSERT INTO `+table+` AS t (`+tableKey+`, `+sumColumns+`)
		SELECT `+cellKeyColumns+`, `+sumColumns+`
		FROM unnest($1::smallint[], $2::bigint[], $3::integer[], $4::smallint[], $5::text[], $6::numeric[], $7::numeric[],
			$8::numeric[], $9::numeric[], $10::numeric[], $11::numeric[], $12::numeric[], $13::numeric[]
		) c (level, bucket, account, book, resource, `+sumColumns+`)
		ON CONFLICT (`+tableKey+`) DO UPDATE SET
			holders = t.holders + excluded.holders, holders_ms = t.holders_ms + excluded.holders_ms,
			cpu = t.cpu + excluded.cpu, cpu_ms = t.cpu_ms + excluded.cpu_ms,
			memory = t.memory + excluded.memory, memory_ms = t.memory_ms + excluded.memory_ms,
			other = t.other + excluded.other, other_ms = t.other_ms + excluded.other_ms`, arguments...)
}
