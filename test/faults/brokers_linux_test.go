//go:build long

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// apacheKafka is a cluster on loopback, each both broker and controller.
type apacheKafka struct {
	t         *testing.T
	classpath string
	addresses []string
	configs   []string
	nodes     []*testenv.Process
}

const nodeProperties = `process.roles=broker,controller
node.id=%[1]d
controller.quorum.voters=%[2]s
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%[3]s,CONTROLLER://%[4]s
advertised.listeners=PLAINTEXT://%[3]s
log.dirs=%[5]s
log.cleaner.dedupe.buffer.size=4194304
num.io.threads=2
num.network.threads=2
offsets.topic.num.partitions=1
offsets.topic.replication.factor=%[6]d
transaction.state.log.num.partitions=1
`

// startApacheKafka takes a release, or "" for the usual one.
func startApacheKafka(t *testing.T, release string, nodes int) *apacheKafka {
	testenv.Need(t, "java")
	resolve := exec.Command("../kafka/run", "--resolve")
	if release != "" {
		resolve.Env = append(resolve.Environ(), "KAFKA_VERSION="+release)
	}
	k := &apacheKafka{t: t, classpath: strings.TrimSpace(testenv.Run(t, resolve).Succeeds()), nodes: make([]*testenv.Process, nodes)}
	dir, addresses := t.TempDir(), freeAddresses(2*len(k.nodes))
	k.addresses = addresses[:len(k.nodes)]
	controllers := addresses[len(k.nodes):]
	var voters []string
	var ids []int
	for id, address := range controllers {
		voters, ids = append(voters, fmt.Sprint(id, "@", address)), append(ids, id)
	}
	for id := range k.nodes {
		data := filepath.Join(dir, fmt.Sprint(id))
		k.configs = append(k.configs, data+".properties")
		properties := fmt.Appendf(nil, nodeProperties, id, strings.Join(voters, ","), k.addresses[id], controllers[id], data, nodes)
		must.OK(t, os.WriteFile(k.configs[id], properties, 0o600))
		k.nodes[id] = testenv.Start(t, k.java("kafka.tools.StorageTool", "format", "--cluster-id", "YWxsb2NsZWRnZXItdGVzdA", "--config", k.configs[id]))
	}
	for _, formatting := range k.nodes {
		formatting.Wait().Succeeds()
	}
	k.start(ids...)
	return k
}

// freeAddresses are below the ports of outgoing connections, so that none of those takes one while its node is down.
func freeAddresses(count int) (addresses []string) {
	for len(addresses) < count {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 12000+rand.IntN(7000))); err == nil {
			defer listener.Close()
			addresses = append(addresses, listener.Addr().String())
		}
	}
	return addresses
}

func (k *apacheKafka) java(arguments ...string) *exec.Cmd {
	return exec.Command("java", append([]string{
		"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", k.classpath,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
	}, arguments...)...)
}

func (k *apacheKafka) start(ids ...int) {
	k.t.Helper()
	for _, id := range ids {
		k.nodes[id] = testenv.Start(k.t, k.java("kafka.Kafka", k.configs[id]))
	}
	for _, id := range ids {
		must.Eventually(k.t, func() error {
			if k.nodes[id].Exited() {
				k.t.Fatalf("node %d exited:\n%s", id, k.nodes[id].Output())
			}
			return errorUnless(strings.Contains(k.nodes[id].Output(), "Kafka Server started"), "Apache Kafka has not started")
		})
	}
}

// leaderInSync waits until all three replicas have the log, and returns the node that leads it.
func (s *site) leaderInSync() (leader int) {
	s.t.Helper()
	broker := s.outsider()
	must.Eventually(s.t, func() error {
		request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(s.eventsTopic())}}}
		response, err := request.RequestWith(s.t.Context(), broker)
		if err != nil {
			return err
		}
		if len(response.Topics[0].Partitions) == 0 {
			return errors.New("the broker does not know the topic")
		}
		partition := response.Topics[0].Partitions[0]
		leader = int(partition.Leader)
		return errorUnless(len(partition.ISR) == 3 && leader >= 0, fmt.Sprint("the replicas in sync are ", partition.ISR))
	})
	return leader
}
