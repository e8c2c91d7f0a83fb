// Command bench measures the ledger, and the baselines that it is held against, in one run on the same servers:
//
//	test/kafka/run go run ./test/bench
//
// docs/performance.md explains each figure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/allocledger/allocledger/internal/local"
)

func main() {
	local.RunChild()
	events := flag.Int("events", 10_000_000, "the size of the log; some figures are also taken at a tenth of it")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *events)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is one run.
type bench struct {
	*servers
	events  int
	next    func() (fact, bool) // of the workload
	file    eventsFile
	digest  digest
	subject *installation

	projectionRate float64 // events a second, over the whole log
	rebuildRate    float64
}

func run(ctx context.Context, events int) (err error) {
	b := &bench{events: events}
	if b.servers, err = startServers(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if b.file, err = createEventsFile(filepath.Join(b.dir, "events.jsonl")); err != nil {
		return err
	}
	var done func()
	b.next, done = iter.Pull(newWorkload(1, firstDay).facts())
	defer done()
	if b.subject, err = b.newInstallation(ctx, "ledger", b.binary); err != nil {
		return err
	}
	defer b.subject.stop()
	for _, stage := range []func(context.Context) error{
		b.measureGrowth, b.measurePlanning, b.compareMonthWithSQL, b.compareWithEventByEvent,
		b.measureBackfill, b.measureVerify, b.measureBill, b.dropSubject, b.compareWithRelease,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) dropSubject(ctx context.Context) error {
	b.subject.stop()
	return b.administer(ctx, "DROP DATABASE ledger WITH (FORCE)")
}

func say(measure, format string, arguments ...any) {
	fmt.Printf("%-38s %s\n", measure, fmt.Sprintf(format, arguments...))
}

func timed(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}

// medianOf times some runs, which are told their number, after one that is not timed.
func medianOf(runs int, work func(run int) error) (time.Duration, error) {
	times := make([]time.Duration, runs)
	err := work(runs)
	for run := 0; run < runs && err == nil; run++ {
		times[run], err = timed(func() error { return work(run) })
	}
	return median(times), err
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func perSecond(count int, took time.Duration) float64 { return float64(count) / took.Seconds() }

func milliseconds(took time.Duration) float64 { return took.Seconds() * 1000 }
