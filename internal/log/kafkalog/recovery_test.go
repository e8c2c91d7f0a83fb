package kafkalog_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestCallsFailWhileTheBrokerIsDownAndThenRecover(t *testing.T) {
	t.Parallel()
	options := local.Options{Dir: t.TempDir(), SkipPostgres: true, Throwaway: true}
	start := func() *local.Stack {
		stack, err := local.Start(t.Context(), options)
		must.OK(t, err)
		t.Cleanup(func() { must.OK(t, stack.Close()) })
		return stack
	}
	stack := start()
	f := withoutTopic(t, kafkalog.Config{Brokers: []string{stack.Kafka}})
	must.OK(t, f.Ensure(t.Context(), true))
	f.appendValues("before")

	must.OK(t, stack.Close())
	f.allFailWith(syscall.ECONNREFUSED) // and so neither with a timeout nor with ErrNoTopic

	same(t, start().Kafka, stack.Kafka)
	f.allFailWith(nil)
	same(t, f.valuesFrom(0), []string{"before", "probe"})
}

// withThreeBrokers runs local mode's broker as a cluster whose leaders the test can move.
func withThreeBrokers(t *testing.T) (*fixture, *kfake.Cluster) {
	t.Helper()
	f, cluster := onMockCluster(t, 3)
	must.OK(t, f.Ensure(t.Context(), true))
	return f, cluster
}

func TestCallsFollowTheLeader(t *testing.T) {
	t.Parallel()
	f, cluster := withThreeBrokers(t)
	var want []string
	for _, leader := range []int32{0, 1, 2, 0} {
		must.OK(t, cluster.MoveTopicPartition(f.Name(), 0, leader))
		records := []kafkalog.Record{{Value: []byte{'0' + byte(leader)}}}
		if _, err := f.Append(t.Context(), records); err != nil { // One write may still go to the old leader.
			_, err = f.Append(t.Context(), records)
			must.OK(t, err)
		}
		want = append(want, string(records[0].Value))
		must.OK(t, cluster.MoveTopicPartition(f.Name(), 0, (leader+2)%3))
		same(t, f.valuesFrom(0), want)
	}
}

func TestAWriteWithNoAnswerIsNotSentAgain(t *testing.T) {
	t.Parallel()
	f, cluster := withThreeBrokers(t)
	cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("hang up"), true })
	if _, err := f.Append(t.Context(), []kafkalog.Record{{Value: []byte("unknown")}}); err == nil {
		t.Fatal("an unanswered write succeeded")
	}
	same(t, f.appendValues("next"), []int64{0})
}

func TestACancelledCallReturnsWhileTheBrokerStalls(t *testing.T) {
	t.Parallel()
	f, cluster := withThreeBrokers(t)
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cancel()
		<-release
		return nil, nil, false
	})
	if _, err := f.Append(ctx, []kafkalog.Record{{}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestThreeReplicasNeedTwoInSync(t *testing.T) {
	t.Parallel()
	f, _ := withThreeBrokers(t)
	testenv.SetTopic(t, f.config.Brokers, f.Name(), "min.insync.replicas=1")
	if err := f.Ensure(t.Context(), false); err == nil || !strings.HasSuffix(err.Error(), "--add-config min.insync.replicas=2") {
		t.Errorf("got %v", err)
	}
}
