package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxTimestampLead is how far ahead of the broker's clock a new topic lets a record's timestamp be.
const MaxTimestampLead = time.Hour

const (
	maxReplicas = 3
	// trustedFor is how long a topic counts as safe after its settings were read.
	trustedFor = 2 * time.Second
)

// UnsafeTopicError says that an existing topic would lose or alter records.
type UnsafeTopicError struct {
	Topic    string
	Problems []string // each a finding and its effect
	Command  string   // for a shell, with Kafka's own tools; it fixes them all
}

func (e *UnsafeTopicError) Error() string {
	return fmt.Sprintf("Kafka topic %s is not safe for a ledger: %s. Fix it with: %s",
		e.Topic, strings.Join(e.Problems, "; "), e.Command)
}

// A setting is given to a new topic and, if it has an accepts function, demanded of an existing one.
type setting struct {
	name, value string
	accepts     func(found string) bool // found is empty if the broker does not report it
	harm        string
}

func (t *Topic) settingsFor(replicas int) []setting {
	negative := func(found string) bool { return strings.HasPrefix(found, "-") }
	atLeast := func(needed int) func(string) bool {
		return func(found string) bool { n, err := strconv.Atoi(found); return err != nil || n >= needed }
	}
	inSync := inSyncFor(replicas)
	settings := []setting{
		{"retention.ms", "-1", negative, "deletes old records"},
		{"retention.bytes", "-1", negative, "deletes records as the topic grows"},
		{"cleanup.policy", "delete", func(found string) bool { return !strings.Contains(found, "compact") },
			"deletes records that share a key"},
		{"unclean.leader.election.enable", "false", func(found string) bool { return !strings.EqualFold(found, "true") },
			"lets a replica that lacks records lead"},
		{"min.insync.replicas", strconv.Itoa(inSync), atLeast(inSync), "acknowledges records that only one broker holds"},
		{"message.timestamp.type", "CreateTime", func(found string) bool { return found != "LogAppendTime" },
			"overwrites the timestamps that a restore must keep"},
		{name: "message.timestamp.after.max.ms", value: strconv.FormatInt(MaxTimestampLead.Milliseconds(), 10)},
		{name: "message.timestamp.before.max.ms", value: strconv.FormatInt(math.MaxInt64, 10)},
	}
	// Headers and the batch take some room, and compression may add a little.
	const usualLimit, overheadBytes = 1_000_000, 4 << 10
	if needed := t.RecordBytes + t.RecordBytes/128 + overheadBytes; needed > usualLimit {
		settings = append(settings, setting{"max.message.bytes", strconv.Itoa(needed), atLeast(needed), "has no room for the largest record"})
	}
	return settings
}

// CheckSafe returns nil only if the topic was just seen to keep every record, and an *UnsafeTopicError if it would not.
// Append calls it before each batch.
func (t *Topic) CheckSafe(ctx context.Context) error {
	unsafe, err := onLeader(ctx, t, func(ctx context.Context, found layout) (*UnsafeTopicError, error) {
		if at := t.seenSafe.Load(); at != nil && time.Since(*at) < trustedFor {
			return nil, nil //nolint:nilnil // nothing was found
		}
		asked := time.Now()
		values, err := t.configuration(ctx, found.leader)
		if err != nil {
			return nil, err
		}
		unsafe := t.judge(values, found)
		if unsafe == nil {
			t.seenSafe.Store(&asked)
		}
		return unsafe, nil
	})
	if unsafe != nil {
		return unsafe
	}
	return t.failed("check", err)
}

// configuration asks the leader. kafka-go would ask any broker, and fail a write for one that the log does not need.
func (t *Topic) configuration(ctx context.Context, leader string) (map[string]string, error) {
	request := &kmsg.DescribeConfigsRequest{
		Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name}},
	}
	response, err := ask[*kmsg.DescribeConfigsResponse](ctx, t.client, leader, request)
	if err != nil || len(response.Resources) == 0 {
		return nil, cmp.Or(err, errEmptyAnswer)
	}
	values := map[string]string{}
	for _, entry := range response.Resources[0].Configs {
		values[entry.Name] = *cmp.Or(entry.Value, new(""))
	}
	if err = brokerError(response.Resources[0].ErrorCode); errors.Is(err, kafka.TopicAuthorizationFailed) {
		err = fmt.Errorf("nothing is written until its settings can be read, which takes the right DescribeConfigs: %w", err)
	}
	return values, err
}

// judge returns nil for a topic that is safe.
func (t *Topic) judge(values map[string]string, found layout) *UnsafeTopicError {
	var problems, commands, fixes []string
	replicas := slices.Clone(found.partitions[0].ReplicaNodes)
	if needed := min(maxReplicas, len(found.brokers)); len(replicas) < needed {
		problems = append(problems, fmt.Sprintf("it is kept on %d of the %d brokers, and needs %d to outlast the loss of one",
			len(replicas), len(found.brokers), needed))
		others := slices.DeleteFunc(slices.Clone(found.brokers), func(id int32) bool { return slices.Contains(replicas, id) })
		replicas = append(replicas, others[:needed-len(replicas)]...)
		commands = append(commands, fmt.Sprintf(`echo '{"version":1,"partitions":[{"topic":%q,"partition":0,"replicas":%s}]}' | %s`,
			t.name, strings.ReplaceAll(fmt.Sprint(replicas), " ", ","),
			t.client.tool("kafka-reassign-partitions.sh", "--execute --additional --reassignment-json-file /dev/stdin")))
	}
	for _, s := range t.settingsFor(len(replicas)) {
		if s.accepts != nil && !s.accepts(values[s.name]) {
			problems = append(problems, fmt.Sprintf("%s=%s %s", s.name, cmp.Or(values[s.name], "(not reported)"), s.harm))
			fixes = append(fixes, s.name+"="+s.value)
		}
	}
	if len(fixes) > 0 {
		commands = append(commands, t.client.tool("kafka-configs.sh",
			"--alter --entity-type topics --entity-name "+t.name+" --add-config "+strings.Join(fixes, ",")))
	}
	if len(problems) == 0 {
		return nil
	}
	return &UnsafeTopicError{Topic: t.name, Problems: problems, Command: strings.Join(commands, " && ")}
}

// checkPartitions refuses to start books from a topic over which producers would spread their records. Kafka cannot remove a
// partition, so a topic that holds a log is let through once the others are empty, and StrayRecords watches them.
func (t *Topic) checkPartitions(ctx context.Context) error {
	found, err := retry(ctx, t.client, t.layout)
	if err != nil || len(found.partitions) == 1 {
		return t.failed("check", err)
	}
	strays, strayErr := t.StrayRecords(ctx)
	end, err := t.End(ctx)
	problem := fmt.Sprintf("it has %d partitions, and only partition 0 is the log", len(found.partitions))
	switch {
	case err != nil || strayErr != nil:
		return cmp.Or(err, strayErr)
	case strays > 0:
		var others []string
		for _, partition := range found.partitions[1:] {
			others = append(others, fmt.Sprintf(`{"topic":%q,"partition":%d,"offset":-1}`, t.name, partition.PartitionIndex))
		}
		problems := []string{problem, fmt.Sprintf("the others hold %d records, which this command deletes, so first send them again to partition 0", strays)}
		return &UnsafeTopicError{Topic: t.name, Problems: problems, Command: fmt.Sprintf(`echo '{"version":1,"partitions":[%s]}' | %s`,
			strings.Join(others, ","), t.client.tool("kafka-delete-records.sh", "--offset-json-file /dev/stdin"))}
	case end == 0:
		problems := []string{problem, "it is empty, and the next start makes a new one"}
		return &UnsafeTopicError{Topic: t.name, Problems: problems, Command: t.client.tool("kafka-topics.sh", "--delete --topic "+t.name)}
	}
	return nil
}

// tool returns a command line for one of Kafka's own tools.
func (c *Client) tool(name, arguments string) string {
	return name + " --bootstrap-server " + strings.Join(c.brokers, ",") + " " + arguments
}
