package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/segmentio/kafka-go"
)

const (
	maxReplicas = 3
	// creationPatience is how long a new topic may take to reach every broker and get a leader.
	creationPatience = 30 * time.Second
)

// UnsafeTopicError says that an existing topic's settings would lose or alter records.
type UnsafeTopicError struct {
	Topic    string
	Problems []string // each a setting, its value and its effect
	Command  string   // the kafka-configs.sh command that fixes them all
}

func (e *UnsafeTopicError) Error() string {
	return fmt.Sprintf("Kafka topic %s is not safe for a ledger: %s. Fix it with: %s",
		e.Topic, strings.Join(e.Problems, "; "), e.Command)
}

// A setting is given to a new topic and, if it has an accepts function, demanded of an existing one.
type setting struct {
	name, value string
	accepts     func(found string) bool
	harm        string
}

func settingsFor(replicas int) []setting {
	negative := func(found string) bool { return strings.HasPrefix(found, "-") }
	inSync := inSyncFor(replicas)
	return []setting{
		{"retention.ms", "-1", negative, "deletes old records"},
		{"retention.bytes", "-1", negative, "deletes records as the topic grows"},
		{"cleanup.policy", "delete", func(found string) bool { return !strings.Contains(found, "compact") },
			"deletes records that share a key"},
		{"unclean.leader.election.enable", "false", func(found string) bool { return !strings.EqualFold(found, "true") },
			"lets a replica that lacks records lead"},
		{"min.insync.replicas", strconv.Itoa(inSync), func(found string) bool { n, _ := strconv.Atoi(found); return n >= inSync },
			"acknowledges records that only one broker holds"},
		{"message.timestamp.type", "CreateTime", func(found string) bool { return found == "CreateTime" },
			"overwrites the timestamps that a restore must keep"},
		{name: "message.timestamp.after.max.ms", value: strconv.FormatInt(time.Hour.Milliseconds(), 10)},
		{name: "message.timestamp.before.max.ms", value: strconv.FormatInt(math.MaxInt64, 10)},
	}
}

// Ensure checks that the topic exists and keeps every record, or returns an *UnsafeTopicError.
// A missing topic is created if create is set, and is ErrNoTopic otherwise.
func (t *Topic) Ensure(ctx context.Context, create bool) error {
	t.client.reconnect()
	err := t.check(ctx)
	if !create || !errors.Is(err, ErrNoTopic) {
		return err
	}
	if _, err := retry(ctx, t.client, t.create); err != nil {
		return t.failed("create", err)
	}
	_, err = backoff.Retry(ctx, func() (end int64, err error) {
		if err = t.check(ctx); err == nil {
			end, err = t.End(ctx)
		}
		if spreading := errors.Is(err, ErrNoTopic) || isTransient(err); !spreading {
			err = backoff.Permanent(err)
		}
		return end, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(retryPause)), backoff.WithMaxElapsedTime(creationPatience))
	return err
}

func (t *Topic) create(ctx context.Context) (*kafka.CreateTopicsResponse, error) {
	found, err := t.layout(ctx)
	if !errors.Is(err, ErrNoTopic) {
		return nil, err
	}
	topic := kafka.TopicConfig{Topic: t.name, NumPartitions: 1, ReplicationFactor: min(maxReplicas, found.brokers)}
	for _, s := range settingsFor(topic.ReplicationFactor) {
		topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: s.name, ConfigValue: s.value})
	}
	response, err := t.client.kafka.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
	if err == nil && !errors.Is(response.Errors[t.name], kafka.TopicAlreadyExists) { // Another instance may be quicker.
		err = response.Errors[t.name]
	}
	return response, err
}

func (t *Topic) check(ctx context.Context) error {
	verdict, err := onLeader(ctx, t, func(ctx context.Context, found layout) (verdict, err error) {
		response, err := t.client.kafka.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{
			Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: t.name}},
		})
		if err != nil || len(response.Resources) == 0 {
			return nil, cmp.Or(err, errEmptyAnswer)
		}
		values := map[string]string{}
		for _, entry := range response.Resources[0].ConfigEntries {
			values[entry.ConfigName] = entry.ConfigValue
		}
		return t.judge(values, len(found.partitions[0].ReplicaNodes)), response.Resources[0].Error
	})
	return cmp.Or(t.failed("check", err), verdict)
}

func (t *Topic) judge(values map[string]string, replicas int) error {
	var problems, fixes []string
	for _, s := range settingsFor(replicas) {
		if found, reported := values[s.name]; reported && s.accepts != nil && !s.accepts(found) {
			problems = append(problems, fmt.Sprintf("%s=%s %s", s.name, found, s.harm))
			fixes = append(fixes, s.name+"="+s.value)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return &UnsafeTopicError{Topic: t.name, Problems: problems, Command: fmt.Sprintf(
		"kafka-configs.sh --bootstrap-server %s --alter --entity-type topics --entity-name %s --add-config %s",
		strings.Join(t.client.brokers, ","), t.name, strings.Join(fixes, ","))}
}
