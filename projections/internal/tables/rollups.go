package tables

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/rollup"
	"github.com/allocledger/allocledger/resources"
	"github.com/jackc/pgx/v5"
)

// cellKey is the primary key of a rollup's row. In app_rollups the bucket is the application.
type cellKey struct {
	bucket   int64
	account  int32
	level    rollup.Level
	book     ledger.Book
	resource int32 // a place among the sums' resources; as a number it makes the key quick to hash
}

// mainResource names the row that also has the holders, cpu and memory.
const mainResource = resources.GPU

const (
	holdersLane = iota
	cpuLane
	memoryLane
	otherLane
	lanes
)

// cell is what some postings add to one row of a rollup.
type cell struct {
	cellKey
	resourceName      string
	coarser           *coarserAccounts
	amounts, weighted [lanes]wide
}

func (c *cell) post(lane int, posting *postingEntries, units int64) {
	c.amounts[lane].addProduct(posting.Sign, units, 1)
	c.weighted[lane].addProduct(posting.Sign, units, posting.Time)
}

type cells map[cellKey]*cell

func (cs cells) at(key cellKey, resource string, coarser *coarserAccounts) *cell {
	c := cs[key]
	if c == nil {
		c = &cell{cellKey: key, resourceName: resource, coarser: coarser}
		cs[key] = c
	}
	return c
}

// postTo takes the cell of the main resource.
func (s *sums) postTo(cs cells, main *cell, posting *postingEntries) {
	main.post(holdersLane, posting, 1)
	for name, amount := range posting.Size.All() {
		units, _ := amount.Int64() // The ledger caps every size.
		switch name {
		case resources.CPU:
			main.post(cpuLane, posting, units)
		case resources.Memory:
			main.post(memoryLane, posting, units)
		case mainResource:
			main.post(otherLane, posting, units)
		default:
			if s.resources[name] == 0 {
				s.resources[name] = int32(len(s.resources) + 1)
			}
			key := main.cellKey
			key.resource = s.resources[name]
			cs.at(key, name, main.coarser).post(otherLane, posting, units)
		}
	}
}

// merged sums the cells that have the same key after a change to it.
func (cs cells) merged(change func(*cell) cellKey) cells {
	totals := cells{}
	for _, part := range cs {
		total := totals.at(change(part), part.resourceName, part.coarser)
		for lane := range lanes {
			total.amounts[lane].add(part.amounts[lane])
			total.weighted[lane].add(part.weighted[lane])
		}
	}
	return totals
}

// sorted gives the order of the indexes, in which neighbouring rows are on the same pages.
func (cs cells) sorted() []*cell {
	list := slices.AppendSeq(make([]*cell, 0, len(cs)), maps.Values(cs))
	slices.SortFunc(list, func(a, b *cell) int {
		return cmp.Compare(cmp.Or(a.bucket-b.bucket, int64(a.account-b.account), int64(a.book-b.book)), 0)
	})
	return list
}

// withLevels sums hourly cells at each of a table's levels, up to top. Their accounts are first made the table's.
func (cs cells) withLevels(table rollup.Table, top rollup.Level, account func(*cell) int32) (all []*cell) {
	for level := rollup.Hours; level <= top; level++ {
		cs = cs.merged(func(c *cell) cellKey {
			key := c.cellKey
			if key.level, key.bucket, key.account = level, 0, account(c); level != rollup.AllTime {
				key.bucket, _ = table.Bucket(level, c.bucket)
			}
			return key
		})
		all = append(all, cs.sorted()...)
	}
	return all
}

// sums is what some postings add to the rollups: by account and hour, and by application.
type sums struct {
	hours, apps cells
	resources   map[string]int32 // from 1, since the main one has place 0
	before      frontier         // of all earlier postings
}

// frontier is the latest hour and the highest application that have postings. A row beyond it is new, and so can be copied,
// which takes a third of the time that an upsert does.
type frontier struct{ hour, app int64 }

func (f *frontier) load(ctx context.Context, conn *pgx.Conn) error {
	return conn.QueryRow(ctx, `SELECT coalesce((SELECT max(bucket) FROM label_rollups WHERE level = $1), -1), coalesce((SELECT max(app) FROM app_rollups), 0)`,
		int16(rollup.Hours)).Scan(&f.hour, &f.app)
}

// close moves the frontier past these sums, which take no more postings.
func (s *sums) close(f *frontier) {
	s.before = *f
	for key := range s.hours {
		f.hour = max(f.hour, key.bucket)
	}
	for key := range s.apps {
		f.app = max(f.app, key.bucket)
	}
}

func newSums() sums { return sums{hours: cells{}, apps: cells{}, resources: map[string]int32{}} }

func (s *sums) cells() int { return len(s.hours) + len(s.apps) }

func (s *sums) post(postings []postingEntries) {
	hours, apps := make([]*cell, len(postings)), make([]*cell, len(postings))
	for i := range postings {
		p := &postings[i]
		hour, _ := rollup.ByUser.Bucket(rollup.Hours, p.Time)
		hours[i] = s.hours.at(cellKey{bucket: hour, account: p.account.id, book: p.Book}, mainResource, p.account.coarser)
	}
	for i := range postings {
		if p := &postings[i]; p.app.id != 0 {
			apps[i] = s.apps.at(cellKey{bucket: int64(p.app.id), account: p.account.id, book: p.Book}, mainResource, nil)
		}
	}
	for i := range postings {
		if s.postTo(s.hours, hours[i], &postings[i]); apps[i] != nil {
			s.postTo(s.apps, apps[i], &postings[i])
		}
	}
}

func (s *sums) queueUpserts(u *updates) {
	inTime := func(table rollup.Table, top rollup.Level, account func(*cell) int32) {
		earlier := copyNew(u, table.Name, "level, bucket", s.hours.withLevels(table, top, account), s.before.hour,
			func(row *encoder, c *cell) { row.smallint(int16(c.level)).bigint(c.bucket) })
		queueUpsert(u, table.Name, "level, bucket", "level, bucket", earlier)
	}
	inTime(rollup.ByAccount, rollup.Year, func(c *cell) int32 { return c.account })
	inTime(rollup.ByUser, rollup.Year, func(c *cell) int32 { return c.coarser.user.id })
	inTime(rollup.ByLabel, rollup.AllTime, func(c *cell) int32 { return c.coarser.label.id })
	earlier := copyNew(u, "app_rollups", "app", s.apps.sorted(), s.before.app, func(row *encoder, c *cell) { row.integer(int32(c.bucket)) })
	queueUpsert(u, "app_rollups", "app", "bucket", earlier)
}

const (
	cellKeyColumns = "account, book, resource"
	sumColumns     = "holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms"
)

// copyNew copies the cells whose buckets are beyond a frontier, and returns the rest.
func copyNew(u *updates, table, firstColumns string, list []*cell, frontier int64, writeFirst func(*encoder, *cell)) []*cell {
	rows := newCopyRows(table, firstColumns+", "+cellKeyColumns+", "+sumColumns)
	u.copies = append(u.copies, rows)
	return slices.DeleteFunc(list, func(c *cell) bool {
		if c.bucket > frontier {
			writeFirst(rows.row(), c)
			for _, column := range cellColumns[2:] {
				column.write(&rows.encoder, c)
			}
		}
		return c.bucket > frontier
	})
}

var cellColumns = func() []column[*cell] {
	columns := []column[*cell]{
		smallints(func(c *cell) int16 { return int16(c.level) }), bigints(func(c *cell) int64 { return c.bucket }),
		integers(func(c *cell) int32 { return c.account }), smallints(func(c *cell) int16 { return int16(c.book) }),
		texts(func(c *cell) string { return c.resourceName }), bigints(func(c *cell) int64 { return int64(c.amounts[holdersLane][0]) }),
	}
	for lane := cpuLane; lane < lanes; lane++ {
		columns = append(columns, numerics(func(c *cell) wide { return c.amounts[lane] }))
	}
	for lane := range lanes {
		columns = append(columns, numerics(func(c *cell) wide { return c.weighted[lane] }))
	}
	return columns
}()

// queueUpsert adds cells to a table, whose key begins with some of its columns, taken from some of the cells' own.
func queueUpsert(u *updates, table, tableColumns, ownColumns string, list []*cell) {
	const key = cellKeyColumns
	// The cells of a modest statement stay in the processor's cache while its columns are written.
	const rowsPerStatement = 2000
	for some := range slices.Chunk(list, rowsPerStatement) {
		queue(u, `INSERT INTO `+table+` AS t (`+tableColumns+`, `+key+`, `+sumColumns+`)
			SELECT `+ownColumns+`, `+key+`, `+sumColumns+` FROM (
				SELECT unnest($1::smallint[]), unnest($2::bigint[]), unnest($3::integer[]), unnest($4::smallint[]), unnest($5::text[]),
					unnest($6::bigint[]), unnest($7::numeric[]), unnest($8::numeric[]), unnest($9::numeric[]),
					unnest($10::numeric[]), unnest($11::numeric[]), unnest($12::numeric[]), unnest($13::numeric[])
			) c (level, bucket, `+key+`, `+sumColumns+`)
			ON CONFLICT (`+tableColumns+`, `+key+`) DO UPDATE SET
				holders = t.holders + excluded.holders, holders_ms = t.holders_ms + excluded.holders_ms,
				cpu = t.cpu + excluded.cpu, cpu_ms = t.cpu_ms + excluded.cpu_ms,
				memory = t.memory + excluded.memory, memory_ms = t.memory_ms + excluded.memory_ms,
				other = t.other + excluded.other, other_ms = t.other_ms + excluded.other_ms`, some, cellColumns...)
	}
}
