package tables

import (
	"cmp"
	"maps"
	"slices"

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

// cells is what some postings add to one rollup table.
type cells map[cellKey]*cell

// sums is what some postings add to the rollups.
type sums struct{ accounts, labels, apps cells }

func newSums() sums { return sums{cells{}, cells{}, cells{}} }

func (s sums) cells() int { return len(s.accounts) + len(s.labels) + len(s.apps) }

func (s sums) queueUpserts(statements *pgx.Batch) {
	const key = "level, bucket, account, book, resource"
	s.accounts.withLevels(rollup.Year).queueUpsert(statements, "account_rollups", key, key)
	s.labels.withLevels(rollup.AllTime).queueUpsert(statements, "label_rollups", key, key)
	s.apps.queueUpsert(statements, "app_rollups", "app, account, book, resource", "bucket, account, book, resource")
}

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
	for finer, level := cs, rollup.Day; level <= top; level++ {
		coarser := cells{}
		for key, sums := range finer {
			if key.level = level; level == rollup.AllTime {
				key.bucket = 0
			} else {
				key.bucket, _ = level.Bucket(key.bucket)
			}
			total := coarser.at(key)
			for lane := range total {
				total[lane].add(sums[lane])
			}
		}
		maps.Copy(all, coarser)
		finer = coarser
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
	// Statements of a modest size keep the buffers for their arguments small.
	const rowsPerStatement = 5000
	for some := range slices.Chunk(keys, rowsPerStatement) {
		statements.Queue(upsertSQL(table, tableKey, cellKeyColumns), cs.columns(some)...)
	}
}

// columns returns an array for each part of the keys and for each sum.
func (cs cells) columns(keys []cellKey) []any {
	levels, books, names := make([]int16, len(keys)), make([]int16, len(keys)), make([]string, len(keys))
	buckets, accounts := make([]int64, len(keys)), make([]int64, len(keys))
	var sums [len(cell{})][]byte
	for i, key := range keys {
		levels[i], buckets[i], accounts[i], books[i], names[i] = int16(key.level), key.bucket, key.account, int16(key.book), key.resource
		for lane, sum := range cs[key] {
			sums[lane] = sum.appendDecimal(append(sums[lane], ','))
		}
	}
	columns := []any{levels, buckets, accounts, books, names}
	for _, list := range sums {
		list[0] = '{'
		columns = append(columns, string(append(list, '}')))
	}
	return columns
}

func upsertSQL(table, tableKey, cellKeyColumns string) string {
	const sumColumns = "holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms"
	return `
		INSERT INTO ` + table + ` AS t (` + tableKey + `, ` + sumColumns + `)
		SELECT ` + cellKeyColumns + `, ` + sumColumns + `
		FROM unnest($1::smallint[], $2::bigint[], $3::integer[], $4::smallint[], $5::text[], $6::numeric[], $7::numeric[],
			$8::numeric[], $9::numeric[], $10::numeric[], $11::numeric[], $12::numeric[], $13::numeric[]
		) c (level, bucket, account, book, resource, ` + sumColumns + `)
		ON CONFLICT (` + tableKey + `) DO UPDATE SET
			holders = t.holders + excluded.holders, holders_ms = t.holders_ms + excluded.holders_ms,
			cpu = t.cpu + excluded.cpu, cpu_ms = t.cpu_ms + excluded.cpu_ms,
			memory = t.memory + excluded.memory, memory_ms = t.memory_ms + excluded.memory_ms,
			other = t.other + excluded.other, other_ms = t.other_ms + excluded.other_ms`
}
