//go:build long

package faults

import (
	"bytes"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// One cluster serves every step, since it is slow to start.
func TestLongThreeApacheKafkaBrokers(t *testing.T) {
	seed := begin(t)
	kafka := startApacheKafka(t, "", 3)
	s := newSite(t, seed, onKafka(kafka.addresses...))
	in := s.serve(2)

	for range 2 {
		leader := s.leaderInSync()
		t.Logf("killing the leader, node %d", leader)
		kafka.nodes[leader].Kill()
		s.awaitProgress(in)
		in.awaitHealth(healthy)
		kafka.start(leader)
	}

	leader := s.leaderInSync()
	t.Logf("freezing the leader, node %d", leader)
	kafka.nodes[leader].Signal(syscall.SIGSTOP)
	s.awaitProgress(in)
	kafka.nodes[leader].Signal(syscall.SIGCONT)

	leader = s.leaderInSync()
	t.Logf("killing both followers of node %d", leader)
	followers := []int{(leader + 1) % 3, (leader + 2) % 3}
	for _, id := range followers {
		kafka.nodes[id].Kill()
	}
	in.expectWritesRefused()
	in.awaitHealth(health{problem: "Kafka", metrics: []string{postgresUp}})

	t.Log("killing the last")
	kafka.nodes[leader].Kill()
	in.awaitHealth(kafkaDown)
	in.expectWritesRefused()
	in.expectReportsAnswered()
	kafka.start(0, 1, 2)
	s.awaitProgress(in)

	t.Log("producing from Java")
	s.leaderInSync()
	committed := s.validLines("committed")
	producer := kafka.java("testdata/Transactions.java", strings.Join(kafka.addresses, ","), s.eventsTopic())
	producer.Stdin = bytes.NewReader(committed)
	testenv.Run(t, producer).Succeeds()

	s.finish()
	s.expectTransactions(in, bytes.Repeat(committed, 5))
	s.expectOnlyOutages("Kafka")
}

func TestLongTopicsGetThreeReplicas(t *testing.T) {
	seed := begin(t)
	kafka := startApacheKafka(t, "", 3)
	onOwnTopics := func(prefix string) *site {
		return newSite(t, seed, onKafka(kafka.addresses...), func(s *site) { s.kafka.Prefix = prefix })
	}

	t.Log("a ledger whose topics have one replica each")
	s := onOwnTopics("single")
	s.outsider().createTopic(s.eventsTopic())
	s.outsider().createTopic(s.anomaliesTopic())
	must.Eventually(t, func() error { _, err := s.outsider().end(s.anomaliesTopic()); return err })
	refusal := testenv.NewShell(t).Run(append([]string{"serve", "--listen=127.0.0.1:0"}, s.add(s.kafka.Brokers, s.postgres).flags...)...).
		Exits(1, "kept on 1 of the 3 brokers")
	commands := regexp.MustCompile(`Fix it with: (.*)`).FindAllStringSubmatch(refusal.Stderr, -1)
	if len(commands) != 2 {
		t.Fatalf("the refusal does not mend both topics:\n%s", refusal.Stderr)
	}
	for _, command := range commands {
		testenv.RunKafkaTools(t, kafka.classpath, command[1])
	}
	s.leaderInSync()
	in := s.run(s.instances[0])
	s.finish()
	in.kill()

	t.Log("a ledger that first starts while a broker is down")
	s = onOwnTopics("late")
	kafka.nodes[2].Kill()
	must.Eventually(t, func() error {
		cluster, err := new(kmsg.MetadataRequest).RequestWith(t.Context(), s.outsider())
		return errorUnless(err == nil && len(cluster.Brokers) == 2, "the broker is still listed")
	})
	s.serve(1)
	kafka.start(2)
	s.leaderInSync()
	s.finish()
}

// Kafka before 3.6 knows neither of the bounds on timestamps.
func TestLongTheOldestApacheKafka(t *testing.T) {
	seed := begin(t)
	s := newSite(t, seed, onKafka(startApacheKafka(t, "3.3.2", 1).addresses...))
	s.killAndRestart(s.serve(2), 1)
	s.finish()
}
