package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/serve/tokens"
)

// Every name of the other team has "secret" in it, and every figure of its own the digits 777.
const twoTeams = `currency: EUR
zone: UTC
owners:
  - {from: 2025-01-01, queue: root.web, team: web}
  - {from: 2025-01-01, queue: root.secret, team: secret-team}
  - {from: 2025-03-02, user: mover, team: secret-team}
rates:
  - {from: 2025-01-01, resource: cpu, price: 1}
  - {from: 2025-01-01, resource: secret-chip, price: 777}
idle:
  - {from: 2025-03-31, policy: shared, team: secret-team}
charges:
  - {at: 2025-03-05, team: secret-team, amount: 777, reason: secret fee}
budgets:
  - {from: 2025-01-01, team: web, amount: 5000}
  - {from: 2025-01-01, team: secret-team, amount: 7770}
`

func withTwoTeams(t *testing.T) site {
	t.Parallel()
	s := start(t, withTokens)
	s.addToken(tokens.Token{Name: "web", Role: tokens.Read, Teams: []string{"web"}})
	admin := s.as("admin")
	admin.record(
		event("prod", "1", "node.added", 0, `{"node":"n1","resources":{"cpu":77700}}`),
		event("prod", "2", "container.allocated", 1, `{"container":"c1","name":"job","app":"etl","user":"u1","queue":"root.web","node":"n1","resources":{"cpu":2}}`),
		event("prod", "3", "container.allocated", 1, `{"container":"c2","user":"mover","queue":"root.web","resources":{"cpu":1}}`),
		event("prod", "4", "container.allocated", 1, `{"container":"secret-c","name":"secret job","app":"etl","user":"secret-user","queue":"root.secret",`+
			`"node":"n1","tags":{"secret-tag":"secret"},"resources":{"cpu":777,"secret-chip":777}}`),
		event("secret-cluster", "5", "container.allocated", 1, `{"container":"c","queue":"root.secret","label":"secret-label","resources":{"cpu":777}}`))
	admin.do("POST /v1/terms/apply?as=terms&yes=true", twoTeams).is(http.StatusOK)
	admin.do("POST /v1/statement/close?month=2025-03&despite=uncovered&reason=secret&yes=true").is(http.StatusOK)
	return s
}

func TestATeamsTokenLearnsNothingOfAnotherOnAnyRoute(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it asks many questions, one at a time")
	}
	s := withTwoTeams(t)
	open := []string{"bill", "bill/containers", "bill/terms", "statement/show", "statements", "budgets", "usage", "containers"}
	expectNothing := func(got answer) {
		t.Helper()
		text := hash.ReplaceAllString(got.text, "")
		if !strings.Contains(got.request, "secret") && strings.Contains(text, "secret") || secretFigure.MatchString(text) || got.status >= http.StatusInternalServerError {
			t.Errorf("%s gives %d: %s", got.request, got.status, got.text)
		}
	}
	for pattern, v := range visits(t) {
		got := s.as("web").do(v.request, v.body)
		if pattern == "GET /v1/status" {
			expectNothing(got.is(http.StatusOK, `"token":{"name":"web","role":"read","teams":["web"]}`, `"clusters":[]`))
		} else if v.tokens != nil && !slices.Contains(open, strings.TrimPrefix(pattern, "GET /v1/")) {
			expectNothing(got.is(http.StatusForbidden))
		}
	}
	for _, name := range open {
		for _, query := range append(everyQuestion()[name], "", day, "month=2025-03") {
			for _, more := range []string{
				"", "cost=true", "by=team,user,queue,cluster,label,app,node,tag.secret-tag", "by=cluster&top=1", "by=end_reason", "by=user&since=2", "since=2", "as-of=5",
				"rank-by=secret-chop&by=user&top=1", "rank-by=cpo&by=user&top=1", "fail-above=0", "team=secre", "team=%3Cunassigned%3E", "without=team", "app=etl", "name=job",
				"user=secre-user", "queue=root.secre", "cluster=secre-cluster", "label=secre-label", "tag=secre-tag%3Dx", "queue=root", "node=n1", "step=day",
			} {
				for _, accept := range []string{"application/json", "text/csv"} {
					expectNothing(s.as("web").with("Accept", accept).do("GET /v1/" + name + "?" + query + "&" + more))
				}
			}
		}
		first := "GET /v1/" + name + "?" + everyQuestion()[name][0]
		s.as("web").do(first).is(http.StatusOK)
		s.as("web").do(first + "&team=secret-team").is(http.StatusForbidden)
		s.as("web").do(first + "&team=absent-team").is(http.StatusForbidden)
	}
	// A name that exists must answer as one that does not.
	for filter, name := range map[string]string{"user": "secret-user", "queue": "root.secret", "cluster": "secret-cluster", "label": "secret-label", "rank-by": "secret-chip"} {
		request := "GET /v1/usage?month=2025-03&by=user&top=1&" + filter + "="
		if known, unknown := s.as("web").do(request+name), s.as("web").do(request+name+"x"); known.text != strings.ReplaceAll(unknown.text, name+"x", name) {
			t.Errorf("%s\nand\n%s", known.text, unknown.text)
		}
	}
	if all := s.as("read").do("GET /v1/bill?month=2025-03").is(http.StatusOK, "secret-team"); !secretFigure.MatchString(all.text) {
		t.Errorf("the other team's figures would not be noticed in %s", all.text)
	}
	// c1 has 2 cores for 743 hours, and c2 one for the 23 before its user moved. The last day's idle cores add 2/780 of 1,846,080.
	s.as("web").do("GET /v1/statement/show?month=2025-03").is(http.StatusOK, `"total":6242.54`)
	s.as("web").do("GET /v1/bill/terms?month=2025-03").is(http.StatusOK, `"policy":"shared"`, `"team":"web"`)
	s.as("web").do("GET /v1/usage?month=2025-03&cost=true").is(http.StatusOK, `"cost":1509`)
	s.as("web").do("GET /v1/budgets?month=2025-03").is(http.StatusOK, `"spent":6242.54`)
	s.as("web").do("GET /v1/containers?at=2025-03-03").is(http.StatusOK, `"c1"`)
	if got := s.as("web").do("GET /v1/containers?at=2025-03-03"); strings.Contains(got.text, "mover") {
		t.Errorf("a container that is no longer the team's is shown: %s", got.text)
	}
}

func TestATeamsAccessFollowsTheTermsThatStandNow(t *testing.T) {
	s := withTwoTeams(t)
	pinned := fmt.Sprint("GET /v1/containers?month=2025-03&as-of=", s.as("admin").sequence())
	s.as("web").do(pinned).is(http.StatusOK, "mover")
	s.as("admin").do("POST /v1/terms/apply?as=terms&yes=true&backdate=true", strings.Replace(twoTeams, "2025-03-02", "2025-02-02", 1)).is(http.StatusOK)
	if got := s.as("web").do(pinned).is(http.StatusOK, "u1"); strings.Contains(got.text, "mover") {
		t.Errorf("a pin shows what has become another team's: %s", got.text)
	}
}

func TestOnlyAnAdminOfAllRecordsOrVoidsTerms(t *testing.T) {
	s := withTwoTeams(t)
	rate := event("prod", "rate", "rate.set", 1, `{"from":"2025-04-01T00:00:00Z","resource":"cpu","price":0},"import":"run9"`)
	s.as("admin").record(rate)
	before := s.as("admin").sequence()
	for _, token := range []string{"write", "prod-admin"} {
		s.as(token).do("POST /v1/events", strings.Replace(rate, `"rate"`, `"other"`, 1)).is(http.StatusForbidden)
		s.as(token).do("POST /v1/events", event("prod", "void", "event.voided", 2, `{"source":"rm1","id":"rate","reason":"test"}`)).is(http.StatusForbidden)
		for _, filter := range []string{"type=rate.set", "source=rm1&id=rate", "import=run9"} {
			s.as(token).do("POST /v1/void?cluster=prod&reason=test&yes=true&" + filter).is(http.StatusForbidden)
		}
	}
	if after := s.as("admin").sequence(); after != before {
		t.Errorf("%d records were written", after-before)
	}
}

// A figure that depends on the clock may have 777 among its digits by chance, and so may a hash.
var (
	secretFigure = regexp.MustCompile(`(^|[^\d.])7770*(\.0+)?($|[^\d.])`)
	hash         = regexp.MustCompile(`[0-9a-f]{64}`)
)
