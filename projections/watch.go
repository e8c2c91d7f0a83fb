package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

const (
	watchInterval = 2 * time.Second
	// lookLimit keeps one stalled connection from blinding the watch.
	lookLimit = 10 * time.Second
)

// Append writes to the log, unless that is broken. It needs no Postgres.
func (p *Projector) Append(ctx context.Context, records []kafkalog.Record) ([]int64, error) {
	if broken := p.Health().Broken; broken != nil {
		return nil, broken
	}
	held := p.lastSeen().NextOffset
	offsets, err := p.Log.Append(ctx, records)
	if len(offsets) == 0 || offsets[0] >= held {
		return offsets, err
	}
	// The topic was recreated since the last look, and these records will never be projected.
	_ = p.checkLastSeen(ctx) // Health has the result.
	return nil, brokenLog("%s put a new record at offset %d, and the books hold it up to %d", p.Log.Name(), offsets[0], held)
}

// CheckLog finds out afresh whether the log is broken, and stops projection if it is.
func (p *Projector) CheckLog(ctx context.Context) error {
	if err := p.lookAtBooks(ctx); err != nil {
		return err
	}
	return p.checkLastSeen(ctx)
}

func (p *Projector) lookAtBooks(ctx context.Context) error {
	head, err := p.Store.head(ctx)
	if err == nil {
		p.update(func() { p.seen = head.checkpoint })
	}
	return err
}

func (p *Projector) lastSeen() tables.Checkpoint {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.seen
}

func (p *Projector) checkLastSeen(ctx context.Context) error {
	err := checkLog(ctx, p.Log, p.lastSeen())
	if err == nil || errors.Is(err, ErrBrokenLog) {
		p.update(func() { p.health.Broken = err })
		p.endSession(err)
	}
	return err
}

func (p *Projector) endSession(cause error) {
	p.update(func() {
		if cause != nil && p.interrupt != nil {
			p.interrupt(cause)
		}
	})
}

// watch checks the log, and that the books follow it. It runs on a standby too, since that takes writes.
//
// When the books stand still the session ends, as its connections may have stalled where no timeout sees it.
func (p *Projector) watch(ctx context.Context) {
	var offset int64
	for since := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		now, err := p.look(ctx)
		switch {
		case err != nil: // A session meets and reports the same failure.
			since = time.Now()
		case now.books != offset || now.books >= now.end:
			offset, since = now.books, time.Now()
			p.stalls.Store(0)
			p.update(func() { p.health.Stalled = nil })
		case time.Since(since) < 2*p.patience():
		case now.books >= now.stable:
			p.update(func() {
				p.health.Stalled = fmt.Errorf("a producer has left a transaction open at offset %d of %s; "+
					"nothing after it reaches the reports until it is committed or aborted", now.stable, p.Log.Name())
			})
		default:
			stalled := fmt.Errorf("the reports have stopped at offset %d, and the log ends at %d", now.books, now.end)
			since = time.Now()
			p.stalls.Add(1)
			p.update(func() { p.health.Stalled = stalled })
			p.endSession(stalled)
		}
	}
}

// patience is how long a leader may be silent. It doubles for as long as the books stand still,
// or instances would for ever cut off one another in a start or a batch that is only slow.
func (p *Projector) patience() time.Duration {
	const mostDoublings = 6
	return cmp.Or(p.TakeoverAfter, DefaultTakeoverAfter) << min(p.stalls.Load(), mostDoublings)
}

// positions are the offsets up to which the books hold the log, it can be read, and it is written.
type positions struct{ books, stable, end int64 }

func (p *Projector) look(ctx context.Context) (now positions, err error) {
	postgres, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	booksErr := p.lookAtBooks(postgres)
	now.books = p.lastSeen().NextOffset

	kafka, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	// Writes go on while Postgres is down, so the log is checked then too.
	if err := cmp.Or(p.checkLastSeen(kafka), booksErr); err != nil {
		return now, err
	}
	if now.end, err = p.Log.End(kafka); err != nil {
		return now, err
	}
	_, now.stable, err = p.Log.Bounds(kafka)
	return now, err
}
