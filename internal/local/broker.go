package local

import (
	"context"
	"fmt"
	"log"
	"net"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// never is the pause between the broker's sweeps. They would apply
// retention and compaction, and nothing here may delete a record.
const never = 100 * 365 * 24 * time.Hour

// runBroker serves the Kafka protocol from this process until the context ends.
func runBroker(ctx context.Context, spec childSpec, ready func()) error {
	unsettled, err := checkBrokerFolder(spec.path(""))
	if err != nil {
		return err
	}
	if len(unsettled) > 0 {
		if err := abortOpenTransactions(spec, unsettled); err != nil {
			return fmt.Errorf("abort the transactions that were open at the last stop: %w", err)
		}
	}
	cluster, err := openBroker(spec, func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		return &guardedListener{Listener: listener, openToAll: spec.OpenToAll}, err
	})
	if err != nil {
		return err
	}
	defer cluster.Close()
	refuseFutureTimestamps(cluster)
	ready()
	debug.FreeOSMemory() // Loading has read the whole log.
	<-ctx.Done()
	return nil
}

func openBroker(spec childSpec, listen func(network, address string) (net.Listener, error)) (*kfake.Cluster, error) {
	options := []kfake.Opt{
		kfake.NumBrokers(1), kfake.Ports(spec.Port), kfake.ListenFn(listen), kfake.DataDir(spec.path("")),
		kfake.ClusterID("allocledger-local"), kfake.DefaultNumPartitions(1), kfake.WithLogger(brokerLog{}),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": strconv.FormatInt(never.Milliseconds(), 10)}),
	}
	if !spec.Throwaway {
		options = append(options, kfake.SyncWrites())
	}
	return kfake.NewCluster(options...)
}

type brokerLog struct{}

func (brokerLog) Logf(level kfake.LogLevel, format string, arguments ...any) {
	if level > kfake.LogLevelWarn {
		return
	}
	message := fmt.Sprintf(format, arguments...)
	// The broker would go on and accept records for a topic that it forgets at the next start.
	if strings.HasPrefix(message, "persist topics") {
		log.Fatal(message)
	}
	log.Print(message)
}
