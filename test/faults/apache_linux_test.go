//go:build long

package faults

import (
	"bytes"
	"strings"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
)

// One cluster serves every step, since it is slow to start.
func TestLongThreeApacheKafkaBrokers(t *testing.T) {
	seed := begin(t)
	kafka := startApacheKafka(t)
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
