package faults

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func (s *site) command(arguments ...string) {
	s.t.Helper()
	testenv.NewShell(s.t).Run(arguments...).Succeeds()
}

// The way out is that of docs/operations.md: export, and restore into an empty installation.
func TestSomeoneRecreatesTheTopic(t *testing.T) {
	seed := begin(t)
	s := newSite(t, seed)
	in := s.serve(2)
	s.stopAndAudit()
	before, err := in.status()
	must.OK(t, err)

	broker := s.outsider()
	broker.deleteTopic(s.eventsTopic())
	broker.createTopic(s.eventsTopic())
	expectHalted := func() {
		t.Helper()
		for _, in := range s.instances {
			in.expectWritesRefused() // Even before the instance has had time to look.
			in.awaitHealth(logBroken)
			in.expectReportsAnswered()
			if now, err := in.status(); err != nil || now.HeadHash != before.HeadHash || now.Projector != "halted" {
				t.Fatalf("status gave %+v, %v; want it halted at %s", now, err, before.HeadHash)
			}
		}
	}
	expectHalted()
	// A new topic that has grown past the old one's end is no better.
	s.outsider().produce(0, slices.Repeat([][]byte{[]byte(spareEvent)}, int(before.Sequence)+10))
	in.kill()
	in.start()
	expectHalted()

	file, fresh := filepath.Join(t.TempDir(), "export.gz"), newSite(t, seed+1)
	s.command("export", "--server="+in.api().Server, file)
	s.command("restore", "--kafka="+strings.Join(fresh.kafka.Brokers, ","), "--topic-prefix="+fresh.kafka.Prefix, "--postgres="+fresh.postgres, file)
	fresh.load.acknowledged, fresh.load.answers = s.load.acknowledged, s.load.answers
	fresh.serve(1)
	fresh.finish()
}

// Writes go on without Postgres, so they must not need it to tell a recreated topic.
func TestTheTopicIsRecreatedWhilePostgresIsDown(t *testing.T) {
	s := newSite(t, begin(t))
	relay, postgres := s.relayPostgres()
	in := s.run(s.add(s.kafka.Brokers, postgres))
	s.finish()

	relay.setDown(true)
	broker := s.outsider()
	broker.deleteTopic(s.eventsTopic())
	broker.createTopic(s.eventsTopic())
	in.expectRefusal(http.MethodPost, "/v1/events", spareEvent)
	must.Eventually(t, func() error { return in.hasMetrics("allocledger_log_broken 1") })
}
