package audit

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

func nodeAdded(id string) []byte {
	return event(id, "node.added", 0, `{"node":"`+id+`","resources":{"cpu":1}}`)
}

// withNull makes an event that only the second rules accept.
func withNull(event []byte) []byte {
	return bytes.Replace(event, []byte("{"), []byte(`{"dataschema":null,`), 1)
}

func (s *site) expectLog(want string) {
	s.Helper()
	var got []string
	for _, r := range rows[report.Record](s, audit.History.Spec(), "") {
		got = append(got, strings.TrimSpace(r.Type+" "+r.Outcome))
	}
	if strings.Join(got, ", ") != want {
		s.Errorf("the log has %q, want %s", got, want)
	}
	s.mustRun("verify")
}

func TestRulesAreAdoptedAheadOfTheFirstEventThatNeedsThem(t *testing.T) {
	s := runningSite(t)
	s.send(nodeAdded("a"))
	s.append(kafkalog.Record{Value: withNull(nodeAdded("b"))})
	s.server.Run("status").Exits(0, "1, older than the program's", "record rules.adopted").Hides("PROBLEM")

	sent := s.send(nodeAdded("c"), withNull(nodeAdded("d")))
	for i, receipt := range sent.Rows {
		if sent.Accepted != 2 || receipt.Sequence != int64(4+i) || *receipt.Offset != int64(3+i) || receipt.Outcome != "applied" {
			t.Errorf("receipt %d of %d is %+v", i, sent.Accepted, receipt)
		}
	}
	s.stop()
	s.start()
	s.send(withNull(nodeAdded("d")), withNull(event("e", "node.removed", 1, `{"node":"d"}`)))
	s.append(kafkalog.Record{Value: withNull(nodeAdded("b"))})
	s.expectLog("node.added applied, rejected, rules.adopted applied, node.added applied, node.added applied, " +
		"node.added duplicate, node.removed applied, node.added applied")
	if status := s.status(false); status.Rules.Log != 2 || len(status.Clusters) != 1 || len(status.Clusters[0].Sources) != 1 {
		t.Errorf("the adoption shows as a cluster or a source, or not at all: %+v", status)
	}
}

func TestTwoInstancesMayAdoptAtOnce(t *testing.T) {
	s := runningSite(t)
	instances := []*inprocess.Server{s.server, inprocess.Serve(t, s.config())}
	var senders sync.WaitGroup
	for i := range 12 {
		senders.Go(func() {
			sent, err := instances[i%2].Client.Send(t.Context(), [][]byte{withNull(nodeAdded(fmt.Sprint(i)))}, report.SendOptions{Wait: true})
			if err != nil || sent.Rows[0].Outcome != "applied" {
				t.Errorf("got %+v, %v", sent, err)
			}
		})
	}
	senders.Wait()
	adoptions := rows[report.Record](s, audit.History.Spec(), "type=rules.adopted")
	if len(adoptions) > 2 || adoptions[0].Sequence != 1 || len(rows[report.Anomaly](s, audit.Anomalies.Spec(), "")) > 0 {
		t.Errorf("the adoptions are %+v", adoptions)
	}
}

func TestAnAdoptionCannotBeVoidedOrForestalled(t *testing.T) {
	s := runningSite(t)
	s.send(nodeAdded("1"))
	adopt := []string{"record", "rules.adopted", "--cluster", "c", "--source", "s", "--id", "1"}
	s.server.Run(adopt...).Exits(0, "as sequence 2")
	s.mustRun("record", "rules.adopted")
	s.server.Run("void", "--cluster", "c", "--type", "rules.adopted", "--reason", "r", "--yes").Exits(0, "nothing to void")
	for _, id := range []string{"v1", "v2"} {
		s.send(event(id, "event.voided", 0, `{"source":"s","id":"1","reason":"r"}`))
	}
	s.expectLog("node.added applied, rules.adopted applied, rules.adopted duplicate, event.voided applied, event.voided nothing_to_void")
	if status := s.status(false); status.Rules.Log != 2 || status.Clusters[0].LastTime.Month() != 3 {
		t.Errorf("the rules were undone, or their adoption moved the cluster's last time: %+v", status)
	}

	store := must.Get(projections.Open(t.Context(), s.postgres, nil))(t)
	defer store.Close()
	for bounds, want := range map[[2]int64]int{{0, 5}: 1, {0, 1}: 0, {2, 5}: 0} {
		facts := must.Get(projections.Ask(t.Context(), store, report.Question{AsOf: &bounds[1]}, func(v *query.View) ([]recall.Entry, error) {
			return v.Facts("c", bounds[0], events.RulesAdopted)
		}))(t)
		if len(facts) != want {
			t.Errorf("between %v the facts are %+v", bounds, facts)
		}
	}
}

func TestUnknownRulesStopNothing(t *testing.T) {
	s := runningSite(t)
	s.append(kafkalog.Record{Value: event("1", "rules.adopted", 0, `{"version":99}`)})
	s.send(nodeAdded("a"))
	s.expectLog("rejected, node.added applied")
	s.server.Run("status").Exits(0, "asks for 99", "upgrade").Hides("PROBLEM")
	s.server.Run("record", "rules.adopted", "--version", "99").Exits(2, "--version: this allocledger does not know version 99")

	s.tamper(`UPDATE checkpoint SET rules = 99`)
	s.server.Run("labels").Exits(1)
}
