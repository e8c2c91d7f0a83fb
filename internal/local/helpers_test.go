package local

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

const (
	topic = "log"
	// parentVariable makes the test binary a program that runs local mode on a folder until killed.
	parentVariable = "ALLOCLEDGER_TEST_PARENT"
)

func TestMain(m *testing.M) {
	RunChild()
	if dir := os.Getenv(parentVariable); dir != "" {
		stack, err := Start(context.Background(), Options{Dir: dir})
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(stack)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		_, _ = os.Stdin.Read(make([]byte, 1)) // Ends with the test, whatever becomes of it.
		_ = stack.Close()
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func start(t *testing.T, options Options) *Stack {
	t.Helper()
	stack, err := Start(t.Context(), options)
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, stack.Close()) })
	return stack
}

// trySQL returns the first value of the statement's result, if it has one.
func trySQL(ctx context.Context, address, statement string) (string, error) {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statement).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

func sql(t *testing.T, stack *Stack, statement string) string {
	t.Helper()
	value, err := trySQL(t.Context(), stack.Postgres, statement)
	must.OK(t, err)
	return value
}

func kafkaClient(t *testing.T, stack *Stack) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(stack.Kafka), kgo.DefaultProduceTopic(topic), kgo.DisableIdempotentWrite(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0), kgo.DisableClientMetrics(), kgo.RecordRetries(1))
	must.OK(t, err)
	t.Cleanup(client.Close)
	return client
}

func createTopic(t *testing.T, stack *Stack, configs ...kmsg.CreateTopicsRequestTopicConfig) {
	t.Helper()
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1, Configs: configs}}
	response, err := request.RequestWith(t.Context(), kafkaClient(t, stack))
	must.OK(t, err)
	must.OK(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

// produce writes a batch of one record and returns its offset.
func produce(t *testing.T, stack *Stack, value string) int64 {
	t.Helper()
	record, err := kafkaClient(t, stack).ProduceSync(t.Context(), kgo.StringRecord(value)).First()
	must.OK(t, err)
	return record.Offset
}

// consume returns the values of the log's first records.
func consume(t *testing.T, stack *Stack, count int) (values []string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(stack.Kafka), kgo.ConsumeTopics(topic), kgo.DisableClientMetrics())
	must.OK(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for len(values) < count {
		fetches := client.PollRecords(ctx, count-len(values))
		must.OK(t, fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { values = append(values, string(record.Value)) })
	}
	return values
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
