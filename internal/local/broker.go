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
	dir := spec.path("")
	if err := checkBrokerFolder(dir); err != nil {
		return err
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1), kfake.Ports(spec.Port), kfake.DataDir(dir),
		kfake.ClusterID("allocledger-local"), kfake.DefaultNumPartitions(1), kfake.WithLogger(brokerLog{}),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": strconv.FormatInt(never.Milliseconds(), 10)}),
		kfake.ListenFn(func(network, address string) (net.Listener, error) {
			listener, err := net.Listen(network, address)
			return guardedListener{listener}, err
		}),
	}
	if !spec.Throwaway {
		options = append(options, kfake.SyncWrites())
	}
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	ready()
	debug.FreeOSMemory() // Loading has read the whole log.
	<-ctx.Done()
	return nil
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
