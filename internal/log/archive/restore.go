package archive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections"
)

const chunkBytes = 4 << 20

// Restore loads an export into an empty installation, and returns once the books are built and have the file's head hash.
// It writes nothing unless the whole file is sound. One that was interrupted can be run again.
func Restore(ctx context.Context, path string, kafka kafkalog.Config, postgresURL string) (Summary, error) {
	summary, err := readFile(path, func(kafkalog.Record, journal.Head) error { return ctx.Err() })
	if err != nil {
		return summary, err
	}
	store, err := projections.Open(ctx, postgresURL)
	if err != nil {
		return summary, err
	}
	defer store.Close()
	client := kafkalog.Open(kafka)
	defer client.Close()

	begun, err := restoredSoFar(ctx, store, client.Events(), summary)
	if err != nil {
		return summary, err
	}
	if err := client.Events().Ensure(ctx, true); err != nil {
		return summary, err
	}
	if err := appendRest(ctx, path, client.Events(), begun); err != nil {
		return summary, err
	}
	return summary, project(ctx, store, client.Events(), summary)
}

func readFile(path string, visit func(kafkalog.Record, journal.Head) error) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = file.Close() }()
	summary, err := read(file, visit)
	if err != nil {
		return summary, fmt.Errorf("%s: %w", path, err)
	}
	return summary, nil
}

func notEmpty(format string, arguments ...any) error {
	return fmt.Errorf("restore needs an empty installation, but %s", fmt.Sprintf(format, arguments...))
}

// restoredSoFar returns the head of what an interrupted restore left in the topic, and refuses anything else.
func restoredSoFar(ctx context.Context, store *projections.Store, log *kafkalog.Topic, file Summary) (head journal.Head, err error) {
	start, end, err := log.Bounds(ctx)
	switch {
	case err != nil && !errors.Is(err, kafkalog.ErrNoTopic):
		return head, err
	case start > 0:
		return head, notEmpty("the topic %s has been used; delete it or take another topic prefix", log.Name())
	}
	for next := int64(0); next < end; {
		page, err := log.Fetch(ctx, next, kafkalog.StoredWait)
		if err != nil {
			return head, err
		}
		for _, record := range page.Records {
			if !slices.ContainsFunc(record.Headers, func(h kafkalog.Header) bool { return h.Key == journal.SequenceHeader }) {
				return head, notEmpty("the topic %s has records of its own", log.Name())
			}
			head.Append(record)
		}
		next = page.Next
	}
	return head, store.Read(ctx, func(books *projections.Snapshot) error {
		if books.Sequence > head.Sequence || head.Sequence > file.Records || (books.Sequence > 0 && books.Sequence == file.Records) {
			return notEmpty("it already holds %d records", max(books.Sequence, head.Sequence))
		}
		return nil
	})
}

func appendRest(ctx context.Context, path string, log *kafkalog.Topic, begun journal.Head) error {
	var chunk []kafkalog.Record
	size := 0
	flush := func() error {
		_, err := log.Append(ctx, chunk)
		chunk, size = nil, 0
		return err
	}
	_, err := readFile(path, func(record kafkalog.Record, head journal.Head) error {
		switch {
		case head.Sequence == begun.Sequence && head != begun:
			return notEmpty("the topic %s holds records of another export", log.Name())
		case head.Sequence <= begun.Sequence:
			return nil
		}
		record.Headers = append(record.Headers, kafkalog.Header{Key: journal.SequenceHeader, Value: strconv.AppendInt(nil, head.Sequence, 10)})
		if chunk, size = append(chunk, record), size+len(record.Value)+1; size < chunkBytes {
			return nil
		}
		return flush()
	})
	if err != nil || len(chunk) == 0 {
		return err
	}
	return flush()
}

// project builds the books, and checks that they are those of the file.
func project(ctx context.Context, store *projections.Store, log *kafkalog.Topic, file Summary) error {
	_, end, err := log.Bounds(ctx)
	if err != nil {
		return err
	}
	projector := projections.Projector{Store: store, Log: log, Logger: slog.Default()}
	if err := projector.CheckLog(ctx); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { projector.Run(ctx) })
	if err := store.WaitFor(ctx, end); err != nil {
		return err
	}
	return store.Read(ctx, func(books *projections.Snapshot) error {
		if restored := (Summary{books.Sequence, books.HeadHash}); restored != file {
			return fmt.Errorf("the topic now gives %d records with head hash %s, not the file's; was something else writing to it?",
				restored.Records, restored.HeadHash)
		}
		return nil
	})
}
