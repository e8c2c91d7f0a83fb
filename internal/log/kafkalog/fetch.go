package kafkalog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchBytes = 1 << 20
	// fetchVersion is the newest that kafka-go negotiates. Kafka has had it since 2.3.
	fetchVersion = 11
	// maxResponseBytes is far above any batch that a broker accepts.
	maxResponseBytes = 1 << 30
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
	return t.fetch(ctx, &rawFetch{t.name, offset, maxWait, fetchBytes, kafka.ReadCommitted})
}

// Peek is Fetch for a look at one record: it does not wait, and reads only the batch that holds the offset.
func (t *Topic) Peek(ctx context.Context, offset int64) (Page, error) {
	return t.fetch(ctx, &rawFetch{t.name, offset, 0, 1, kafka.ReadCommitted})
}

// FirstTime returns the timestamp of the first record from an offset on, even one that an open transaction holds back.
// It returns false if there is none.
func (t *Topic) FirstTime(ctx context.Context, offset int64) (int64, bool, error) {
	for {
		page, err := t.fetch(ctx, &rawFetch{t.name, offset, 0, 1, kafka.ReadUncommitted})
		switch {
		case len(page.Records) > 0:
			return page.Records[0].Time, true, nil
		case err != nil || page.Next == offset:
			return 0, false, err
		}
		offset = page.Next // Past transaction markers.
	}
}

func (t *Topic) fetch(ctx context.Context, request *rawFetch) (Page, error) {
	var partition *kmsg.FetchResponseTopicPartition
	err := t.onLeader(ctx, func(ctx context.Context) error {
		response, err := roundTrip[*rawFetchResponse](ctx, t.client, max(request.maxWait, 0), request)
		if err != nil {
			return err
		}
		partition, err = response.partition()
		return err
	})
	var page Page
	if err == nil {
		page, err = decodePage(partition, request.offset)
	}
	if err != nil {
		return Page{}, t.failed(fmt.Sprintf("read offset %d of", request.offset), err)
	}
	return page, nil
}

// rawFetch travels over kafka-go's connections but keeps the batches as bytes. kafka-go's own
// decoder drops where a batch ends and the broker's timestamps, and sets no bound on memory.
type rawFetch struct {
	topic     string
	offset    int64
	maxWait   time.Duration
	maxBytes  int32
	isolation kafka.IsolationLevel
}

var (
	_ protocol.BrokerMessage = (*rawFetch)(nil)
	_ protocol.RawExchanger  = (*rawFetch)(nil)
)

func (*rawFetch) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's interface

func (*rawFetch) Required(map[protocol.ApiKey]int16) bool { return true }

func (f *rawFetch) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	route := fetch.Request{Topics: []fetch.RequestTopic{{Topic: f.topic, Partitions: make([]fetch.RequestPartition, 1)}}}
	return route.Broker(cluster)
}

func (f *rawFetch) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	const correlationID = math.MaxInt32
	request := &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, IsolationLevel: int8(f.isolation),
		MaxWaitTime: int32(min(max(f.maxWait.Milliseconds(), 0), math.MaxInt32)), MinBytes: 1, MaxBytes: f.maxBytes,
		Topics: []fetch.RequestTopic{{Topic: f.topic, Partitions: []fetch.RequestPartition{{
			FetchOffset: f.offset, CurrentLeaderEpoch: -1, LogStartOffset: -1, PartitionMaxBytes: f.maxBytes,
		}}}},
	}
	if err := protocol.WriteRequest(conn, fetchVersion, correlationID, DefaultPrefix, request); err != nil {
		return nil, err
	}
	var header [8]byte // size and correlation id
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size < 4 || size > maxResponseBytes || binary.BigEndian.Uint32(header[4:]) != correlationID {
		return nil, fmt.Errorf("the broker's answer starts with %x, which is no fetch response", header)
	}
	body := make([]byte, size-4)
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	response := &rawFetchResponse{kmsg.FetchResponse{Version: fetchVersion}}
	return response, response.body.ReadFrom(body)
}

type rawFetchResponse struct{ body kmsg.FetchResponse }

func (*rawFetchResponse) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's interface

func (r *rawFetchResponse) partition() (*kmsg.FetchResponseTopicPartition, error) {
	if err := brokerError(r.body.ErrorCode); err != nil {
		return nil, err
	}
	if len(r.body.Topics) == 0 || len(r.body.Topics[0].Partitions) == 0 {
		// This is how a broker answers a client that is over its quota.
		return nil, fmt.Errorf("%w for %d ms", kafka.ThrottlingQuotaExceeded, r.body.ThrottleMillis)
	}
	partition := &r.body.Topics[0].Partitions[0]
	err := brokerError(partition.ErrorCode)
	if errors.Is(err, kafka.OffsetOutOfRange) {
		err = ErrOutOfRange
	}
	return partition, err
}
