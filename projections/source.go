package projections

import (
	"context"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// source is where a pipeline reads the log.
type source interface {
	// page returns some of the records after a checkpoint, or none if none come within a moment.
	page(ctx context.Context, after tables.Checkpoint) (kafkalog.Page, error)
	// take gives the next record its place in the chain, unless it counts for nothing.
	take(ctx context.Context, at *tables.Checkpoint, record kafkalog.Record) (_ journal.Entry, counts bool, err error)
	// reaches fails unless the source has the log from its start to a checkpoint.
	reaches(ctx context.Context, to tables.Checkpoint) error
}

// topicSource is the usual one.
type topicSource struct{ journal.Intake }

func fromTopic(log *kafkalog.Topic) source { return &topicSource{journal.Intake{Log: log}} }

func (t *topicSource) page(ctx context.Context, after tables.Checkpoint) (kafkalog.Page, error) {
	const wait = 500 * time.Millisecond
	return t.Log.Fetch(ctx, after.NextOffset, wait)
}

func (t *topicSource) take(ctx context.Context, at *tables.Checkpoint, record kafkalog.Record) (journal.Entry, bool, error) {
	// The first release chained every record as it came, whichever rules the log had adopted.
	if t.Trusted = at.TrustedOffset; at.Rules >= events.OtherModes && record.Offset >= t.Trusted {
		record.Value = events.Structured(record.Value, attributesOf(record))
	}
	return t.Take(ctx, &at.Head, record)
}

func (t *topicSource) reaches(ctx context.Context, to tables.Checkpoint) error {
	return checkBounds(ctx, t.Log, to)
}

// attributesOf returns those that CloudEvents' binary mode puts in a record's headers.
func attributesOf(record kafkalog.Record) (attributes map[string]string) {
	for _, header := range record.Headers {
		if name, isAttribute := strings.CutPrefix(header.Key, "ce_"); isAttribute && header.Value != nil {
			if attributes == nil {
				attributes = map[string]string{}
			}
			attributes[name] = string(header.Value)
		}
	}
	return attributes
}
