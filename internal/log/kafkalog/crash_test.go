package kafkalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestATransactionOpenWhenTheLocalBrokerEndsStaysAborted(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			stack, err := local.Start(t.Context(), local.Options{Dir: dir, SkipPostgres: true, Throwaway: true})
			must.OK(t, err)
			t.Cleanup(func() { must.OK(t, stack.Close()) })
			f := withoutTopic(t, kafkalog.Config{Brokers: []string{stack.Kafka}})
			must.OK(t, f.Ensure(t.Context(), true))
			brokerID := func() (pid int) {
				holder, err := os.ReadFile(filepath.Join(dir, "kafka.lock"))
				must.OK(t, err)
				_, err = fmt.Sscan(string(holder), &pid)
				must.OK(t, err)
				return pid
			}
			restart := func(signal syscall.Signal) {
				old := brokerID()
				must.OK(t, syscall.Kill(old, signal))
				must.Eventually(t, func() error {
					if brokerID() == old {
						return os.ErrProcessDone
					}
					return f.Ensure(t.Context(), false)
				})
			}

			interrupted := f.producer(kgo.TransactionalID("etl"))
			f.begin(interrupted, "left open")
			restart(signal)
			if err := interrupted.EndTransaction(t.Context(), kgo.TryCommit); err == nil {
				t.Fatal("the producer was told that its aborted transaction committed")
			}
			successor := f.producer(kgo.TransactionalID("etl"))
			f.begin(successor, "committed")
			must.OK(t, successor.EndTransaction(t.Context(), kgo.TryCommit))
			same(t, f.valuesFrom(0), []string{"committed"})
			restart(syscall.SIGKILL)
			same(t, f.valuesFrom(0), []string{"committed"})
		})
	}
}
