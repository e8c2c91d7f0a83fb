package kafkalog

import (
	"cmp"
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
)

// Bounds returns the log's first offset and its last stable offset, which is
// the offset after the last record that no open transaction holds back.
func (t *Topic) Bounds(ctx context.Context) (start, end int64, err error) {
	start, end, err = t.partitionBounds(ctx, 0, kafka.ReadCommitted)
	return start, end, t.failed("find the end of", err)
}

// End returns the offset after the last acknowledged record, even if an open transaction holds that back.
func (t *Topic) End(ctx context.Context) (int64, error) {
	end, err := t.listOffset(ctx, 0, kafka.LastOffset, kafka.ReadUncommitted)
	return end, t.failed("find the end of", err)
}

// StrayRecords counts the offsets used on partitions other than 0, which are no part of the log.
// A partition that someone has just added is noticed within five seconds.
func (t *Topic) StrayRecords(ctx context.Context) (count int64, err error) {
	found, err := retry(ctx, t.client, t.layout)
	for partition := 1; err == nil && partition < len(found.partitions); partition++ {
		var start, end int64
		start, end, err = t.partitionBounds(ctx, int32(partition), kafka.ReadUncommitted)
		count += end - start
	}
	return count, t.failed("count stray records of", err)
}

func (t *Topic) partitionBounds(ctx context.Context, partition int32, isolation kafka.IsolationLevel) (start, end int64, err error) {
	if start, err = t.listOffset(ctx, partition, kafka.FirstOffset, isolation); err == nil {
		end, err = t.listOffset(ctx, partition, kafka.LastOffset, isolation)
	}
	return start, end, err
}

func (t *Topic) listOffset(ctx context.Context, partition int32, which int64, isolation kafka.IsolationLevel) (int64, error) {
	return onLeader(ctx, t, func(ctx context.Context, _ layout) (int64, error) {
		response, err := roundTrip[*listoffsets.Response](ctx, t.client, &listoffsets.Request{
			ReplicaID: -1, IsolationLevel: int8(isolation),
			Topics: []listoffsets.RequestTopic{{Topic: t.name, Partitions: []listoffsets.RequestPartition{{
				Partition: partition, CurrentLeaderEpoch: -1, Timestamp: which,
			}}}},
		})
		if err != nil || len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
			return 0, cmp.Or(err, errEmptyAnswer)
		}
		answer := response.Topics[0].Partitions[0]
		return answer.Offset, brokerError(answer.ErrorCode)
	})
}

// Last returns the log's last committed record, and false if it has none.
func (t *Topic) Last(ctx context.Context) (last Record, found bool, err error) {
	start, end, err := t.Bounds(ctx)
	// The log may end in any number of markers and aborted records, so look back ever further.
	for span := int64(1); err == nil && !found && end > start; span, end = span*4, end-span {
		for next := max(start, end-span); next < end; {
			page, err := t.Fetch(ctx, next, StoredWait)
			if err != nil || page.Next == next {
				return Record{}, false, cmp.Or(err, t.failed("read", fmt.Errorf("the broker has nothing at offset %d, though the log reached %d", next, end)))
			}
			if next = page.Next; len(page.Records) > 0 {
				last, found = page.Records[len(page.Records)-1], true
			}
		}
	}
	return last, found, err
}

// CopyOffset stores the next offset to read in the consumer group named as the prefix,
// where the usual lag tools find it. The ledger never reads it back.
func (t *Topic) CopyOffset(ctx context.Context, next int64) error {
	_, err := onLeader(ctx, t, func(ctx context.Context, _ layout) (*kafka.OffsetCommitResponse, error) {
		response, err := t.client.kafka.OffsetCommit(ctx, &kafka.OffsetCommitRequest{
			GroupID: t.client.group, GenerationID: -1, Topics: map[string][]kafka.OffsetCommit{t.name: {{Offset: next}}},
		})
		if err != nil || len(response.Topics[t.name]) == 0 {
			return nil, cmp.Or(err, errEmptyAnswer)
		}
		return response, response.Topics[t.name][0].Error
	})
	return t.failed("commit an offset of", err)
}
