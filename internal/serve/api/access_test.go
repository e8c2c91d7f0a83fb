package api_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// visit is a sound request to a route, and the tokens that may make it. With none listed, it needs no token.
type visit struct {
	request, body string
	tokens        []string
}

var everyToken = []string{"read", "write", "admin", "prod-read", "prod-write", "prod-admin"}

// visits has one visit for each entry of the route table.
func visits(t *testing.T) map[string]visit {
	t.Helper()
	all := map[string]visit{
		"POST /v1/events":             {"POST /v1/events?wait=true", node("prod", "n9"), []string{"write", "admin", "prod-write", "prod-admin"}},
		"POST /v1/events/check":       {"POST /v1/events/check", node("prod", "n9"), everyToken},
		"POST /v1/void":               {"POST /v1/void?cluster=prod&app=etl&reason=test", "", []string{"admin", "prod-admin"}},
		"POST /v1/anomalies/ack":      {"POST /v1/anomalies/ack?cluster=prod&reason=test", "", []string{"write", "admin", "prod-write", "prod-admin"}},
		"POST /v1/imports/lock":       {"POST /v1/imports/lock?cluster=prod", "", []string{"write", "admin", "prod-write", "prod-admin"}},
		"POST /v1/imports/catalog":    {"POST /v1/imports/catalog", `{"cluster":"prod"}`, everyToken},
		"POST /v1/imports/places":     {"POST /v1/imports/places", `{"cluster":"prod","going":["i1"]}`, everyToken},
		"POST /v1/imports/plan":       {"POST /v1/imports/plan", `{"cluster":"prod","events":[` + node("prod", "n9") + `]}`, everyToken},
		"POST /v1/terms/apply":        {"POST /v1/terms/apply?as=terms", storyTerms, []string{"admin"}},
		"POST /v1/statement/close":    {"POST /v1/statement/close?month=2025-04" + despiteAll, "", []string{"admin"}},
		"POST /v1/statement/withdraw": {"POST /v1/statement/withdraw?reason=test", "", []string{"admin"}},
		"POST /v1/rebuild":            {"POST /v1/rebuild", "", []string{"admin"}},
		"POST /v1/verify":             {"POST /v1/verify", "", []string{"admin"}},
		"GET /v1/export":              {"GET /v1/export", "", []string{"admin"}},
		"GET /v1/spans":               {"GET /v1/spans?month=2025-03", "", everyToken},
		"GET /v1/spans/file":          {"GET /v1/spans/file?month=2025-03", "", everyToken},
		"GET /v1/status":              {"GET /v1/status", "", everyToken},
		"GET /metrics":                {"GET /metrics", "", []string{"read", "write", "admin"}},
		"GET /healthz":                {request: "GET /healthz"},
		"GET /readyz":                 {request: "GET /readyz"},
		"GET /openapi.json":           {request: "GET /openapi.json"},
		"GET /v1/events/schema.json":  {request: "GET /v1/events/schema.json"},
		"GET /{$}":                    {request: "GET /?cluster=x"},
		"GET /console/{file...}":      {request: "GET /console/index.html"},
	}
	for name, queries := range everyQuestion() {
		all["GET /v1/"+name] = visit{"GET /v1/" + name + "?" + queries[0], "", everyToken}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(api.Patterns())), slices.Sorted(maps.Keys(all))); diff != "" {
		t.Fatalf("the route table and the visits differ:\n%s", diff)
	}
	return all
}

func TestEveryRouteForEveryRole(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	s.as("admin").record(slices.Concat(story("prod"), story("classified"))...)
	s.as("admin").billStories()
	for _, v := range visits(t) {
		for _, name := range everyToken {
			want := http.StatusForbidden
			if v.tokens == nil || slices.Contains(v.tokens, name) {
				want = http.StatusOK
			}
			got := s.as(name).do(v.request, v.body).is(want)
			if (v.tokens == nil || strings.HasPrefix(name, "prod-")) && strings.Contains(got.text, "classified") {
				t.Errorf("%s tells %s of another cluster", v.request, name)
			}
		}
		for _, header := range []string{"", "Bearer", "Bearer wrong", "Basic " + s.secrets["admin"], s.secrets["admin"]} {
			got := s.with("Authorization", header).do(v.request, v.body)
			if v.tokens == nil {
				got.is(http.StatusOK)
			} else if got.is(http.StatusUnauthorized, "token"); got.header.Get("WWW-Authenticate") == "" || strings.Contains(got.text, s.secrets["admin"]) {
				t.Errorf("%s: the refusal has no challenge, or has the secret", v.request)
			}
		}
	}
}

func TestWebPagesAreKeptOutOfEveryRoute(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *site) { s.config.Access.Hosts = []string{"ledger.test"} })
	s.record(story("prod")...)
	s.billStories()
	for pattern, v := range visits(t) {
		for _, host := range []string{"other.test", "localhost.other.test:80", "192.0.2.1"} {
			s.with("Host", host).do(v.request, v.body).is(http.StatusForbidden, "--allow-host")
		}
		for _, from := range [][]string{
			{"Origin", "http://other.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		} {
			s.with(from...).do(v.request, v.body).is(http.StatusForbidden, "another origin")
		}
		link := s.with("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate").do(v.request, v.body)
		if isPage := strings.Contains(pattern, "{"); (link.status == http.StatusOK) != isPage {
			t.Errorf("a link from another site to %s gives %d", pattern, link.status)
		}
		own := s.with("Host", "Ledger.test:8420", "Origin", "http://Ledger.test:8420").do(v.request, v.body).is(http.StatusOK)
		policy := own.header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", pattern, policy)
		}
	}
	for _, host := range []string{"localhost:8420", "[::1]:8420", "127.0.0.1"} {
		s.with("Host", host).do("GET /v1/labels").is(http.StatusOK)
	}
	s.with("Host", "other.test").do("GET /nowhere").is(http.StatusForbidden)
}

// Every report, for a limited token, is what it was before the other cluster existed.
func TestLimitedTokenSeesOnlyItsClusters(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	ask := func(token string) map[string]string {
		rows := map[string]string{}
		for name, queries := range questions {
			for _, query := range queries {
				request := "GET /v1/" + name + "?" + query
				rows[request] = string(decoded[struct{ Rows json.RawMessage }](s.as(token).do(request)).Rows)
			}
		}
		return rows
	}
	s.as("admin").record(story("prod")...)
	alone := ask("admin")
	s.as("admin").record(story("classified")...)
	limited, whole := ask("prod-read"), ask("read")
	for request, rows := range alone {
		if limited[request] != rows || rows == "[]" {
			t.Errorf("%s\ngot  %s\nwant %s", request, limited[request], rows)
		}
		if whole[request] == rows && !strings.Contains(request, "as-of") && !strings.Contains(request, "limit") {
			t.Errorf("%s does not show the other cluster to anyone, and so tests nothing", request)
		}
	}
	for name, queries := range questions {
		for _, cluster := range []string{"classified", "absent"} {
			s.as("prod-admin").do("GET /v1/"+name+"?cluster="+cluster+"&"+queries[0]).is(http.StatusForbidden, cluster)
		}
	}
	s.as("prod-read").do("GET /v1/app?app=app-classified").is(http.StatusNotFound)
	if clusters := decoded[report.Status](s.as("prod-read").do("GET /v1/status")).Clusters; len(clusters) != 1 || clusters[0].Cluster != "prod" {
		t.Errorf("status has %+v", clusters)
	}

	before := s.as("read").sequence()
	s.as("prod-admin").do("POST /v1/events", node("prod", "a"), node("classified", "b")).is(http.StatusForbidden, "classified")
	s.as("prod-admin").do("POST /v1/events/check", story("classified")...).is(http.StatusForbidden)
	s.as("prod-admin").do("POST /v1/void?cluster=classified&import=run1&reason=x&yes=true").is(http.StatusForbidden)
	if after := s.as("read").sequence(); after != before {
		t.Errorf("refused requests recorded %d events", after-before)
	}
}

func TestWriterVoidsOnlyInferredReleases(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	writer := s.as("write")
	writer.record(append(story("prod"), event("prod", "guess", "container.released", 20, `{"container":"c1"},"inferred":true`))...)
	void := func(id string) string {
		return event("prod", "void-"+id, "event.voided", 21, `{"source":"rm1","id":"`+id+`","reason":"test"}`)
	}
	for _, id := range []string{"e5", "e9", "absent"} {
		writer.do("POST /v1/events", void("guess"), void(id)).is(http.StatusForbidden, "admin", "void-"+id)
	}
	for _, want := range []string{"applied", "duplicate"} {
		if got := writer.record(void("guess")).Rows[0].Outcome; got != want {
			t.Errorf("the void's outcome is %s, want %s", got, want)
		}
	}
	s.as("admin").record(void("e5"))
}

func TestSenderIsTheTokensName(t *testing.T) {
	t.Parallel()
	secured, open := start(t, withTokens).as("prod-write"), start(t)
	secured.with(report.SenderHeader, "admin").record(node("prod", "a"))
	open.with(report.SenderHeader, "admin").record(node("prod", "a"))
	open.record(node("prod", "b"))
	var senders []string
	for _, s := range []site{secured, open} {
		for _, row := range decoded[report.Result[report.Record]](s.do("GET /v1/history")).Rows {
			senders = append(senders, row.Sender)
		}
	}
	if diff := cmp.Diff([]string{"prod-write", "unverified:admin", "anonymous"}, senders); diff != "" {
		t.Error(diff)
	}
}

func TestTokenChangesNeedNoRestart(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	path := s.config.Access.TokenFile
	s.addToken(tokens.Token{Name: "late", Role: tokens.Read})
	s.as("late").do("GET /v1/labels").is(http.StatusOK)
	must.OK(t, tokens.Remove(path, "late"))
	s.as("late").do("GET /v1/labels").is(http.StatusUnauthorized)

	sound, err := os.ReadFile(path)
	must.OK(t, err)
	must.OK(t, os.WriteFile(path, sound[:len(sound)/2], 0o600))
	s.as("admin").do("GET /v1/labels").is(http.StatusServiceUnavailable, "tokens")
	must.OK(t, os.Remove(path))
	s.as("admin").do("GET /v1/labels").is(http.StatusServiceUnavailable, "tokens")
	s.do("GET /healthz").is(http.StatusOK)
	must.OK(t, os.WriteFile(path, sound, 0o600))
	s.as("admin").do("GET /v1/labels").is(http.StatusOK)
}

func TestOnlyAdminsLearnWhatIsBehindTheAPI(t *testing.T) {
	t.Parallel()
	s := start(t, withTokens)
	for _, name := range everyToken {
		status := decoded[report.Status](s.as(name).do("GET /v1/status"))
		if (status.Kafka != "") != (name == "admin") || (status.Postgres != "") != (name == "admin") {
			t.Errorf("%s sees the addresses %q and %q", name, status.Kafka, status.Postgres)
		}
	}

	address, err := url.Parse(s.config.Postgres)
	must.OK(t, err)
	database := address.Path[1:]
	address.Path = "/postgres"
	conn, err := pgx.Connect(t.Context(), address.String())
	must.OK(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "DROP DATABASE "+database+" WITH (FORCE)")
	must.OK(t, err)
	// Each of the pool's connections fails once, before a new one is tried.
	for !strings.Contains(s.as("admin").do("GET /readyz").is(http.StatusServiceUnavailable).text, database) && !t.Failed() {
		continue
	}
	for _, got := range []answer{s.do("GET /readyz"), s.as("read").do("GET /readyz"), s.as("prod-admin").do("GET /v1/labels")} {
		if got.status < http.StatusInternalServerError || strings.Contains(got.text, database) || strings.Contains(got.text, "127.0.0.1") {
			t.Errorf("%s without Postgres: %d %s", got.request, got.status, got.text)
		}
	}
	s.as("write").do("POST /v1/events", node("prod", "a")).is(http.StatusOK)
	s.do("POST /v1/events", node("prod", "a")).is(http.StatusUnauthorized)
}

func TestOnlyAnAdminOfAllAdoptsRulesByHand(t *testing.T) {
	s := start(t, withTokens)
	const envelope = `{"specversion":"1.0","id":"1","source":"s","subject":"prod","time":"2026-03-01T10:00:00Z",`
	const adoption = envelope + `"type":"rules.adopted","data":{"version":2}}`
	for _, token := range []string{"write", "prod-admin"} {
		s.as(token).do("POST /v1/events", adoption).is(http.StatusForbidden, "needs an admin of all clusters")
	}
	// Any writer's event brings the rules that it needs.
	if sent := s.as("prod-write").record(envelope + `"x":null,"type":"node.removed","data":{"node":"n"}}`); sent.Rows[0].Sequence != 2 {
		t.Errorf("got %+v", sent)
	}
	if sent := s.as("admin").record(adoption); sent.Rows[0].Outcome != "duplicate" {
		t.Errorf("got %+v", sent)
	}
}
