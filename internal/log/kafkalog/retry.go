package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
)

const (
	// electionPatience is how long a call waits for a cluster that answers but has no leader yet.
	electionPatience = 3 * time.Second
	retryPause       = 100 * time.Millisecond
)

// retry runs an operation that is safe to repeat. A failure gets one more try on new connections,
// since the old ones may lead to a broker that has restarted or no longer leads.
func (t *Topic) retry(ctx context.Context, operation func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.client.open, cancel)()

	var giveUp time.Time
	for t.client.open.Err() == nil {
		err := operation(ctx)
		if t.client.open.Err() != nil {
			break
		}
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrOutOfRange) {
			return err
		}
		t.client.reconnect()
		switch {
		case isTimeout(err):
			return err
		case giveUp.IsZero():
			giveUp = time.Now().Add(electionPatience)
		case !isTransient(err) || time.Now().After(giveUp):
			return err
		default:
			pause(ctx)
		}
	}
	return ErrClosed
}

// onLeader is retry for an operation on the partition. It looks the topic up first, because
// kafka-go routes by cached metadata and calls a topic missing when the cluster is unreachable.
func (t *Topic) onLeader(ctx context.Context, operation func(context.Context) error) error {
	return t.retry(ctx, func(ctx context.Context) error {
		layout, err := t.layout(ctx)
		if err != nil {
			return err
		}
		if len(layout.partitions) == 0 || layout.partitions[0].LeaderID < 0 {
			return kafka.LeaderNotAvailable
		}
		return operation(ctx)
	})
}

type layout struct {
	brokers    int
	partitions []metadata.ResponsePartition // by index
}

// layout reads the transport's cached metadata. With ErrNoTopic it still counts the brokers.
func (t *Topic) layout(ctx context.Context) (layout, error) {
	response, err := roundTrip[*metadata.Response](ctx, t.client, 0, &metadata.Request{TopicNames: []string{t.name}})
	if err != nil {
		return layout{}, err
	}
	topic := response.Topics[0]
	found := layout{brokers: len(response.Brokers), partitions: topic.Partitions}
	if kafka.Error(topic.ErrorCode) == kafka.UnknownTopicOrPartition {
		return found, ErrNoTopic
	}
	return found, brokerError(topic.ErrorCode)
}

// roundTrip sends a request that the broker may hold for up to wait.
func roundTrip[R protocol.Message](ctx context.Context, c *Client, wait time.Duration, request protocol.Message) (R, error) {
	var none R
	if len(c.brokers) == 0 {
		return none, errors.New("no Kafka broker is configured")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+wait)
	defer cancel()
	response, err := c.transport.RoundTrip(ctx, c.kafka.Addr, request)
	if err != nil {
		return none, err
	}
	return response.(R), nil
}

func brokerError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

func isTransient(err error) bool {
	code, ok := errors.AsType[kafka.Error](err)
	return ok && code.Temporary()
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(retryPause):
	}
}

// failed names the topic and the action in an error, and passes nil on.
func (t *Topic) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the broker hung up (%w); if that lasts, check the TLS and SASL settings", err)
	}
	return fmt.Errorf("%s Kafka topic %s: %w", action, t.name, err)
}
