package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/segmentio/kafka-go"
)

// creationPatience is how long a new topic may take to reach every broker and get a leader.
const creationPatience = 30 * time.Second

// Ensure checks afresh that the topic exists and keeps every record, or returns an *UnsafeTopicError. With create, which is
// for a ledger that has no books yet, it makes a missing topic and checks the partitions too. Otherwise that is ErrNoTopic.
func (t *Topic) Ensure(ctx context.Context, create bool) error {
	t.client.reconnect()
	t.seenSafe.Store(nil)
	err := t.CheckSafe(ctx)
	switch _, unsafe := errors.AsType[*UnsafeTopicError](err); {
	case !create:
		return err
	case errors.Is(err, ErrNoTopic):
		return t.createAndAwait(ctx)
	case t == t.client.events && (err == nil || unsafe): // Only the ledger writes to the other topic.
		// This comes first, since its fix may be to delete the topic.
		return cmp.Or(t.checkPartitions(ctx), err)
	}
	return err
}

func (t *Topic) createAndAwait(ctx context.Context) error {
	if _, err := retry(ctx, t.client, t.create); err != nil {
		return t.failed("create", err)
	}
	_, err := backoff.Retry(ctx, func() (end int64, err error) {
		if err = t.CheckSafe(ctx); err == nil {
			end, err = t.End(ctx)
		}
		if spreading := errors.Is(err, ErrNoTopic) || isTransient(err); !spreading {
			err = backoff.Permanent(err)
		}
		return end, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(retryPause)), backoff.WithMaxElapsedTime(creationPatience))
	return err
}

// create asks for the most, and settles for what the cluster has. Only the controller knows of brokers that are down,
// and it places replicas on them too. Kafka before 3.6 lacks the settings that are not demanded.
func (t *Topic) create(ctx context.Context) (layout, error) {
	found, err := t.layout(ctx)
	if !errors.Is(err, ErrNoTopic) {
		return found, err
	}
	for replicas, demandedOnly := maxReplicas, false; ; {
		settings := slices.DeleteFunc(t.settingsFor(replicas), func(s setting) bool { return demandedOnly && s.accepts == nil })
		topic := kafka.TopicConfig{Topic: t.name, NumPartitions: 1, ReplicationFactor: replicas}
		for _, s := range settings {
			topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: s.name, ConfigValue: s.value})
		}
		response, err := t.client.kafka.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
		if err != nil {
			return found, err
		}
		switch err := response.Errors[t.name]; {
		case err == nil || errors.Is(err, kafka.TopicAlreadyExists): // Another instance may be quicker.
			return found, nil
		case errors.Is(err, kafka.InvalidReplicationFactor) && replicas > max(1, len(found.brokers)):
			replicas--
		case (errors.Is(err, kafka.InvalidConfiguration) || errors.Is(err, kafka.PolicyViolation)) && !demandedOnly:
			demandedOnly = true
		default:
			return found, fmt.Errorf("%w. To make it by hand, leave out any setting that the cluster fixes itself from: %s",
				err, t.creationCommand(min(maxReplicas, len(found.brokers))))
		}
	}
}

func (t *Topic) creationCommand(replicas int) string {
	arguments := fmt.Sprintf("--create --topic %s --partitions 1 --replication-factor %d", t.name, replicas)
	for _, s := range t.settingsFor(replicas) {
		if s.accepts != nil {
			arguments += " --config " + s.name + "=" + s.value
		}
	}
	return t.client.tool("kafka-topics.sh", arguments)
}
