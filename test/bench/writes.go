package main

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
)

func (b *bench) verify(ctx context.Context, measure string, records int) error {
	took, err := timed(func() error {
		result, err := b.subject.Verify(ctx, nil, func(report.Progress) {})
		return checkReplay(result, err, records)
	})
	say(measure, "%.0f events/s, %s", perSecond(records, took), b.subject.peakMemory())
	return err
}

func checkReplay(result *report.Replay, err error, leastRecords int) error {
	if err == nil && (len(result.Differences) > 0 || result.Sequence < int64(leastRecords)) {
		return fmt.Errorf("a replay gave %+v", result)
	}
	return err
}

func (b *bench) measureVerify(ctx context.Context) error {
	records, err := b.subject.visible(ctx)
	if err != nil {
		return err
	}
	return b.verify(ctx, "verify", int(records))
}

const eventsPerSecond, requestsPerSecond, warmUp, requests = 2000, 100, 1000, 4000

func (b *bench) compareLatencies(ctx context.Context, both pair) error {
	var records [][]byte
	for f := range rest(b.next, requests*eventsPerSecond/requestsPerSecond) {
		records = append(records, f.json)
	}
	if err := measureLatency(ctx, both[1], "acknowledged to visible", records); err != nil {
		return err
	}
	return measureLatency(ctx, both[0], "the same, the first release", records)
}

// measureLatency goes on with the workload through the API, in requests that do not wait for each other.
// The projector has just started, and must first read back every node, so those seconds have a figure of their own.
func measureLatency(ctx context.Context, ledger *installation, measure string, all [][]byte) error {
	type moment struct {
		at      time.Time
		offsets int64
	}
	acknowledged := make([]moment, requests)
	var seen []moment
	start, err := ledger.visible(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for len(seen) == 0 || seen[len(seen)-1].offsets < start+int64(len(all)) {
			offsets, err := ledger.visible(ctx)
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
		records := all[i*len(all)/requests : (i+1)*len(all)/requests]
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / requestsPerSecond)))
		group.Go(func() error {
			sent, err := ledger.Send(ctx, records, report.SendOptions{})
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
	say(measure, "%s at %d events/s; in the first %d s, %s",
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
