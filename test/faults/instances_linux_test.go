package faults

import (
	"syscall"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func killLeaders(t *testing.T, times int) {
	s := newSite(t, begin(t))
	s.serve(3)
	for range times {
		old := s.leader()
		s.dawdle(300 * time.Millisecond)
		old.kill()
		s.awaitProgress(s.leader())
		old.start()
	}
	s.finish()
	s.expectNoFailures()
}

func TestKillingTheLeaderOfThree(t *testing.T) { killLeaders(t, 2) }

func freezeLeaders(t *testing.T, times int) {
	s := newSite(t, begin(t))
	relays := map[*instance]*relay{}
	for range 3 {
		relay, postgres := s.relayPostgres()
		relays[s.run(s.add(s.kafka.Brokers, postgres))] = relay
	}
	for turn := range times {
		// The trap is set on all three, since a busy machine may change the leader at any moment.
		frozen := make(chan *instance, 1)
		for in, relay := range relays {
			relay.on(projectorSends([]string{"COPY ", "commit", "begin"}[turn%3]), func() {
				select {
				case frozen <- in:
					in.process.Signal(syscall.SIGSTOP)
				default:
				}
			})
		}
		must.Eventually(t, func() error { return errorUnless(len(frozen) == 1, "no instance has projected") })
		for _, relay := range relays {
			relay.disarm()
		}
		old := <-frozen
		paused := old.serving.Swap(nil)
		s.awaitProgress(s.leader())
		old.process.Signal(syscall.SIGCONT)
		old.serving.Store(paused)
		s.awaitProgress(old)
		s.leader()
	}
	s.finish()
}

func TestFreezingTheLeaderInATransaction(t *testing.T) { freezeLeaders(t, 1) }

func TestTwoLedgersShareAKafka(t *testing.T) {
	seed := begin(t)
	// With one seed their events have the same names and ids, so any leak between them shows.
	first, second := newSite(t, seed), newSite(t, seed)
	steady := second.serve(1)
	first.killAndRestart(first.serve(1), 1)
	second.awaitProgress(steady)
	second.finish()
	second.expectNoFailures()
	first.finish()
}
