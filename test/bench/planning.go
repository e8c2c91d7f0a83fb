package main

import (
	"context"
	"net/url"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/planning"
)

// timePlanning times a report that sweeps a window, and one that checks it.
func (b *bench) timePlanning(ctx context.Context, w window, runs int) (peaks, check time.Duration, err error) {
	ledger, over := &b.subject.Client, url.Values{"from": {instant(w.from)}, "to": {instant(w.to)}}
	check, err = medianOf(runs, func(int) error {
		return expectRows(client.Get[planning.Finding](ctx, ledger, planning.Checks.Spec(), over))
	})
	if over.Set("by", "label"); err == nil {
		peaks, err = medianOf(runs, func(int) error {
			return expectRows(client.Get[planning.Peak](ctx, ledger, planning.Peaks.Spec(), over))
		})
	}
	return peaks, check, err
}

// lastDay has about as many events however long the history before it is.
func (b *bench) lastDay() window {
	return window{"the last day", b.digest.lastTime - (24 * time.Hour).Milliseconds(), b.digest.lastTime}
}

func (b *bench) measurePlanning(ctx context.Context) error {
	peaks, check, err := b.timePlanning(ctx, march, 5)
	say("March's peaks by label, and check", "%.0f ms and %.0f ms, %s", milliseconds(peaks), milliseconds(check), b.subject.peakMemory())
	return err
}
