package collect

import (
	"context"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
)

const (
	day = 24 * time.Hour

	// A record can reach an archive late, as when Slurm's database daemon has been away. So each poll overlaps the last a
	// little, and now and then one looks back far.
	pollOverlap   = 5 * time.Minute
	lookBackEvery = time.Hour
	lookBack      = day
)

// lookBacks says when the last long look back was, and how far the coverage went before it.
type lookBacks struct{ at, before time.Time }

// windowStart returns the time from which a poll must read the archive, and what to remember if it succeeds.
func (c *Collector) windowStart(now time.Time) (time.Time, lookBacks) {
	lastPoll, since := c.coverage.lastPoll, c.config.RunsSince
	switch first := c.lookedBack.at.IsZero(); {
	case first && !since.IsZero() && (lastPoll.IsZero() || since.Before(lastPoll)):
		return since, lookBacks{now, now}
	case first && lastPoll.IsZero():
		return now.Add(-lookBack), lookBacks{now, now}
	case first:
		return sources.Earliest(lastPoll, now).Add(-lookBack), lookBacks{now, lastPoll}
	case now.Sub(c.lookedBack.at) >= lookBackEvery:
		// What was delayed by an outage may have arrived only after the look that followed it.
		return c.lookedBack.before.Add(-lookBack), lookBacks{now, lastPoll}
	}
	return sources.Earliest(lastPoll, now).Add(-pollOverlap), c.lookedBack
}

// addRuns gives a snapshot the runs of its last days. Earlier ones it records first, a day at a time, in flat memory.
func (c *Collector) addRuns(ctx context.Context, snapshot *sources.Snapshot, from time.Time, round *Round) (err error) {
	if !c.coverage.stored {
		// Otherwise, after a kill, events that were sent would pass for the end of what has been read.
		if err := c.coverNow(ctx, from, from); err != nil {
			return err
		}
	}
	for ; snapshot.Time.Sub(from) > 2*day; from = from.Add(day) {
		past := &sources.Snapshot{Time: snapshot.Time}
		if past.Runs, err = c.readRuns(ctx, from, from.Add(day), nil); err != nil {
			return err
		}
		if _, err := c.reconcile(ctx, past, round); err != nil {
			return err
		}
		if len(past.Runs.List) > 0 {
			c.config.Logger.Info("catching up", "day", from.UTC().Format(time.DateOnly), "runs", len(past.Runs.List))
		}
		if err := c.coverNow(ctx, from, from.Add(day)); err != nil {
			return err
		}
	}
	// The window's end is left out, and the archive's clock may be ahead.
	snapshot.Runs, err = c.readRuns(ctx, from, snapshot.Time.Add(time.Minute), nil)
	return err
}

// coverNow tells the ledger of a stretch at once, unless the coverage is already past it.
func (c *Collector) coverNow(ctx context.Context, from, to time.Time) error {
	if !c.lookedBack.at.IsZero() && !to.After(c.coverage.lastPoll) {
		return nil
	}
	if err := c.cover(ctx, from, to); err != nil {
		return err
	}
	return c.sendCoverage(ctx)
}

// schedulerError is a failure of the scheduler rather than of the ledger.
type schedulerError struct{ error }

func (e schedulerError) Unwrap() error { return e.error }

func (c *Collector) readRuns(ctx context.Context, from, to time.Time, apps []string) (*sources.Runs, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	runs, err := c.config.Archive.Runs(ctx, from, to, apps)
	if err != nil {
		return nil, schedulerError{fmt.Errorf("reading the jobs from %s on: %w", from.UTC().Format(time.RFC3339), err)}
	}
	return runs, nil
}
