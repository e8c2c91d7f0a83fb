package kafkalog_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// everyCall returns the error of each call that needs the broker.
func (f *fixture) everyCall(ctx context.Context) map[string]error {
	errs := map[string]error{"Ensure": f.Ensure(ctx, false), "CopyOffset": f.CopyOffset(ctx, 0)}
	_, errs["Append"] = f.Append(ctx, []kafkalog.Record{{Value: []byte("probe")}})
	_, errs["Fetch"] = f.Fetch(ctx, 0, 0)
	_, _, errs["FirstTime"] = f.FirstTime(ctx, 0)
	_, errs["End"] = f.End(ctx)
	_, _, errs["Bounds"] = f.Bounds(ctx)
	_, _, errs["Last"] = f.Last(ctx)
	_, errs["StrayRecords"] = f.StrayRecords(ctx)
	return errs
}

func (f *fixture) allFailWith(want error) {
	f.t.Helper()
	for call, err := range f.everyCall(f.t.Context()) {
		if !errors.Is(err, want) {
			f.t.Errorf("%s: got %v, want %v", call, err, want)
		}
	}
}

func TestNoCallCreatesAMissingTopic(t *testing.T) {
	t.Parallel()
	f := withoutTopic(t, testenv.Kafka(t))
	f.allFailWith(kafkalog.ErrNoTopic)
	f.allFailWith(kafkalog.ErrNoTopic)
}

func TestADeletedTopicStaysDeleted(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	f.appendValues("a")
	admin := kafka.Client{Addr: kafka.TCP(f.config.Brokers...)}
	_, err := admin.DeleteTopics(t.Context(), &kafka.DeleteTopicsRequest{Topics: []string{f.Name()}})
	must.OK(t, err)
	must.Eventually(t, func() error {
		if _, err := f.Append(t.Context(), []kafkalog.Record{{}}); !errors.Is(err, kafkalog.ErrNoTopic) {
			return fmt.Errorf("Append still gives: %w", err)
		}
		return nil
	})
	f.allFailWith(kafkalog.ErrNoTopic)
}

func TestAClosedClientRefusesEveryCall(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	f.client.Close()
	f.allFailWith(kafkalog.ErrClosed)
}

func TestInstancesMayCreateTheTopicsAtOnce(t *testing.T) {
	t.Parallel()
	config := testenv.Kafka(t)
	var group errgroup.Group
	for range 4 {
		client := withoutTopic(t, config).client
		same(t, client.Anomalies().Name(), config.Prefix+".anomalies")
		for _, topic := range []*kafkalog.Topic{client.Events(), client.Anomalies()} {
			group.Go(func() error {
				if err := topic.Ensure(t.Context(), true); err != nil {
					return err
				}
				_, err := topic.Append(t.Context(), []kafkalog.Record{{}})
				return err
			})
		}
	}
	must.OK(t, group.Wait())
}

func TestATopicThatWouldLoseRecordsIsRefused(t *testing.T) {
	t.Parallel()
	for bad, fix := range map[string]string{
		"retention.ms=604800000":               "retention.ms=-1",
		"retention.bytes=1000000":              "retention.bytes=-1",
		"cleanup.policy=compact,delete":        "cleanup.policy=delete",
		"unclean.leader.election.enable=true":  "unclean.leader.election.enable=false",
		"message.timestamp.type=LogAppendTime": "message.timestamp.type=CreateTime",
	} {
		settings := map[string]string{"retention.ms": "-1"}
		name, value, _ := strings.Cut(bad, "=")
		settings[name] = value
		f := withForeignTopic(t, settings)
		err := f.Ensure(t.Context(), true)
		command := fmt.Sprintf("kafka-configs.sh --bootstrap-server %s --alter --entity-type topics --entity-name %s --add-config %s",
			strings.Join(f.config.Brokers, ","), f.Name(), fix)
		if unsafe, ok := errors.AsType[*kafkalog.UnsafeTopicError](err); !ok || len(unsafe.Problems) != 1 ||
			!strings.Contains(err.Error(), bad) || !strings.HasSuffix(err.Error(), command) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func needApacheKafka(t *testing.T) (classpath string) {
	t.Helper()
	if classpath = os.Getenv("ALLOCLEDGER_TEST_KAFKA_CLASSPATH"); classpath == "" {
		t.Skip("runs only under test/kafka/run")
	}
	return classpath
}

func TestTheSuggestedCommandFixesTheTopic(t *testing.T) {
	t.Parallel()
	classpath := needApacheKafka(t)
	f := withForeignTopic(t, map[string]string{"retention.ms": "604800000", "cleanup.policy": "compact", "message.timestamp.type": "LogAppendTime"})
	unsafe, refused := errors.AsType[*kafkalog.UnsafeTopicError](f.Ensure(t.Context(), false))
	same(t, refused && len(unsafe.Problems) == 3, true)
	testenv.RunKafkaTools(t, classpath, unsafe.Command)
	must.Eventually(t, func() error { return f.Ensure(t.Context(), false) })
}

func TestTimestampsMayLeadByAnHourAtMost(t *testing.T) {
	t.Parallel()
	needApacheKafka(t)
	f := withTopic(t)
	for lead, want := range map[time.Duration]error{30 * time.Minute: nil, 2 * time.Hour: kafka.InvalidTimestamp} {
		if _, err := f.Append(t.Context(), []kafkalog.Record{{Time: time.Now().Add(lead).UnixMilli()}}); !errors.Is(err, want) {
			t.Errorf("%v ahead: got %v, want %v", lead, err, want)
		}
	}
}

func TestRecordsOnAddedPartitionsAreCountedAndNotRead(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	f.appendValues("in the log")
	count, err := f.StrayRecords(t.Context())
	must.OK(t, err)
	same(t, count, 0)

	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: f.Name(), Count: 3}}
	_, err = request.RequestWith(t.Context(), f.other)
	must.OK(t, err)
	must.Eventually(t, func() error {
		return f.producer().ProduceSync(t.Context(), &kgo.Record{Partition: 2}).FirstErr()
	})
	must.OK(t, f.producer().ProduceSync(t.Context(), &kgo.Record{Partition: 1}, &kgo.Record{Partition: 1}).FirstErr())
	must.OK(t, f.Ensure(t.Context(), false))
	count, err = f.StrayRecords(t.Context())
	must.OK(t, err)
	same(t, count, 3)
	f.appendValues("also in the log")
	same(t, f.valuesFrom(0), []string{"in the log", "also in the log"})
}

func TestTheOffsetIsCopiedToTheGroup(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	f.appendValues("a", "b")
	must.Eventually(t, func() error { return f.CopyOffset(t.Context(), 2) }) // A new broker first sets up its groups.
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = f.config.Prefix, []kmsg.OffsetFetchRequestTopic{{Topic: f.Name(), Partitions: []int32{0}}}
	response, err := request.RequestWith(t.Context(), f.other)
	must.OK(t, err)
	same(t, response.Topics[0].Partitions[0].Offset, 2)
}
