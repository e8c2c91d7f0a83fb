package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// replay runs a rebuild or a verify, and returns its rate.
func (b *bench) replay(ctx context.Context, measure string, records int, rebuild bool) (float64, error) {
	began := time.Now()
	var stages string
	var stage string
	progress := func(p report.Progress) {
		if p.Stage != stage && p.Stage != "replaying" {
			stage, stages = p.Stage, fmt.Sprintf("%s, %s from %.0f s", stages, p.Stage, time.Since(began).Seconds())
		}
	}
	var result *report.Replay
	var err error
	if rebuild {
		result, err = b.subject.Rebuild(ctx, progress)
	} else {
		result, err = b.subject.Verify(ctx, nil, progress)
	}
	if err != nil {
		return 0, err
	}
	if len(result.Differences) > 0 || result.Sequence != int64(records) {
		return 0, fmt.Errorf("%s gave %+v", measure, result)
	}
	took := time.Since(began)
	say(measure, "%.0f events/s, %s (%.0f s%s)", perSecond(records, took), b.subject.peakMemory(), took.Seconds(), stages)
	return perSecond(records, took), nil
}

func (b *bench) measureRebuild(ctx context.Context) (err error) {
	if b.rebuildRate, err = b.replay(ctx, "rebuild", b.events, true); err != nil {
		return err
	}
	return b.settle(ctx)
}

func (b *bench) measureVerify(ctx context.Context) error {
	records, err := b.subject.visible(ctx)
	if err == nil {
		_, err = b.replay(ctx, "verify", int(records), false)
	}
	return err
}

// measureLatency goes on with the workload through the API, in requests that do not wait for each other.
// The projector has just started, and must first read back every node, so those seconds have a figure of their own.
func (b *bench) measureLatency(ctx context.Context) error {
	const eventsPerSecond, requestsPerSecond, warmUp, requests = 2000, 100, 1000, 5000
	type moment struct {
		at      time.Time
		offsets int64
	}
	acknowledged := make([]moment, requests)
	var seen []moment
	start, err := b.subject.visible(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for len(seen) == 0 || seen[len(seen)-1].offsets < start+requests*eventsPerSecond/requestsPerSecond {
			offsets, err := b.subject.visible(ctx)
			if err != nil {
				return err
			}
			seen = append(seen, moment{time.Now(), offsets})
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	})
	began := time.Now()
	for i := range requests {
		var records [][]byte
		for f := range rest(b.next, eventsPerSecond/requestsPerSecond) {
			records = append(records, f.json)
		}
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / requestsPerSecond)))
		group.Go(func() error {
			sent, err := b.subject.Send(ctx, records, report.SendOptions{})
			if err == nil {
				acknowledged[i] = moment{time.Now(), *sent.Rows[len(sent.Rows)-1].Offset + 1}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var delays []time.Duration
	for _, ack := range acknowledged {
		first := sort.Search(len(seen), func(i int) bool { return seen[i].offsets >= ack.offsets })
		delays = append(delays, max(0, seen[first].at.Sub(ack.at)))
	}
	spread := func(delays []time.Duration) string {
		slices.Sort(delays)
		return fmt.Sprintf("median %.0f ms, p99 %.0f ms", milliseconds(delays[len(delays)/2]), milliseconds(delays[len(delays)*99/100]))
	}
	say("acknowledged to visible", "%s at %d events/s; in the first %d s, %s",
		spread(delays[warmUp:]), eventsPerSecond, warmUp/requestsPerSecond, spread(delays[:warmUp]))
	return nil
}

// measureBackfill adds days of the month before, on the same nodes, with about a tenth as many events as the log has.
func (b *bench) measureBackfill(ctx context.Context) error {
	b.subject.stop()
	earlier, count := newWorkload(2, firstDay.AddDate(0, -1, 0)), 0
	err := produce(ctx, b.subject.log, func(yield func(fact) bool) {
		for f := range earlier.facts() {
			if count++; count == b.events/10 {
				earlier.stopStarting = f.time
			}
			if !yield(f) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	took, _, err := b.catchUp(ctx)
	say("backfill", "%.0f events/s over %d events: %.2f of the in-order rate", perSecond(count, took), count, perSecond(count, took)/b.projectionRate)
	return err
}

func (b *bench) measureImport(ctx context.Context) error {
	b.subject.stop()
	if err := b.administer(ctx, "DROP DATABASE ledger WITH (FORCE)"); err != nil {
		return err
	}
	empty, err := b.newInstallation(ctx, "imported")
	if err != nil {
		return err
	}
	defer empty.stop()
	if err := empty.restart(ctx); err != nil {
		return err
	}
	began := time.Now()
	if out, err := exec.CommandContext(ctx, b.binary, "import", b.file.Name(), "--server", empty.Server).CombinedOutput(); err != nil {
		return fmt.Errorf("import: %w\n%s", err, out)
	}
	rate := perSecond(b.events, time.Since(began))
	visible, err := empty.visible(ctx)
	if err != nil {
		return err
	}
	if visible < int64(b.events) { // An import adds a few records of its own.
		return fmt.Errorf("the import left %d of %d events in the reports", visible, b.events)
	}
	say("import", "%.0f events/s: %.2f of the projection rate, server %s", rate, rate/b.projectionRate, empty.peakMemory())
	return nil
}
