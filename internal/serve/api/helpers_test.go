package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a running ledger, as one caller sees it.
type site struct {
	t       *testing.T
	url     string
	config  server.Config
	headers []string          // names and values, in turn
	secrets map[string]string // by the token's name
}

func start(t *testing.T, configure ...func(*site)) site {
	t.Helper()
	s := site{t: t, config: server.Config{Local: true}}
	for _, change := range configure {
		change(&s)
	}
	running := inprocess.Serve(t, s.config)
	s.url, s.config = running.URL, running.Config
	return s
}

// withTokens makes a token named after each role, and one named prod-ROLE that is only for the clusters prod and spare.
func withTokens(s *site) {
	s.config.Access.TokenFile, s.secrets = filepath.Join(s.t.TempDir(), "tokens.json"), map[string]string{}
	for _, role := range []tokens.Role{tokens.Read, tokens.Write, tokens.Admin} {
		s.addToken(tokens.Token{Name: string(role), Role: role})
		s.addToken(tokens.Token{Name: "prod-" + string(role), Role: role, Clusters: []string{"prod", "spare"}})
	}
}

func (s site) addToken(token tokens.Token) {
	secret, err := tokens.Add(s.config.Access.TokenFile, token)
	must.OK(s.t, err)
	s.secrets[token.Name] = secret
}

func (s site) with(headers ...string) site {
	s.headers = append(headers, s.headers...)
	return s
}

func (s site) as(token string) site { return s.with("Authorization", "Bearer "+s.secrets[token]) }

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	text    string
}

// try takes a request such as "GET /v1/labels?cluster=prod".
func (s site) try(ctx context.Context, line string, body io.Reader) (answer, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return answer{}, err
	}
	for i := 0; i < len(s.headers); i += 2 {
		request.Header.Set(s.headers[i], s.headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	read := io.ReadAll
	if strings.Contains(path, "/imports/lock") { // Its answer has no end.
		read = func(body io.Reader) ([]byte, error) { return bufio.NewReader(body).ReadBytes('\n') }
	}
	text, err := read(response.Body)
	return answer{s.t, line, response.StatusCode, response.Header, string(text)}, err
}

func (s site) do(line string, body ...string) answer {
	s.t.Helper()
	got, err := s.try(s.t.Context(), line, strings.NewReader(strings.Join(body, "\n")))
	must.OK(s.t, err)
	return got
}

func (s site) record(events ...string) report.Sent {
	s.t.Helper()
	return decoded[report.Sent](s.do("POST /v1/events?wait=true", events...))
}

func (s site) sequence() int64 {
	s.t.Helper()
	return decoded[report.Status](s.do("GET /v1/status?wait=true")).Sequence
}

// is checks the status, and that the answer or its problem's detail has some words.
func (a answer) is(status int, words ...string) answer {
	a.t.Helper()
	text := a.text
	if a.status >= http.StatusBadRequest {
		var problem report.Problem
		if json.Unmarshal([]byte(text), &problem) != nil || problem.Status != a.status || a.header.Get("Content-Type") != "application/problem+json" {
			a.t.Errorf("%s: the refusal is not a problem document: %.300s", a.request, text)
		}
		text = problem.Detail
	}
	if a.status != status {
		a.t.Errorf("%s: got %d, want %d: %.300s", a.request, a.status, status, text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			a.t.Errorf("%s: %q is not in %.300s", a.request, word, text)
		}
	}
	return a
}

func decoded[Body any](a answer) (body Body) {
	a.t.Helper()
	must.OK(a.t, json.Unmarshal([]byte(a.is(http.StatusOK).text), &body))
	return body
}

// event happens at an hour of 1 March 2025. Its data may be followed by further attributes.
func event(cluster, id, kind string, hour int, data string) string {
	return fmt.Sprintf(`{"specversion":"1.0","id":%q,"source":"rm1","subject":%q,"type":%q,"time":"2025-03-01T%02d:00:00Z","data":%s}`,
		id, cluster, kind, hour, data)
}

func node(cluster, id string) string {
	return event(cluster, id, "node.added", 1, `{"node":"`+id+`","resources":{"cpu":8}}`)
}

// story gives every report rows. Its clusters share their names, apart from those that end in the cluster's own.
func story(cluster string) (events []string) {
	for i, step := range [][2]string{
		{"cluster.configured", `{"calculator":"dominant"}`},
		{"label.configured", `{"label":"gpu-$","exclusive":false}`},
		{"queue.configured", `{"queue":"root.$","share":0.5}`},
		{"node.added", `{"node":"n1","resources":{"cpu":8,"memory":"32Gi"}}`},
		{"node.added", `{"node":"n-$","label":"gpu-$","resources":{"cpu":8,"memory":"32Gi"}}`},
		{"container.allocated", `{"container":"c1","name":"job","node":"n1","app":"etl","user":"u1","queue":"root.$","tags":{"team":"a"},"resources":{"cpu":2}}`},
		{"container.allocated", `{"container":"c-$","node":"n-$","app":"app-$","user":"u-$","resources":{"cpu":20}}`},
		{"container.requested", `{"container":"c3","app":"etl","resources":{"cpu":1}}`},
		{"container.allocated", `{"container":"c4","node":"absent-$","resources":{"cpu":1}}`},
		{"container.released", `{"container":"c4"}`},
		{"container.released", `{"container":"stranger-$"}`},
		{"node.added", `{"node":"spare","resources":{"cpu":1}}`},
		{"node.removed", `{"node":"spare"}`},
	} {
		events = append(events, event(cluster, fmt.Sprint("e", i), step[0], i, strings.ReplaceAll(step[1], "$", cluster)+`,"import":"run1"`))
	}
	return events
}

const day = "from=2025-03-01&to=2025-03-02"

// questions ask each report in several ways. Each has rows after a story.
var questions = map[string][]string{
	"labels":     {"at=2025-03-02", "at=2025-03-02&label=%3Cdefault%3E"},
	"nodes":      {"at=2025-03-02", "at=2025-03-02&node=n1"},
	"containers": {"at=2025-03-02", day, "at=2025-03-02&app=etl", "at=2025-03-02&name=job", day + "&without=user"},
	"queues":     {"at=2025-03-02"},
	"usage": {
		"to=2025-03-02", day, day + "&by=cluster,label&step=hour", day + "&by=user,queue,tag.team", day + "&by=app,node&top=1",
		day + "&by=cluster&since=6", day + "&user=u1", "from=2025-03-01T05:10:00Z&to=2025-03-01T06:20:00Z", day + "&as-of=8",
	},
	"app":       {"app=etl&at=2025-03-02"},
	"headroom":  {"at=2025-03-02", "at=2025-03-02&request=cpu%3D1"},
	"history":   {"", "id=e5", "container=c1", "node=n1", "import=run1", "label=%3Cdefault%3E", "limit=2&cursor=3"},
	"diff":      {day, day + "&app=etl"},
	"anomalies": {"", "all=true", "import=run1"},
	"imports":   {"", "import=run1"},
	"check":     {day},
	"peaks":     {day + "&by=label,end_reason&step=30m&above=cpu%3D1"},
	"waits":     {day + "&by=queue", day + "&per=app"},
	"downtime":  {day, day + "&by=label"},
	"incident":  {day},
	"search":    {"text=C", "text=1&limit=2", "text=job"},
}

// everyQuestion also has those that need the stories to be billed.
func everyQuestion() map[string][]string {
	all := map[string][]string{
		"bill":            {"month=2025-03"},
		"bill/containers": {"month=2025-03", "month=2025-03&kind=usage&resource=cpu&price=1.0"},
		"bill/terms":      {"month=2025-03", "month=2025-03&kind=idle"},
		"statement/show":  {"month=2025-03"},
		"statements":      {""},
		"budgets":         {"month=2025-03"},
		"terms":           {"", "at=2025-03-02"},
		"terms/why":       {"cluster=prod&at=2025-03-02"},
	}
	maps.Copy(all, questions)
	return all
}

const (
	storyTerms = `{currency: EUR, zone: UTC, owners: [{from: 2025-01, team_from: queue}], rates: [{from: 2025-01, resource: cpu, price: 1}],
idle: [{from: 2025-01, policy: shared}], budgets: [{from: 2025-01, cluster: prod, team: root.prod, amount: 5}, {from: 2025-01, team: root.classified, amount: 5}]}`
	despiteAll = "&despite=uncovered,unassigned,unpriced,never_allocated,idle_in_use,anomalies&reason=classified"
)

func (s site) billStories() {
	s.t.Helper()
	s.do("POST /v1/terms/apply?as=terms&yes=true", storyTerms).is(http.StatusOK)
	s.do("POST /v1/statement/close?month=2025-03&yes=true" + despiteAll).is(http.StatusOK)
}
