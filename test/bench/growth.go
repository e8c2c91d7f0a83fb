package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
)

const runsPerQuery = 21

// question is a report that the first release has too. Each run may ask about something else.
type question struct {
	name string
	ask  func(ledger *client.Client, run int) error
}

func (b *bench) questions(ctx context.Context) []question {
	sample := func(run int) *container { return b.digest.samples[run*(len(b.digest.samples)-1)/runsPerQuery] }
	all := []question{
		{"labels --at", func(ledger *client.Client, run int) error {
			at := b.digest.firstTime + (b.digest.lastTime-b.digest.firstTime)*int64(run+1)/(runsPerQuery+2)
			return expectRows(client.Get[state.Label](ctx, ledger, state.Labels.Spec(), url.Values{"at": {instant(at)}}))
		}},
		{"one container's history", func(ledger *client.Client, run int) error {
			return expectRows(client.Get[report.Record](ctx, ledger, audit.History.Spec(), url.Values{"container": {sample(run).name}}))
		}},
		{"one application's report", func(ledger *client.Client, run int) error {
			return expectRows(client.Get[state.App](ctx, ledger, state.Apps.Spec(), url.Values{"app": {sample(run).app.name}}))
		}},
	}
	for _, month := range months {
		all = append(all, question{"usage by user, " + month.name, func(ledger *client.Client, _ int) error {
			return expectRows(usageByUser[json.RawMessage](ctx, ledger, month))
		}})
	}
	return all
}

// reading is the median time of something that must not slow down as history grows.
type reading struct {
	name string
	took time.Duration
}

// window is a stretch of time to report on.
type window struct {
	name     string
	from, to int64
}

// The rollups' buckets are in UTC, so each of the months has more to read at its edges than the one before.
var (
	march  = window{"March in UTC", time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).UnixMilli(), time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC).UnixMilli()}
	months = []window{
		march,
		{"March in New York", march.from + 5*hour, march.to + 4*hour},
		{"any 31 days", march.from + oddEnd, march.to + oddEnd},
	}
)

const (
	hour   = 3_600_000
	oddEnd = 35*hour + 1_234_567
)

// measureGrowth projects a tenth of the log and then the rest, and reads after each.
func (b *bench) measureGrowth(ctx context.Context) error {
	tenth := b.events / 10
	firstTook, _, err := b.project(ctx, tenth)
	if err != nil {
		return err
	}
	say("projection, first tenth", "%.0f events/s, %s", perSecond(tenth, firstTook), b.subject.peakMemory())
	// The projector still remembers every live container, as it would on a server in use.
	if err := b.verify(ctx, "verify beside it", tenth); err != nil {
		return err
	}
	small, err := b.read(ctx)
	if err != nil {
		return err
	}
	restTook, lastRate, err := b.project(ctx, b.events-tenth)
	if err != nil {
		return err
	}
	b.projectionRate = perSecond(b.events, firstTook+restTook)
	say("projection, last tenth", "%.0f events/s, %.2f times as slow as the first", lastRate, perSecond(tenth, firstTook)/lastRate)
	say("projection", "%.0f events/s over %.1f days of events, %s", b.projectionRate,
		(time.Duration(b.digest.lastTime-b.digest.firstTime)*time.Millisecond).Hours()/24, b.subject.peakMemory())
	size, err := b.subject.bytesPerEvent(ctx, b.events)
	if err != nil {
		return err
	}
	say("Postgres bytes per event", "%.0f", size)
	large, err := b.read(ctx)
	if err != nil {
		return err
	}
	for i, full := range large {
		say(full.name, "%.1f ms at a tenth, %.1f ms in full: %.2f times",
			milliseconds(small[i].took), milliseconds(full.took), full.took.Seconds()/small[i].took.Seconds())
	}
	return b.file.finish()
}

// project puts the next events in Kafka while the server is stopped, and then times it. It also returns the rate of the last tenth.
func (b *bench) project(ctx context.Context, count int) (took time.Duration, lastRate float64, err error) {
	b.subject.stop()
	err = produce(ctx, b.subject.log, func(yield func(fact) bool) {
		for f := range rest(b.next, count) {
			b.file.add(f)
			if b.digest.add(f); !yield(f) {
				return
			}
		}
	})
	if err != nil {
		return 0, 0, err
	}
	return b.catchUp(ctx)
}

func (b *bench) catchUp(ctx context.Context) (took time.Duration, lastRate float64, err error) {
	_, end, err := b.subject.log.Bounds(ctx)
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if err := b.subject.restart(ctx); err != nil {
		return 0, 0, err
	}
	nearEnd, err := b.subject.await(ctx, end-int64(b.events/10))
	if err != nil {
		return 0, 0, err
	}
	lastBegan := time.Now()
	_, err = b.subject.await(ctx, end)
	return time.Since(began), perSecond(int(end-nearEnd), time.Since(lastBegan)), err
}

// settle does the upkeep that Postgres would otherwise do beside whatever is timed next, be that the ledger or a baseline.
func (b *bench) settle(ctx context.Context, ledger *installation) error {
	if _, err := ledger.db.Exec(ctx, "VACUUM ANALYZE"); err != nil {
		return err
	}
	return b.administer(ctx, "CHECKPOINT")
}

func (b *bench) read(ctx context.Context) (all []reading, err error) {
	if err := b.settle(ctx, b.subject); err != nil {
		return nil, err
	}
	if len(b.digest.samples) == 0 {
		return nil, fmt.Errorf("%d events are too few to take samples from", b.events)
	}
	for _, question := range b.questions(ctx) {
		took, err := medianOf(runsPerQuery, func(run int) error { return question.ask(&b.subject.Client, run) })
		if all = append(all, reading{question.name, took}); err != nil {
			return nil, err
		}
	}
	peaks, check, err := b.timePlanning(ctx, b.lastDay(), 5)
	if err != nil {
		return nil, err
	}
	startUp, err := medianOf(5, func(int) error { return b.subject.restart(ctx) })
	return append(all, reading{"the last day's peaks by label", peaks}, reading{"the last day's check", check}, reading{"start-up", startUp}), err
}

func (b *bench) timeUsage(ctx context.Context, month window, runs int) (time.Duration, error) {
	return medianOf(runs, func(int) error { return expectRows(usageByUser[json.RawMessage](ctx, &b.subject.Client, month)) })
}

func usageByUser[Row any](ctx context.Context, ledger *client.Client, month window) (*report.Result[Row], error) {
	return client.Get[Row](ctx, ledger, usage.Totals.Spec(), url.Values{"from": {instant(month.from)}, "to": {instant(month.to)}, "by": {"user"}})
}

func instant(milliseconds int64) string {
	return time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano)
}

func expectRows[Row any](result *report.Result[Row], err error) error {
	if err == nil && len(result.Rows) == 0 {
		return fmt.Errorf("a report of %T has no rows", result.Rows)
	}
	return err
}
