package kafkalog_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// refusal demands an *UnsafeTopicError that has all the texts, and returns its command.
func refusal(t *testing.T, err error, texts ...string) string {
	t.Helper()
	unsafe, ok := errors.AsType[*kafkalog.UnsafeTopicError](err)
	if !ok || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		t.Fatalf("got %v, want a refusal with %q", err, texts)
	}
	return unsafe.Command
}

func onMockCluster(t *testing.T, brokers int) (*fixture, *kfake.Cluster) {
	t.Helper()
	cluster := must.Get(kfake.NewCluster(kfake.NumBrokers(brokers)))(t)
	t.Cleanup(cluster.Close)
	return withoutTopic(t, kafkalog.Config{Brokers: cluster.ListenAddrs()}), cluster
}

func TestNothingIsWrittenWhileATopicIsUnsafe(t *testing.T) {
	t.Parallel()
	f := withForeignTopic(t, map[string]string{"retention.ms": "604800000"})
	write := func() error {
		_, err := f.Append(t.Context(), []kafkalog.Record{{}})
		return err
	}
	refusal(t, write(), "retention.ms=604800000")
	same(t, must.Get(f.End(t.Context()))(t), 0)

	testenv.SetTopic(t, f.config.Brokers, f.Name(), "retention.ms=-1")
	must.Eventually(t, write)

	testenv.SetTopic(t, f.config.Brokers, f.Name(), "retention.bytes=1000000")
	must.Eventually(t, func() error {
		if write() == nil {
			return errors.New("writes are still taken")
		}
		return nil
	})
	refusal(t, write(), "retention.bytes=1000000")
	refusal(t, f.CheckWritable(t.Context()), "retention.bytes=1000000")
}

func TestARetentionThatIsNotReportedIsNotTrusted(t *testing.T) {
	t.Parallel()
	f, cluster := onMockCluster(t, 1)
	must.OK(t, f.Ensure(t.Context(), true))
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		response.Resources = []kmsg.DescribeConfigsResponseResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: f.Name()}}
		return response, nil, true
	})
	refusal(t, f.Ensure(t.Context(), false), "retention.ms=(not reported)")
}

func TestATopicNeedsAReplicaOnEachBrokerUpToThree(t *testing.T) {
	t.Parallel()
	for brokers := 1; brokers <= 4; brokers++ {
		needed := min(brokers, 3)
		for replicas := 1; replicas < needed; replicas++ {
			f, _ := onMockCluster(t, brokers)
			err := f.createByHand(1, int16(replicas), nil).Ensure(t.Context(), false)
			command := refusal(t, err, fmt.Sprintf("kept on %d of the %d brokers", replicas, brokers), "kafka-reassign-partitions.sh")
			same(t, strings.HasSuffix(command, "min.insync.replicas=2"), needed == 3)
		}
		f, _ := onMockCluster(t, brokers)
		must.OK(t, f.Ensure(t.Context(), true))
		made := must.Get(new(kmsg.MetadataRequest{Version: 1}).RequestWith(t.Context(), f.other))(t)
		same(t, len(made.Topics[0].Partitions[0].Replicas), needed)
	}
}

func TestNoBooksAreStartedOnSeveralPartitions(t *testing.T) {
	t.Parallel()
	classpath := os.Getenv("ALLOCLEDGER_TEST_KAFKA_CLASSPATH")
	for _, test := range []struct {
		name, fix string
		filled    []int32
	}{
		{"empty", "kafka-topics.sh", nil},
		{"spread", "kafka-delete-records.sh", []int32{0, 2, 5}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := withoutTopic(t, testenv.Kafka(t)).createByHand(6, 1, nil)
			for _, partition := range test.filled {
				must.OK(t, f.other.ProduceSync(t.Context(), &kgo.Record{Partition: partition}).FirstErr())
			}
			command := refusal(t, f.Ensure(t.Context(), true), "6 partitions", test.fix)
			if classpath != "" {
				testenv.RunKafkaTools(t, classpath, command)
				must.Eventually(t, func() error { return f.Ensure(t.Context(), true) })
				same(t, len(f.readFrom(0)), min(1, len(test.filled)))
			}
		})
	}
}

// refuseSetting makes a cluster turn down every new topic that has a setting.
func refuseSetting(cluster *kfake.Cluster, name string, why *kerr.Error) {
	cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		topic, response := request.(*kmsg.CreateTopicsRequest).Topics[0], request.ResponseKind().(*kmsg.CreateTopicsResponse)
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic.Topic, ErrorCode: why.Code, ErrorMessage: new("not " + name)}}
		return response, nil, slices.ContainsFunc(topic.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == name })
	})
}

func TestATopicIsMadeWithoutTheSettingsThatOldReleasesLack(t *testing.T) {
	t.Parallel()
	f, cluster := onMockCluster(t, 1)
	refuseSetting(cluster, "message.timestamp.after.max.ms", kerr.InvalidConfig)
	must.OK(t, f.Ensure(t.Context(), true))
	same(t, f.appendValues("a"), []int64{0})
}

func TestARefusedTopicComesWithTheCommandThatMakesItByHand(t *testing.T) {
	t.Parallel()
	f, cluster := onMockCluster(t, 3)
	refuseSetting(cluster, "min.insync.replicas", kerr.PolicyViolation)
	err := f.Ensure(t.Context(), true)
	for _, text := range []string{"not min.insync.replicas", "kafka-topics.sh", "--partitions 1 --replication-factor 3 --config retention.ms=-1"} {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

// The mock answers as Kafka 3.6 does when tiered storage takes longer than a fetch waits.
func TestStoredRecordsAreGivenTimeToComeFromTieredStorage(t *testing.T) {
	t.Parallel()
	f, cluster := onMockCluster(t, 1)
	must.OK(t, f.Ensure(t.Context(), true))
	f.appendValues("old")
	cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: f.Name(), Partitions: []kmsg.FetchResponseTopicPartition{{LastStableOffset: 1}}}}
		return response, nil, int64(request.(*kmsg.FetchRequest).MaxWaitMillis) < time.Second.Milliseconds()
	})
	same(t, len(must.Get(f.Peek(t.Context(), 0))(t).Records), 1)
	_, found, err := f.FirstTime(t.Context(), 0)
	must.OK(t, err)
	same(t, found, true)
	same(t, f.last(), "0 old")
}
