package projections

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// The default and the least of Projector.TakeoverAfter.
const (
	DefaultTakeoverAfter  = 30 * time.Second
	ShortestTakeoverAfter = 2 * idleInterval
)

const (
	standbyInterval   = 250 * time.Millisecond
	longestRetryPause = 2 * time.Second
)

// Projector keeps the books in step with the log. Of the projectors on one database, one leads and the rest stand by.
type Projector struct {
	Store  *Store
	Log    *kafkalog.Topic
	Logger *slog.Logger
	// BatchRecords is the most records in one transaction, and TakeoverAfter how long a leader may be silent.
	// Zero means the default.
	BatchRecords  int
	TakeoverAfter time.Duration
	// Lead, if set, runs for as long as this projector leads, and returns when its context ends.
	Lead func(context.Context)
	// Committed, if set, is called after each batch, and must not block.
	Committed func(Commit)

	stalls atomic.Int64 // how often the watch has ended a session since the books last moved

	adopting sync.Mutex
	adopted  events.Rules // by this projector, though the books may not show it yet

	mutex     sync.Mutex
	health    Health
	seen      tables.Checkpoint       // the books' last, for when Postgres is down
	interrupt context.CancelCauseFunc // ends the current session
}

// Commit describes a batch that is in the books.
type Commit = tables.Counts

// Health is how a projector is doing.
type Health struct {
	Leading bool
	Broken  error // an ErrBrokenLog, for as long as it holds
	Failure error // why this projector's last session ended, until it works or stands by again
	Stalled error // why the books have long stood still though records wait, whichever projector leads
}

// Health may be called at any time.
func (p *Projector) Health() Health {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.health
}

func (p *Projector) update(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}

// Run returns when the context ends. After any failure it drops all that it remembers and starts again from the database.
func (p *Projector) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { p.watch(ctx) })
	watching.Go(func() { p.replayMisjudged(ctx) })
	pauses := &backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, Multiplier: 2, MaxInterval: longestRetryPause}
	var logged string
	worked := time.Now()
	_ = repeat(ctx, pauses, func() (bool, error) { // Only the context ends it.
		began := time.Now()
		session, interrupt := context.WithCancelCause(ctx)
		p.update(func() { p.interrupt = interrupt })
		interrupt(p.session(session))
		err := context.Cause(session)
		if time.Since(began) > longestRetryPause {
			pauses.Reset()
			worked, logged = time.Now(), ""
		}
		// After a rebuild, the old tables are retired and then dropped.
		if ctx.Err() != nil || errors.Is(err, tables.ErrSuperseded) || (hasCode(err, undefinedTable) && time.Since(worked) < longestRetryPause) {
			err = nil
		}
		p.update(func() { p.health.Leading, p.health.Failure = false, err })
		if err != nil && err.Error() != logged {
			logged = err.Error()
			p.Logger.ErrorContext(ctx, "projection stopped, and will be tried again", "error", err)
		}
		return false, nil
	})
}

// session stands by, and then leads until something fails.
func (p *Projector) session(ctx context.Context) error {
	conn, err := p.Store.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(ctx, conn)
	if err := p.takeLead(ctx, conn); err != nil {
		return err
	}
	current, err := generationInUse(ctx, conn)
	if err != nil {
		return err
	}
	line, err := p.Store.newPipeline(ctx, conn, current, fromTopic(p.Log), p.BatchRecords)
	if err != nil {
		return err
	}
	defer line.close(ctx)
	// The watch takes books that stand still for a stall.
	line.batchTime = min(line.batchTime, p.patience()/4)
	if err := p.CheckLog(ctx); err != nil {
		return err
	}
	end, err := p.Log.End(ctx)
	if err == nil {
		err = line.preparer.FilterSearches(ctx, line.checkpoint.Sequence, end-line.checkpoint.NextOffset)
	}
	if err != nil {
		return err
	}
	p.update(func() { p.health.Leading = true })
	// Connecting proves little: on a full disk, it is the commit that fails.
	var leading sync.WaitGroup
	line.committed = func(b *tables.Batch) {
		if b.NeedsLimits {
			leading.Go(func() { _ = p.Adopt(ctx, events.HolderLimits, "allocledger") }) // The next such batch tries again.
		}
		p.update(func() { p.seen, p.health.Failure, p.health.Stalled = line.checkpoint, nil, nil })
		if p.Committed != nil {
			p.Committed(b.Counts)
		}
	}
	line.idle = func(ctx context.Context) error {
		p.update(func() { p.health.Failure = nil })
		if now, err := generationInUse(ctx, conn); err != nil || now == current {
			return err
		}
		return tables.ErrSuperseded
	}

	defer leading.Wait()
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	if p.Lead != nil {
		leading.Go(func() { p.Lead(ctx) })
	}
	return line.advance(ctx, endless)
}

// takeLead takes the projector's lock. A leader shows that it lives by using its connection. One that is silent
// for too long is cut off, since a client that stalls in COPY outlives every timeout that Postgres has.
func (p *Projector) takeLead(ctx context.Context, conn *pgx.Conn) error {
	return repeat(ctx, backoff.NewConstantBackOff(standbyInterval), func() (held bool, err error) {
		if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(`+projectorLock.keys()+`)`).Scan(&held); held || err != nil {
			return held, err
		}
		ended, err := conn.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
			WHERE l.locktype = 'advisory' AND l.granted AND (l.classid, l.objid) = (`+projectorLock.keys()+`) AND l.objsubid = 2
				AND a.datname = current_database() AND a.wait_event_type = 'Client' AND a.state_change < now() - $1::interval`,
			p.patience())
		if err != nil {
			return false, err
		}
		p.update(func() { p.health.Failure = nil })
		if ended.RowsAffected() > 0 {
			p.Logger.WarnContext(ctx, "the leading projector is silent; taking over")
		}
		return false, nil
	})
}
