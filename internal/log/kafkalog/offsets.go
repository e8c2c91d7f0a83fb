package kafkalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
)

// Bounds returns the log's first offset and its last stable offset, which is
// the offset after the last record that no open transaction holds back.
func (t *Topic) Bounds(ctx context.Context) (start, end int64, err error) {
	err = t.onLeader(ctx, func(ctx context.Context) (err error) {
		start, end, err = t.partitionBounds(ctx, 0, kafka.ReadCommitted)
		return err
	})
	return start, end, t.failed("find the end of", err)
}

// End returns the offset after the last acknowledged record, even if an open transaction holds that back.
func (t *Topic) End(ctx context.Context) (end int64, err error) {
	err = t.onLeader(ctx, func(ctx context.Context) (err error) {
		end, err = t.listOffset(ctx, 0, kafka.LastOffset, kafka.ReadUncommitted)
		return err
	})
	return end, t.failed("find the end of", err)
}

// StrayRecords counts the offsets used on partitions other than 0, which are no part of the log.
// A partition that someone has just added is noticed within five seconds.
func (t *Topic) StrayRecords(ctx context.Context) (int64, error) {
	var count int64
	err := t.retry(ctx, func(ctx context.Context) error {
		found, err := t.layout(ctx)
		if err != nil {
			return err
		}
		count = 0
		for _, partition := range found.partitions {
			if partition.PartitionIndex == 0 {
				continue
			}
			start, end, err := t.partitionBounds(ctx, partition.PartitionIndex, kafka.ReadUncommitted)
			if err != nil {
				return err
			}
			count += end - start
		}
		return nil
	})
	return count, t.failed("count stray records of", err)
}

func (t *Topic) partitionBounds(ctx context.Context, partition int32, isolation kafka.IsolationLevel) (start, end int64, err error) {
	if start, err = t.listOffset(ctx, partition, kafka.FirstOffset, isolation); err != nil {
		return 0, 0, err
	}
	end, err = t.listOffset(ctx, partition, kafka.LastOffset, isolation)
	return start, end, err
}

func (t *Topic) listOffset(ctx context.Context, partition int32, which int64, isolation kafka.IsolationLevel) (int64, error) {
	response, err := roundTrip[*listoffsets.Response](ctx, t.client, 0, &listoffsets.Request{
		ReplicaID: -1, IsolationLevel: int8(isolation),
		Topics: []listoffsets.RequestTopic{{Topic: t.name, Partitions: []listoffsets.RequestPartition{{
			Partition: partition, CurrentLeaderEpoch: -1, Timestamp: which,
		}}}},
	})
	if err != nil {
		return 0, err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return 0, errors.New("the broker's answer lists no offset")
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, brokerError(answer.ErrorCode)
}

// Last returns the log's last committed record, and false if it has none.
func (t *Topic) Last(ctx context.Context) (Record, bool, error) {
	start, end, err := t.Bounds(ctx)
	if err != nil {
		return Record{}, false, err
	}
	// The log may end in any number of markers and aborted records, so look back ever further.
	for span := int64(1); end > start; span *= 4 {
		from := max(start, end-span)
		if last, found, err := t.lastBetween(ctx, from, end); found || err != nil {
			return last, found, err
		}
		end = from
	}
	return Record{}, false, nil
}

func (t *Topic) lastBetween(ctx context.Context, from, to int64) (last Record, found bool, err error) {
	for from < to {
		page, err := t.Fetch(ctx, from, electionPatience)
		if err != nil {
			return Record{}, false, err
		}
		if page.Next == from {
			return Record{}, false, t.failed("read", fmt.Errorf("the broker has nothing at offset %d, though the log reached %d", from, to))
		}
		if count := len(page.Records); count > 0 {
			last, found = page.Records[count-1], true
		}
		from = page.Next
	}
	return last, found, nil
}

// CopyOffset stores the next offset to read in the consumer group named as the prefix,
// where the usual lag tools find it. The ledger never reads it back.
func (t *Topic) CopyOffset(ctx context.Context, next int64) error {
	return t.failed("commit an offset of", t.onLeader(ctx, func(ctx context.Context) error {
		response, err := t.client.kafka.OffsetCommit(ctx, &kafka.OffsetCommitRequest{
			GroupID: t.client.group, GenerationID: -1,
			Topics: map[string][]kafka.OffsetCommit{t.name: {{Offset: next}}},
		})
		if err != nil {
			return err
		}
		for _, partition := range response.Topics[t.name] {
			err = errors.Join(err, partition.Error)
		}
		return err
	}))
}
