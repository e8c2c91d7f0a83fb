package journal

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// The headers that a restore gives its records.
const (
	sequenceHeader = "allocledger-sequence"
	totalHeader    = "allocledger-records"
	// timeHeader stands in for a timestamp in the future, which a broker would refuse.
	timeHeader = "allocledger-recorded-at"
)

// LatestTimestamp is the start of the year 2200. A later one is taken to be in another unit than milliseconds.
const LatestTimestamp = 7258118400000

// Restored returns a record as a restore writes it, so that it gets its place again, once.
func Restored(record kafkalog.Record, sequence, total int64) kafkalog.Record {
	add := func(key string, value int64) {
		record.Headers = append(record.Headers, kafkalog.Header{Key: key, Value: strconv.AppendInt(nil, value, 10)})
	}
	add(sequenceHeader, sequence)
	add(totalHeader, total)
	if now := time.Now().UnixMilli(); record.Time > now {
		add(timeHeader, record.Time)
		record.Time = now
	}
	return record
}

// PlaceInRestore returns what Restored was given, or zeros.
func PlaceInRestore(record kafkalog.Record) (sequence, total int64) {
	return numberIn(record, sequenceHeader), numberIn(record, totalHeader)
}

func numberIn(record kafkalog.Record, key string) (number int64) {
	for _, header := range record.Headers {
		if header.Key == key {
			number, _ = strconv.ParseInt(string(header.Value), 10, 64)
		}
	}
	return max(number, 0)
}

// Intake decides which of a topic's records the chain takes, and at what time.
type Intake struct {
	Log *kafkalog.Topic
	// Trusted is the offset up to which the first release made the chain. It believed every header and timestamp.
	Trusted int64

	searched kafkalog.Page
}

// Take is like Head.Append. It returns false for a record that an interrupted restore wrote twice, which has no place.
func (in *Intake) Take(ctx context.Context, head *Head, record kafkalog.Record) (_ Entry, counts bool, err error) {
	marked, trusted := numberIn(record, sequenceHeader), record.Offset < in.Trusted
	if repeat := marked > 0 && marked <= head.Sequence; repeat {
		if !trusted {
			repeat, err = in.repeats(ctx, record, marked)
		}
		if repeat || err != nil {
			return Entry{}, false, err
		}
	}
	switch restoredAt := numberIn(record, timeHeader); {
	case trusted:
	case restoredAt > 0 && marked == head.Sequence+1:
		record.Time = restoredAt
	case record.TimeOverflows || record.Time > LatestTimestamp:
		record.Time = 0
	}
	return head.Append(record), true, nil
}

// repeats reports whether a restore has already written this very record with this sequence.
func (in *Intake) repeats(ctx context.Context, record kafkalog.Record, sequence int64) (_ bool, err error) {
	for offset := sequence - 1; offset < record.Offset; offset++ {
		index, found := slices.BinarySearchFunc(in.searched.Records, offset, func(r kafkalog.Record, offset int64) int { return int(r.Offset - offset) })
		if !found {
			if in.searched, err = in.Log.Fetch(ctx, offset, kafkalog.StoredWait); err != nil || len(in.searched.Records) == 0 {
				return false, err
			}
			index = 0
		}
		// Earlier repeats have moved it past the offset that goes with its sequence.
		earlier := in.searched.Records[index]
		switch marked := numberIn(earlier, sequenceHeader); {
		case earlier.Offset != offset || marked == 0:
			return false, nil
		case marked >= sequence:
			return marked == sequence && bytes.Equal(earlier.Value, record.Value), nil
		}
	}
	return false, nil
}
