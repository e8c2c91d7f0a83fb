package tables

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// totals is what some postings change in rows that may already be there. The more postings, the more of those changes
// fall on the same rows, or cancel.
type totals struct {
	sums  sums
	nodes nodeChanges
}

func newTotals() *totals { return &totals{newSums(), nodeChanges{}} }

func (t *totals) queueUpdates(u *updates) {
	t.sums.queueUpserts(u)
	t.nodes.queueUpdates(u)
}

// CarryTotals is for a replay, whose tables nobody else reads. From now on batches leave out their totals, until WriteCarried.
// They can then be small, and need little memory.
func (p *Preparer) CarryTotals() { p.store.carried = newTotals() }

// takeOverflow removes and returns the sums once they take much memory. The rules never read those back.
func (t *totals) takeOverflow() *totals {
	const mostCells = 64_000
	overflow := newTotals()
	if t.sums.cells() > mostCells {
		overflow.sums, t.sums = t.sums, overflow.sums
	}
	return overflow
}

// WriteCarried brings the totals up to the checkpoint. Every batch must have been committed.
func (p *Preparer) WriteCarried(ctx context.Context, conn *pgx.Conn) error {
	var u updates
	p.store.carried.sums.close(&p.frontier)
	p.store.carried.queueUpdates(&u)
	p.CarryTotals()
	return u.write(ctx, conn.PgConn())
}
