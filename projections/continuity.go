package projections

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// ErrBrokenLog says that the topic is not the whole of the log that the books were made from.
// Nothing may be projected from it or written to it.
var ErrBrokenLog = errors.New("the log in Kafka does not match the books")

func brokenLog(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s. Reports and `allocledger export` still work; restore that export into an empty installation to go on",
		ErrBrokenLog, fmt.Sprintf(format, arguments...))
}

// checkLog returns ErrBrokenLog unless the topic has the log from its start, and the last record that the books hold.
func checkLog(ctx context.Context, log *kafkalog.Topic, checkpoint tables.Checkpoint) error {
	if err := checkBounds(ctx, log, checkpoint); err != nil || checkpoint.Sequence == 0 {
		return err
	}
	page, err := log.Peek(ctx, checkpoint.LastOffset)
	if err != nil {
		return err
	}
	if page.Next == checkpoint.LastOffset {
		return fmt.Errorf("the broker did not return offset %d of %s", checkpoint.LastOffset, log.Name())
	}
	if len(page.Records) > 0 {
		record := page.Records[0]
		if digest := sha256.Sum256(record.Value); record.Offset == checkpoint.LastOffset && bytes.Equal(digest[:], checkpoint.LastDigest) {
			return nil
		}
	}
	return brokenLog("offset %d of %s is not the record that has sequence %d, so the topic was recreated or rewritten",
		checkpoint.LastOffset, log.Name(), checkpoint.Sequence)
}

func checkBounds(ctx context.Context, log *kafkalog.Topic, checkpoint tables.Checkpoint) error {
	switch start, end, err := log.Bounds(ctx); {
	case errors.Is(err, kafkalog.ErrNoTopic) && checkpoint.NextOffset > 0:
		return brokenLog("the topic %s is gone, and Postgres holds %d records of it", log.Name(), checkpoint.Sequence)
	case err != nil:
		return err
	case start > 0:
		return brokenLog("%s has lost its start, and now begins at offset %d", log.Name(), start)
	case end < checkpoint.NextOffset:
		return brokenLog("%s is behind Postgres: it ends at offset %d, and the books hold it up to %d", log.Name(), end, checkpoint.NextOffset)
	}
	return nil
}
