package archive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
)

const chunkBytes = 4 << 20

// Restore loads an export into an empty installation, and returns once the books are built and have the file's head hash.
// It writes nothing unless the whole file is sound. One that was interrupted can be run again.
func Restore(ctx context.Context, path string, kafka kafkalog.Config, postgresURL string) (Summary, error) {
	var largest int
	summary, err := readFile(path, func(record kafkalog.Record, _ journal.Head) error {
		largest = max(largest, len(record.Value))
		return ctx.Err()
	})
	if err != nil {
		return summary, err
	}
	store, err := projections.Open(ctx, postgresURL, func(report.Progress) {})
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
	client.Events().RecordBytes = largest
	if err := client.Events().Ensure(ctx, true); err != nil {
		return summary, err
	}
	if err := appendRest(ctx, path, client.Events(), begun, summary.Records); err != nil {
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
	head, ownRecords, err := restoredPart(ctx, log, end)
	if err != nil {
		return head, err
	} else if ownRecords {
		return head, notEmpty("the topic %s has records of its own", log.Name())
	}
	return head, store.Read(ctx, func(books *projections.Snapshot) error {
		if books.Sequence > head.Sequence || head.Sequence > file.Records || (books.Sequence > 0 && books.Sequence == file.Records) {
			return notEmpty("it already holds %d records", max(books.Sequence, head.Sequence))
		}
		return nil
	})
}

// restoredPart reads the topic up to an offset, or to the first record that no restore wrote.
func restoredPart(ctx context.Context, log *kafkalog.Topic, end int64) (head journal.Head, ownRecords bool, err error) {
	intake := journal.Intake{Log: log}
	for page := (kafkalog.Page{}); page.Next < end; {
		if page, err = log.Fetch(ctx, page.Next, kafkalog.StoredWait); err != nil {
			return head, false, err
		}
		for _, record := range page.Records {
			if sequence, _ := journal.PlaceInRestore(record); sequence == 0 {
				return head, true, nil
			}
			if _, _, err := intake.Take(ctx, &head, record); err != nil {
				return head, false, err
			}
		}
	}
	return head, false, nil
}

// CheckFinished refuses a topic that holds only part of an export. No books may be made of it.
func CheckFinished(ctx context.Context, log *kafkalog.Topic) error {
	if end, err := log.End(ctx); err != nil || end == 0 {
		return err
	}
	first, err := log.Peek(ctx, 0)
	if errors.Is(err, kafkalog.ErrOutOfRange) {
		return nil // The projector halts on a log that has lost its start, and says so.
	} else if err != nil || len(first.Records) == 0 {
		return err
	}
	sequence, total := journal.PlaceInRestore(first.Records[0])
	if sequence != 1 || total == 0 {
		return nil
	}
	head, _, err := restoredPart(ctx, log, first.End)
	if err == nil && head.Sequence < total {
		err = fmt.Errorf("a restore into %s was interrupted after %d of %d records; run the same `allocledger restore` again, and it goes on from there",
			log.Name(), head.Sequence, total)
	}
	return err
}

func appendRest(ctx context.Context, path string, log *kafkalog.Topic, begun journal.Head, total int64) error {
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
		record = journal.Restored(record, head.Sequence, total)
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
