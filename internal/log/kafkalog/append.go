package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
)

const (
	maxQueuedCalls = 1024
	// maxBatchBytes, before compression, stays under Kafka's default limit of 1 MiB.
	maxBatchBytes = 960 << 10
	// recordOverheadBytes and headerOverheadBytes bound the framing around the user's bytes.
	recordOverheadBytes = 32
	headerOverheadBytes = 10
	// staleAfter is the idle time after which the way to the leader is tested before a write.
	staleAfter = 250 * time.Millisecond
	// A broker ignores a connection for as long as it throttles the write that came on it. The sender waits that out,
	// but beyond longestMute the connection is dropped, since kafka-go would give it to other calls.
	longestMute = time.Second
)

type appendCall struct {
	ctx     context.Context
	records []Record
	offsets []int64 // of the records acknowledged so far
	done    chan error
}

func (c *appendCall) unsent() []Record { return c.records[len(c.offsets):] }

// Append writes the records in order and returns their offsets once all in-sync replicas have them.
// Concurrent calls share batches. Nothing goes to a topic that fails CheckSafe.
//
// An error means that the outcome is unknown: some of the records may be in the log, or still
// arrive there. The sender may then still be reading them, so the caller must not change them.
// ErrTooLarge is the exception: it comes with the offsets of all records before that one, and none after it is stored.
func (t *Topic) Append(ctx context.Context, records []Record) (offsets []int64, err error) {
	if len(records) == 0 {
		return nil, nil
	}
	call := &appendCall{ctx: ctx, records: records, offsets: make([]int64, 0, len(records)), done: make(chan error, 1)}
	for queue := t.queue; ; {
		select {
		case queue <- call:
			queue = nil
			continue
		case err = <-call.done:
			offsets = call.offsets
		case <-ctx.Done():
			err = ctx.Err()
		case <-t.client.open.Done():
			err = ErrClosed
		}
		return offsets, t.failed("append to", err)
	}
}

// sendQueued is the topic's one sender. It never waits for a batch to fill:
// whatever queues during one request goes out in the next.
func (t *Topic) sendQueued() {
	for {
		select {
		case <-t.client.open.Done():
			return
		case first := <-t.queue:
			calls := []*appendCall{first}
			for range len(t.queue) {
				calls = append(calls, <-t.queue)
			}
			t.send(calls)
		}
	}
}

// send writes the calls' records batch by batch and answers every call.
func (t *Topic) send(calls []*appendCall) {
	limit := maxBatchBytes
	for calls = answerFinished(calls); len(calls) > 0; calls = answerFinished(calls) {
		batch, size := nextBatch(calls, limit)
		base, err := t.produce(batch)
		switch {
		case err == nil:
			acknowledge(calls, base, len(batch))
		case isTooLarge(err) && len(batch) > 1:
			limit = size / 2
		case isRefusal(err) && len(calls) > 1:
			// Nothing of this batch was stored. One caller's bad record must not fail the others.
			for _, call := range calls {
				t.send([]*appendCall{call})
			}
			return
		default:
			if isTooLarge(err) {
				err = fmt.Errorf("%w: it has %d bytes", ErrTooLarge, size)
			}
			for _, call := range calls {
				call.done <- err
			}
			return
		}
	}
}

// answerFinished answers the calls that are complete or abandoned, and returns the others.
func answerFinished(calls []*appendCall) []*appendCall {
	waiting := calls[:0]
	for _, call := range calls {
		switch {
		case len(call.unsent()) == 0:
			call.done <- nil
		case call.ctx.Err() != nil:
			call.done <- call.ctx.Err()
		default:
			waiting = append(waiting, call)
		}
	}
	return waiting
}

// nextBatch takes the first unsent records that fit in limit bytes, and at least one.
func nextBatch(calls []*appendCall, limit int) (batch []*Record, size int) {
	for _, call := range calls {
		unsent := call.unsent()
		for i, record := range unsent {
			grown := size + recordOverheadBytes + len(record.Key) + len(record.Value)
			for _, header := range record.Headers {
				grown += headerOverheadBytes + len(header.Key) + len(header.Value)
			}
			if grown > limit && len(batch) > 0 {
				return batch, size
			}
			batch, size = append(batch, &unsent[i]), grown
		}
	}
	return batch, size
}

func acknowledge(calls []*appendCall, offset int64, count int) {
	end := offset + int64(count)
	for _, call := range calls {
		for ; offset < end && len(call.unsent()) > 0; offset++ {
			call.offsets = append(call.offsets, offset)
		}
	}
}

// produce sends one batch, once: a second try after an unclear failure could store it twice.
// What can be repeated is a read, so after a pause or a failure one finds the leader first.
func (t *Topic) produce(batch []*Record) (baseOffset int64, err error) {
	ctx := t.client.open
	select {
	case <-time.After(time.Until(t.nextWrite)):
	case <-ctx.Done():
	}
	if err = t.CheckSafe(ctx); err == nil && time.Since(t.lastWrite) > staleAfter {
		_, err = t.listOffset(ctx, 0, kafka.LastOffset, kafka.ReadUncommitted)
	}
	if err != nil {
		return 0, err
	}
	response, err := t.client.kafka.Produce(ctx, &kafka.ProduceRequest{
		Topic: t.name, RequiredAcks: kafka.RequireAll, Compression: kafka.Zstd, Records: &batchReader{rest: batch},
	})
	if err == nil {
		err, t.nextWrite = response.Error, time.Now().Add(response.Throttle)
		if response.Throttle > longestMute {
			t.client.reconnect()
		}
	}
	switch {
	case err == nil:
		t.lastWrite = time.Now()
		t.lastFailure.Store(nil)
		return response.BaseOffset, nil
	case ctx.Err() != nil:
		return 0, ErrClosed
	case !isRefusal(err):
		t.lastWrite = time.Time{}
		t.seenSafe.Store(nil)
		t.lastFailure.Store(&writeFailure{err, time.Now()})
		t.client.reconnect()
	}
	return 0, err
}

func isTooLarge(err error) bool {
	return errors.Is(err, kafka.MessageSizeTooLarge) || errors.Is(err, kafka.RecordListTooLarge)
}

// isRefusal reports whether the broker turned a whole batch down because of what is in it.
func isRefusal(err error) bool {
	return isTooLarge(err) || errors.Is(err, kafka.InvalidTimestamp) || errors.Is(err, kafka.InvalidRecord)
}

// batchReader hands records to kafka-go's encoder one at a time.
type batchReader struct {
	rest    []*Record
	current kafka.Record
}

func (b *batchReader) ReadRecord() (*kafka.Record, error) {
	if len(b.rest) == 0 {
		return nil, io.EOF
	}
	record, headers := b.rest[0], b.current.Headers[:0]
	for _, header := range record.Headers {
		headers = append(headers, kafka.Header(header))
	}
	b.rest = b.rest[1:]
	// The encoder writes the current time in place of 0.
	b.current = kafka.Record{Time: time.UnixMilli(record.Time), Key: kafka.NewBytes(record.Key), Value: kafka.NewBytes(record.Value), Headers: headers}
	return &b.current, nil
}
