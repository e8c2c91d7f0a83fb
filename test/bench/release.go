package main

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// pair is the first release's ledger and this program's, with the same events.
type pair [2]*installation

// compareWithRelease imports the events file with each program, and then sets them against each other.
func (b *bench) compareWithRelease(ctx context.Context) error {
	var both pair
	defer func() {
		both[0].stop()
		both[1].stop()
	}()
	for side, binary := range []string{b.released, b.binary} {
		var err error
		if both[side], err = b.newInstallation(ctx, []string{"released", "imported"}[side], binary); err != nil {
			return err
		}
	}
	b.subject = both[1]
	for _, stage := range []func(context.Context, pair) error{
		b.compareImports, b.compareReports, b.compareWithDuckDB, b.compareRebuilds, b.compareWithCopy, b.compareLatencies, b.compareRareHistories, b.measureUpgrade,
	} {
		if err := stage(ctx, both); err != nil {
			return err
		}
	}
	return nil
}

// compareRates times some work on each ledger, with a server that has just started and no upkeep pending.
func (b *bench) compareRates(ctx context.Context, both pair, measure string, work func(*installation) error) (ownRate float64, err error) {
	var rates [2]float64
	for side, ledger := range both {
		if err := ledger.restart(ctx); err != nil {
			return 0, err
		}
		took, err := timed(func() error { return work(ledger) })
		if err != nil {
			return 0, err
		}
		rates[side] = perSecond(b.events, took)
		if err := b.settle(ctx, ledger); err != nil {
			return 0, err
		}
	}
	say(measure, "%.0f events/s, %s; the first release %.0f, %s: %.2f times as fast",
		rates[1], both[1].peakMemory(), rates[0], both[0].peakMemory(), rates[1]/rates[0])
	return rates[1], nil
}

func (b *bench) compareImports(ctx context.Context, both pair) error {
	var sizes []float64
	_, err := b.compareRates(ctx, both, "import", func(ledger *installation) error {
		if err := execute(ctx, ledger.binary, "import", b.file.Name(), "--server", ledger.Server); err != nil {
			return err
		}
		visible, err := ledger.visible(ctx)
		if err == nil && visible < int64(b.events) { // An import adds a few records of its own.
			return fmt.Errorf("the import left %d of %d events in the reports", visible, b.events)
		}
		size, err := ledger.bytesPerEvent(ctx, b.events)
		sizes = append(sizes, size)
		return err
	})
	if err == nil {
		say("Postgres bytes per event, imported", "%.0f; the first release %.0f", sizes[1], sizes[0])
	}
	return err
}

func (b *bench) compareRebuilds(ctx context.Context, both pair) (err error) {
	b.rebuildRate, err = b.compareRates(ctx, both, "rebuild", func(ledger *installation) error {
		result, err := ledger.Rebuild(ctx, func(report.Progress) {})
		return checkReplay(result, err, b.events)
	})
	if err != nil {
		return err
	}
	size, err := both[1].bytesPerEvent(ctx, b.events)
	say("Postgres bytes per event, rebuilt", "%.0f", size)
	return err
}

// compareReports asks the two in turns, so that both meet the same moods of a shared machine.
func (b *bench) compareReports(ctx context.Context, both pair) error {
	for _, question := range b.questions(ctx) {
		var times [2][]time.Duration
		for run := range runsPerQuery + 1 {
			for side, ledger := range both {
				took, err := timed(func() error { return question.ask(&ledger.Client, run) })
				if err != nil {
					return err
				}
				times[side] = append(times[side], took)
			}
		}
		say(question.name, "%.1f ms; the first release %.1f ms", milliseconds(median(times[1][1:])), milliseconds(median(times[0][1:])))
	}
	return nil
}

// compareRareHistories first sends a guest's one container, since every queue and label of the workload is a common one.
func (b *bench) compareRareHistories(ctx context.Context, both pair) error {
	const patience = 15 * time.Second
	guest := newWorkload(3, firstDay).fact(b.digest.lastTime, "container.allocated",
		`{"container":"guest","label":"loaner","user":"guest","queue":"root.guest","resources":{"cpu":1}}`)
	for _, ledger := range both {
		if _, err := ledger.Send(ctx, [][]byte{guest.json}, report.SendOptions{Wait: true}); err != nil {
			return err
		}
	}
	for _, filter := range [][2]string{{"user", b.digest.rarestUser()}, {"queue", "root.guest"}, {"label", "loaner"}} {
		ask := func(ctx context.Context, ledger *installation) error {
			return expectRows(client.Get[report.Record](ctx, &ledger.Client, audit.History.Spec(), url.Values{filter[0]: {filter[1]}}))
		}
		own, err := medianOf(5, func(int) error { return ask(ctx, both[1]) })
		if err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, patience)
		theirs, err := timed(func() error { return ask(limited, both[0]) })
		gaveUp := map[bool]string{true: "more than "}[limited.Err() != nil]
		if cancel(); err != nil && gaveUp == "" {
			return err
		}
		say("history of a rare "+filter[0], "%.1f ms; the first release %s%.0f ms", milliseconds(own), gaveUp, milliseconds(theirs))
	}
	return nil
}

func (b *bench) measureUpgrade(ctx context.Context, both pair) error {
	both[0].stop()
	records, err := both[0].visible(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := execute(ctx, b.binary, "migrate", "--postgres", both[0].db.Config().ConnString()); err != nil {
		return err
	}
	say("upgrade of the first release's tables", "%.0f events/s", perSecond(int(records), time.Since(began)))
	return nil
}
