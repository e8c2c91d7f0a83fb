package kafkalog_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A fixture is a ledger's events topic, and a second Kafka client that plays everyone else.
type fixture struct {
	*kafkalog.Topic
	t      testing.TB
	config kafkalog.Config
	client *kafkalog.Client
	other  *kgo.Client
}

func withoutTopic(t testing.TB, config kafkalog.Config) *fixture {
	client := kafkalog.Open(config)
	t.Cleanup(client.Close)
	f := &fixture{Topic: client.Events(), t: t, config: config, client: client}
	f.other = f.producer()
	return f
}

func withTopic(t testing.TB) *fixture {
	t.Helper()
	f := withoutTopic(t, testenv.Kafka(t))
	must.OK(t, f.Ensure(t.Context(), true))
	return f
}

// withForeignTopic starts from a topic that someone else created, with no limit on retention unless the settings give one.
func withForeignTopic(t testing.TB, settings map[string]string) *fixture {
	t.Helper()
	return withoutTopic(t, testenv.Kafka(t)).createByHand(1, 1, settings)
}

func (f *fixture) createByHand(partitions int32, replicas int16, settings map[string]string) *fixture {
	t := f.t
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: f.Name(), NumPartitions: partitions, ReplicationFactor: replicas}
	if settings["retention.ms"] == "" {
		topic.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: "retention.ms", Value: new("-1")}}
	}
	for name, value := range settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(t.Context(), f.other)
	must.OK(t, err)
	must.OK(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	f.awaitEnd(0)
	return f
}

func (f *fixture) producer(options ...kgo.Opt) *kgo.Client {
	producer, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.config.Brokers...), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.DefaultProduceTopic(f.Name()), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must.OK(f.t, err)
	f.t.Cleanup(producer.Close)
	return producer
}

func (f *fixture) appendValues(values ...string) []int64 {
	f.t.Helper()
	records := make([]kafkalog.Record, len(values))
	for i, value := range values {
		records[i].Value = []byte(value)
	}
	offsets, err := f.Append(f.t.Context(), records)
	must.OK(f.t, err)
	return offsets
}

// readFrom reads to the log's end, and fails if a fetch makes no progress.
func (f *fixture) readFrom(offset int64) (records []kafkalog.Record) {
	f.t.Helper()
	for {
		page, err := f.Fetch(f.t.Context(), offset, 0)
		must.OK(f.t, err)
		records = append(records, page.Records...)
		if page.Next >= page.End {
			return records
		}
		if page.Next <= offset {
			f.t.Fatalf("stuck at offset %d of %d", offset, page.End)
		}
		offset = page.Next
	}
}

func (f *fixture) valuesFrom(offset int64) (values []string) {
	f.t.Helper()
	for _, record := range f.readFrom(offset) {
		values = append(values, string(record.Value))
	}
	return values
}

func (f *fixture) awaitEnd(want int64) {
	f.t.Helper()
	must.Eventually(f.t, func() error {
		_, end, err := f.Bounds(f.t.Context())
		if err == nil && end != want {
			err = fmt.Errorf("the log ends at %d, want %d", end, want)
		}
		return err
	})
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Fatalf("(-want +got):\n%.2000s", difference)
	}
}

func incompressible(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}
