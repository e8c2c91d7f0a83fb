package collect

import (
	"context"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
)

// coverageEvery is how often a running collector tells the ledger how far it has watched. A kill forgets at most this much.
const coverageEvery = 10 * time.Minute

// coverage is how far the source has watched. It is kept in the ledger, since the collector keeps nothing.
type coverage struct {
	loaded bool
	// lastPoll is the last time at which all that the ledger held from the source was listed, or was ended.
	lastPoll time.Time
	// stretch is watched without a break. Unless it is unsent it is only the instant from which the next one goes on.
	stretch events.Coverage
	unsent  bool
	sentTo  time.Time // the end of the last stretch that this process sent
	stored  bool      // the ledger has some stretch
}

// loadCoverage finds where an earlier process stopped. If none has said so, the source's last event shows it.
func (c *Collector) loadCoverage(ctx context.Context) error {
	if c.coverage.loaded {
		return nil
	}
	view, err := readStatus(ctx, c.config.Ledger, c.config.Cluster)
	if err != nil {
		return err
	}
	var stretches pastEvents
	now := time.Now()
	// History is oldest first, and there may be years of it.
	for _, from := range []time.Time{now.Add(-time.Hour), now.Add(-day), now.Add(-30 * day), time.Unix(0, 0)} {
		// Coverage alone puts no cluster in the status, so only the refusal shows that the ledger has never heard of it.
		found, err := view.readHistory(ctx, report.Question{Type: events.SourceCovered, Source: c.config.Source, From: from})
		if err != nil && !client.IsInvalid(err) {
			return err
		}
		if stretches = found.standing(); len(stretches) > 0 {
			break
		}
	}
	c.coverage = coverage{loaded: true, lastPoll: stretches.latest(), stored: len(stretches) > 0}
	for _, source := range view.status.Sources {
		if source.Source == c.config.Source && !c.coverage.stored {
			c.coverage.lastPoll = source.Time
		}
	}
	return nil
}

// cover notes that the source has watched a stretch, which goes on from the last one unless that was broken off.
func (c *Collector) cover(ctx context.Context, from, to time.Time) error {
	known := &c.coverage
	// A process that was frozen has not watched, although no poll failed. A feed has kept what happened meanwhile.
	frozen := c.config.Feed == nil && from.Sub(known.stretch.To) > 2*c.config.Interval+coverageEvery
	if !known.stretch.To.IsZero() && !known.stretch.To.After(to) && !frozen {
		from = sources.Earliest(from, known.stretch.From)
	} else if err := c.sendCoverage(ctx); err != nil {
		return err
	}
	known.stretch, known.unsent, known.lastPoll = events.Coverage{From: from, To: to}, true, sources.Latest(known.lastPoll, to)
	if to.Sub(known.sentTo).Abs() < coverageEvery {
		return nil
	}
	return c.sendCoverage(ctx)
}

// breakCoverage ends the stretch, because a poll failed or left something in doubt, or the collector stops.
func (c *Collector) breakCoverage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.sendCoverage(ctx); err != nil {
		c.config.Logger.Warn("the ledger lacks the time of the last poll", "error", err)
	}
	c.coverage.stretch, c.coverage.unsent = events.Coverage{}, false
}

func (c *Collector) sendCoverage(ctx context.Context) error {
	known := &c.coverage
	if !known.unsent || c.config.DryRun != nil {
		return nil
	}
	event := sources.Exactly(known.stretch.To).Event(events.SourceCovered, events.Data{})
	event.Fact = new(known.stretch)
	round := newRound()
	if err := c.send(ctx, c.identify([]*events.Event{event}, round), round); err != nil {
		return fmt.Errorf("recording the time of the poll: %w", err)
	}
	known.stretch.From, known.sentTo, known.unsent, known.stored = known.stretch.To, known.stretch.To, false, true
	return nil
}
