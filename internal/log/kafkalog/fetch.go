package kafkalog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchBytes = 1 << 20
	// StoredWait is the maxWait for records that are known to be there. They come at once from a broker's disk,
	// but Kafka 3.6 and 3.7 give tiered storage only as long as the fetch waits.
	StoredWait = 5 * time.Second
)

// Page is a stretch of a log. The caller owns its records.
type Page struct {
	Records []Record
	Next    int64 // the offset to fetch next, past any transaction markers and aborted records
	End     int64 // the last stable offset: the reader has caught up when Next reaches it
}

// Fetch returns the committed records from offset on, about 1 MiB of them as stored, waiting up to
// maxWait for the first. A page may be empty and still move Next on. An offset below the log's start
// or past its end is ErrOutOfRange.
func (t *Topic) Fetch(ctx context.Context, offset int64, maxWait time.Duration) (Page, error) {
	return t.fetch(ctx, offset, maxWait, fetchBytes, kafka.ReadCommitted)
}

// Peek is Fetch for a look at one record that is known to be there: it reads only the batch that holds the offset.
func (t *Topic) Peek(ctx context.Context, offset int64) (Page, error) {
	return t.fetch(ctx, offset, StoredWait, 1, kafka.ReadCommitted)
}

// FirstTime returns the timestamp of the first record from an offset on, even one that an open transaction holds back.
// It returns false if there is none.
func (t *Topic) FirstTime(ctx context.Context, offset int64) (int64, bool, error) {
	end, err := t.End(ctx)
	for page := (Page{Next: offset}); err == nil && page.Next < end; {
		// A page may hold only transaction markers.
		if page, err = t.fetch(ctx, page.Next, StoredWait, 1, kafka.ReadUncommitted); len(page.Records) > 0 {
			return page.Records[0].Time, true, nil
		}
	}
	return 0, false, err
}

// fetch has franz-go send one request and unpack the answer. No library's polling consumer will do: franz-go's steps over a
// batch whose magic byte is damaged, asks for ever for one that is cut short, and inflates a whole answer at once.
// kafka-go's checks no CRC, delivers aborted records, and skips to the log's start.
func (t *Topic) fetch(ctx context.Context, offset int64, maxWait time.Duration, maxBytes int32, isolation kafka.IsolationLevel) (Page, error) {
	request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, maxBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes, request.IsolationLevel = int32(maxWait.Milliseconds()), 1, maxBytes, int8(isolation)

	page, err := onLeader(ctx, t, func(ctx context.Context, found layout) (Page, error) {
		for {
			response, err := ask[*kmsg.FetchResponse](ctx, t.client, found.leader, request)
			switch {
			case err != nil:
				return Page{}, err
			case len(response.Topics) > 0 && len(response.Topics[0].Partitions) > 0:
				return decodePage(&response.Topics[0].Partitions[0], offset)
			case response.ThrottleMillis == 0: // Otherwise a quota is used up, and the next request waits for it.
				return Page{}, cmp.Or(brokerError(response.ErrorCode), errEmptyAnswer)
			}
		}
	})
	return page, t.failed(fmt.Sprintf("read offset %d of", offset), err)
}
