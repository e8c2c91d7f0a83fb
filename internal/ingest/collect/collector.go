// Package collect keeps the ledger in step with a running scheduler. Each round compares what the scheduler says with what
// the ledger holds and sends the difference, so a collector needs no state to resume after a crash or an outage.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/sources"
)

const (
	feedInterval = time.Second
	maxBackoff   = time.Minute
	// callTimeout ends a call that will never be answered. A round has no limit, or a large backlog could never be sent.
	callTimeout = 10 * time.Minute
)

// Config says what to follow and where to record it.
type Config struct {
	Ledger    *client.Client
	Cluster   string
	Source    string // the one that the scheduler's importer uses
	Scheduler sources.Scheduler

	Archive   sources.Archive // optional
	RunsSince time.Time       // with an archive, how far back the first poll reads at least

	Feed  sources.Feed  // optional
	Grace time.Duration // with a feed, how long Run holds each snapshot back

	Interval time.Duration // between the snapshots of Run
	// NodesSince, if set, dates back the nodes whose own start is not known. The ledger shows whether that has been done.
	NodesSince time.Time
	DryRun     io.Writer // if set, it gets the events as JSON Lines and the ledger gets nothing

	Logger  *slog.Logger          // nil for none
	Metrics prometheus.Registerer // nil for none
}

// Collector follows one cluster. It is not safe for concurrent use.
type Collector struct {
	config  Config
	metrics *metrics
	unsent  []*events.Event // from the feed

	coverage   coverage
	sightings  sightings
	lookedBack lookBacks

	// These only save requests and log lines.
	settled, foreign, staysVoid, warned recent
}

// Round says what one comparison did.
type Round struct {
	Sent    map[events.Type]int
	Invalid int   // events that the ledger would refuse, and records that cannot be read
	Gaps    []Gap // where the scheduler's own totals differ from the ledger's afterwards; none in a dry run
}

// New returns a collector that has not contacted anything yet.
func New(config Config) *Collector {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.Ledger != nil {
		ledger, patient := *config.Ledger, *cmp.Or(config.Ledger.HTTP, http.DefaultClient)
		patient.Timeout = cmp.Or(patient.Timeout, callTimeout)
		ledger.HTTP, config.Ledger = &patient, &ledger
	}
	return &Collector{config: config, metrics: newMetrics(config.Metrics, config.Cluster)}
}

// Once records the feed as far as it goes, then one snapshot with no grace. It returns once they are in the reports.
func (c *Collector) Once(ctx context.Context) (*Round, error) {
	round, err := c.poll(ctx, 0)
	if err != nil {
		return nil, err
	}
	return round, c.sendCoverage(ctx)
}

// Run follows the scheduler until the context ends. It logs failures and tries again, less and less often.
func (c *Collector) Run(ctx context.Context) {
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = min(c.config.Interval, time.Second), maxBackoff
	grace := c.config.Grace
	if c.config.Feed == nil {
		grace = 0
	}
	defer c.breakCoverage(ctx)
	for ctx.Err() == nil {
		next := time.Now().Add(c.config.Interval)
		round, err := c.poll(ctx, grace)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			c.breakCoverage(ctx)
			pause := retry.NextBackOff()
			next = time.Now().Add(pause)
			c.config.Logger.Error("poll failed", "error", err, "retry_in", pause.Round(time.Millisecond))
		default:
			retry.Reset()
			if len(round.Sent) > 0 {
				c.config.Logger.Info("recorded", "events", round.Sent)
			}
		}
		if err := c.followUntil(ctx, next, newRound()); err != nil && ctx.Err() == nil {
			c.config.Logger.Error("following failed", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(next)):
			}
		}
	}
}

func newRound() *Round { return &Round{Sent: map[events.Type]int{}} }

func (c *Collector) poll(ctx context.Context, grace time.Duration) (*Round, error) {
	round := newRound()
	snapshot, err := c.snapshot(ctx)
	if err != nil {
		c.metrics.failures.WithLabelValues("scheduler").Inc()
		return nil, err
	}
	if err := c.followUntil(ctx, snapshot.Time.Add(grace), round); err != nil {
		return nil, err
	}
	if err := c.recordPoll(ctx, snapshot, round); err != nil {
		part := "ledger"
		if _, is := errors.AsType[schedulerError](err); is {
			part = "scheduler"
		}
		c.metrics.failures.WithLabelValues(part).Inc()
		return nil, err
	}
	if snapshot.Recorded != nil && c.config.DryRun == nil {
		snapshot.Recorded()
	}
	c.metrics.observe(snapshot)
	return round, nil
}

func (c *Collector) snapshot(ctx context.Context) (*sources.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	snapshot, err := c.config.Scheduler.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Time = snapshot.Time.Truncate(time.Millisecond)
	c.sightings.refresh(snapshot)
	for _, warning := range snapshot.Warnings {
		c.warn(warning)
	}
	return snapshot, nil
}

func (c *Collector) recordPoll(ctx context.Context, snapshot *sources.Snapshot, round *Round) error {
	if err := c.loadCoverage(ctx); err != nil {
		return fmt.Errorf("reading the ledger: %w", err)
	}
	from, lookedBack := snapshot.Time, c.lookedBack
	if c.config.Archive != nil {
		from, lookedBack = c.windowStart(snapshot.Time)
		if err := c.addRuns(ctx, snapshot, from, round); err != nil {
			return err
		}
		from = snapshot.Runs.From
	} else if c.config.Feed != nil && c.coverage.sentTo.IsZero() {
		from = sources.Earliest(from, cmp.Or(c.config.Feed.Began(), from))
	}
	plan, err := c.reconcile(ctx, snapshot, round)
	if err != nil || c.config.DryRun != nil {
		return err
	}
	c.sightings, c.lookedBack = plan.nextSightings(), lookedBack
	// An archive tells later what became of whatever is in doubt now.
	if c.config.Archive == nil && (!snapshot.Complete.Allocated || len(plan.awaited) > 0) {
		c.breakCoverage(ctx)
	} else if err := c.cover(ctx, from, snapshot.Time); err != nil {
		return err
	}
	round.Gaps, err = c.gaps(ctx, snapshot, plan)
	return err
}

// reconcile sends the difference between a snapshot and the ledger.
func (c *Collector) reconcile(ctx context.Context, snapshot *sources.Snapshot, round *Round) (plan *plan, err error) {
	unreadable := snapshot.Unreadable
	if snapshot.Runs != nil {
		unreadable = slices.Concat(unreadable, snapshot.Runs.Unreadable)
	}
	for _, fault := range unreadable {
		c.leaveOut(fault.Error(), round)
	}
	// A void brings back a container that may need more repair, which a second pass sees.
	for pass := 0; pass == 0 || (pass == 1 && len(plan.voids) > 0 && c.config.DryRun == nil); pass++ {
		if plan, err = c.newPlan(ctx, snapshot); err != nil {
			return nil, fmt.Errorf("comparing with the ledger: %w", err)
		}
		if err := c.send(ctx, c.identify(plan.ordered(), round), round); err != nil {
			return nil, err
		}
	}
	for _, key := range plan.settles {
		c.settled.add(key)
	}
	for _, set := range []*recent{&c.settled, &c.foreign, &c.staysVoid, &c.warned} {
		set.age()
	}
	return plan, nil
}

// followUntil waits for the deadline, and meanwhile records what the feed delivers. It leaves the feed caught up.
func (c *Collector) followUntil(ctx context.Context, deadline time.Time, round *Round) error {
	for {
		if err := c.drain(ctx, round); err != nil {
			c.metrics.failures.WithLabelValues("feed").Inc()
			return err
		}
		left := time.Until(deadline)
		if left <= 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(left, feedInterval)):
		}
	}
}

func (c *Collector) drain(ctx context.Context, round *Round) error {
	for c.config.Feed != nil {
		var feedErr error
		if len(c.unsent) == 0 {
			if c.unsent, feedErr = c.config.Feed.Next(ctx); len(c.unsent) == 0 {
				return feedErr
			}
		}
		err := c.send(ctx, c.unsent, round)
		if err == nil {
			c.unsent = nil
		}
		if err = errors.Join(err, feedErr); err != nil {
			return err
		}
	}
	return nil
}

// warn logs a message once for as long as every round repeats it.
func (c *Collector) warn(message string) {
	if !c.warned.has(message) {
		c.warned.add(message)
		c.config.Logger.Warn(message)
	}
}

// recent is a set that forgets what a whole round has not asked about, so that it cannot grow for ever.
type recent struct{ current, previous map[string]bool }

func (r *recent) add(key string) {
	if r.current == nil {
		r.current = map[string]bool{}
	}
	r.current[key] = true
}

func (r *recent) has(key string) bool {
	if r.previous[key] {
		r.add(key)
	}
	return r.current[key]
}

func (r *recent) age() { r.previous, r.current = r.current, nil }
