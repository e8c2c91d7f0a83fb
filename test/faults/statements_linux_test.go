package faults

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// billedTeams is enough for a statement to take several records.
const billedTeams = 900

type statement = report.Result[bills.Line]

// prepareBill gives each team a charge of 1 in January.
func (in *instance) prepareBill() {
	terms := "currency: EUR\nzone: UTC\ncharges:\n"
	for team := range billedTeams {
		terms += fmt.Sprintf("- {at: 2025-01-10, team: t%d, amount: 1, reason: %s}\n", team, strings.Repeat("r", 200))
	}
	must.Get(client.Post[bills.Applied](in.t.Context(), in.api(), "/v1/terms/apply", url.Values{"as": {"terms"}, "yes": {"true"}}, []byte(terms)))(in.t)
}

func changeJanuary(t *testing.T, api *client.Client, verb string) error {
	_, err := client.Post[statement](t.Context(), api, "/v1/statement/"+verb, url.Values{"month": {"2025-01"}, "reason": {"a test"}, "yes": {"true"}}, nil)
	return err
}

// wholeStatements fails unless there is one whole statement or none, and returns how many.
func (in *instance) wholeStatements() int {
	in.t.Helper()
	var all *report.Result[bills.Summary]
	must.Eventually(in.t, func() (err error) {
		all, err = client.Get[bills.Summary](in.t.Context(), in.api(), bills.Statements.Spec(), url.Values{"wait": {"true"}})
		return err
	})
	if len(all.Rows) > 1 || (len(all.Rows) == 1 && string(all.Rows[0].Total) != fmt.Sprint(billedTeams, ".00")) {
		in.t.Fatalf("the statements are %+v", all.Rows)
	}
	return len(all.Rows)
}

func (in *instance) expectVerified() {
	if result := must.Get(in.api().Verify(in.t.Context(), nil, nil))(in.t); len(result.Differences) > 0 {
		in.t.Errorf("verify found %+v", result.Differences)
	}
}

func TestKillsDuringAClose(t *testing.T) {
	s := newSite(t, begin(t))
	kafka, brokers := s.relayKafka()
	postgres, database := s.relayPostgres()
	in := s.add(brokers, database)
	in.start()
	in.prepareBill()
	for _, arm := range []func() <-chan struct{}{
		func() <-chan struct{} { return kafka.on(kafkaRequest(kmsg.Produce, s.kafka.Prefix+".events"), in.kill) },
		func() <-chan struct{} { return postgres.on(projectorSends("COPY "), in.kill) },
		func() <-chan struct{} { return postgres.on(projectorSends("commit"), in.kill) },
		func() <-chan struct{} {
			killed := make(chan struct{})
			time.AfterFunc(time.Duration(s.dice.Int64N(int64(200*time.Millisecond))), func() { in.kill(); close(killed) })
			return killed
		},
	} {
		api := in.api()
		killed := arm()
		err := changeJanuary(t, api, "close")
		await(t, killed, "the kill")
		if in.start(); in.wholeStatements() == 0 {
			if err == nil {
				t.Fatal("a close that was acknowledged is lost")
			}
			must.Eventually(t, func() error { return changeJanuary(t, in.api(), "close") })
		}
		must.OK(t, errorUnless(in.wholeStatements() == 1, "no statement stands after a second close"))
		must.OK(t, changeJanuary(t, in.api(), "withdraw"))
	}
	in.expectVerified()
}

func TestTwoClosesAtOnce(t *testing.T) {
	s := newSite(t, begin(t))
	both := []*instance{s.add(s.kafka.Brokers, s.postgres), s.add(s.kafka.Brokers, s.postgres)}
	both[0].start()
	both[1].start()
	both[0].prepareBill()
	for range 3 {
		var closing sync.WaitGroup
		var outcomes [2]error
		for i, in := range both {
			closing.Go(func() { outcomes[i] = changeJanuary(t, in.api(), "close") })
		}
		if closing.Wait(); (outcomes[0] == nil) == (outcomes[1] == nil) || both[1].wholeStatements() != 1 {
			t.Fatalf("just one close must succeed, and they gave %v", outcomes)
		}
		must.OK(t, changeJanuary(t, both[0].api(), "withdraw"))
	}
	both[0].expectVerified()
}

// The lock that keeps closes apart is lost with its connection, so the rules alone must settle what such closes leave in the log.
func TestTheRulesTakeOnlyAWholeStatementThatFollowsTheLatest(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.add(s.kafka.Brokers, s.postgres)
	in.start()
	in.prepareBill()
	count := 0
	expect := func(outcome, kind, data string) {
		t.Helper()
		count++
		event := fmt.Appendf(nil, `{"specversion":"1.0","id":"%d","source":"s","subject":"*","type":%q,"time":"2025-02-01T00:00:00Z","data":{%s}}`, count, kind, data)
		if got := must.Get(in.api().Send(t.Context(), [][]byte{event}, report.SendOptions{Wait: true}))(t).Rows[0].Outcome; got != outcome {
			t.Fatalf("%s is %s, want %s", event, got, outcome)
		}
	}
	const (
		half = `"lines":[{"month":"2025-01","team":"t","kind":"charge","reason":"r","amount":450}],"statement":`
		end  = `"currency":"EUR","zone":"UTC","month":"2025-01","parts":2,"sequence":1,"head_hash":"h","statement":`
	)
	expect("applied", "statement.lines", half+`"a"`)
	expect("applied", "statement.lines", half+`"b"`)
	expect("rejected", "statement.closed", end+`"a"`)
	must.OK(t, errorUnless(in.wholeStatements() == 0, "half a statement stands"))
	expect("applied", "statement.lines", half+`"a"`)
	expect("applied", "statement.lines", half+`"b"`)
	expect("applied", "statement.closed", end+`"b"`)
	in.kill()
	in.start()
	expect("rejected", "statement.closed", end+`"a"`)
	expect("rejected", "statement.lines", half+`"b"`)
	expect("rejected", "event.voided", `"source":"s","id":"2","reason":"r"`)
	must.OK(t, errorUnless(in.wholeStatements() == 1, "no statement stands"))
	in.expectVerified()
}
