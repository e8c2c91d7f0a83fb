package main

import (
	"bufio"
	"context"
	"errors"
	"iter"
	"os"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// firstDay is when the workload begins.
var firstDay = time.Date(2026, 2, 28, 0, 0, 0, 0, time.UTC)

// take yields the first items of a sequence.
func take[Item any](all iter.Seq[Item], count int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		left := count
		for item := range all {
			if left--; left < 0 || !yield(item) {
				return
			}
		}
	}
}

// rest yields the next items of a pulled sequence, so that one workload can be taken in several parts.
func rest[Item any](next func() (Item, bool), count int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for range count {
			if item, ok := next(); !ok || !yield(item) {
				return
			}
		}
	}
}

func produce(ctx context.Context, topic *kafkalog.Topic, facts iter.Seq[fact]) error {
	const chunk = 10_000
	if err := topic.Ensure(ctx, true); err != nil {
		return err
	}
	var records []kafkalog.Record
	for f := range facts {
		if records = append(records, kafkalog.Record{Value: f.json}); len(records) == chunk {
			if _, err := topic.Append(ctx, records); err != nil {
				return err
			}
			records = nil
		}
	}
	_, err := topic.Append(ctx, records)
	return err
}

// eventsFile is JSON Lines that are being written.
type eventsFile struct {
	*os.File
	lines *bufio.Writer
}

func createEventsFile(path string) (eventsFile, error) {
	file, err := os.Create(path)
	return eventsFile{file, bufio.NewWriterSize(file, 1<<20)}, err
}

// add leaves any error to finish.
func (e eventsFile) add(f fact) {
	_, _ = e.lines.Write(f.json)
	_ = e.lines.WriteByte('\n')
}

func (e eventsFile) finish() error { return errors.Join(e.lines.Flush(), e.Sync(), e.Close()) }
