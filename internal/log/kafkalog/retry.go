package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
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
func retry[T any](ctx context.Context, c *Client, operation func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	var giveUp time.Time
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := operation(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrOutOfRange) || isDenial(err) {
			return result, backoff.Permanent(err)
		}
		c.reconnect()
		if giveUp.IsZero() && !isTimeout(err) {
			giveUp = time.Now().Add(electionPatience)
		} else if !isTransient(err) || time.Now().After(giveUp) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Millisecond, Multiplier: 10, MaxInterval: retryPause}))
	if c.open.Err() != nil {
		err = ErrClosed
	}
	return result, err
}

// onLeader is retry for an operation on the partition. It looks the topic up first, because
// kafka-go routes by cached metadata and calls a topic missing when the cluster is unreachable.
func onLeader[T any](ctx context.Context, t *Topic, operation func(context.Context, layout) (T, error)) (T, error) {
	return retry(ctx, t.client, func(ctx context.Context) (none T, err error) {
		found, err := t.layout(ctx)
		if err != nil || found.leader == "" {
			return none, cmp.Or[error](err, kafka.LeaderNotAvailable)
		}
		return operation(ctx, found)
	})
}

type layout struct {
	brokers    []int32                      // the ids of those that are running
	partitions []metadata.ResponsePartition // by index
	leader     string                       // the address of partition 0's, if it has one
}

// layout reads the transport's cached metadata. With ErrNoTopic it still lists the brokers.
func (t *Topic) layout(ctx context.Context) (layout, error) {
	response, err := roundTrip[*metadata.Response](ctx, t.client, &metadata.Request{TopicNames: []string{t.name}})
	if err != nil {
		return layout{}, err
	}
	topic := response.Topics[0]
	found := layout{partitions: topic.Partitions}
	for _, broker := range response.Brokers {
		found.brokers = append(found.brokers, broker.NodeID)
		if len(topic.Partitions) > 0 && topic.Partitions[0].LeaderID == broker.NodeID {
			found.leader = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
		}
	}
	if kafka.Error(topic.ErrorCode) == kafka.UnknownTopicOrPartition {
		return found, ErrNoTopic
	}
	return found, brokerError(topic.ErrorCode)
}

func roundTrip[R protocol.Message](ctx context.Context, c *Client, request protocol.Message) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := c.transport.RoundTrip(ctx, c.kafka.Addr, request)
	answer, _ := response.(R)
	return answer, err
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

func isDenial(err error) bool {
	return errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.GroupAuthorizationFailed)
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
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
