package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var web = &http.Client{Timeout: must.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 8}}

const quickTakeover = "--takeover-after=2s"

// instance is `allocledger serve`, through all its restarts.
type instance struct {
	t       *testing.T
	flags   []string
	process *testenv.Process
	serving atomic.Pointer[endpoint]
}

// endpoint is the API of one process.
type endpoint struct {
	*client.Client
	doomed atomic.Bool // the test has broken it, so its requests may fail
}

// launch returns at once, so that a kill may come during the start.
func (in *instance) launch() {
	in.process = testenv.NewShell(in.t).Start(append([]string{"serve", "--listen=127.0.0.1:0", quickTakeover}, in.flags...)...)
}

func (in *instance) start() {
	in.t.Helper()
	server := testenv.NewShell(in.t).Serve(append([]string{quickTakeover}, in.flags...)...)
	in.t.Cleanup(func() {
		// The case may have left it frozen, or without the servers that a clean stop needs.
		if !server.Process.Exited() && in.t.Failed() {
			said := server.Process.Output()
			in.t.Logf("an instance said:\n%s", said[max(0, len(said)-3000):])
		}
		server.Process.Kill()
	})
	in.process = server.Process
	in.serving.Store(&endpoint{Client: &client.Client{Server: server.URL, HTTP: web}})
}

// withdraw sends no more load to the instance, whose port may soon be another program's.
func (in *instance) withdraw() {
	if at := in.serving.Swap(nil); at != nil {
		at.doomed.Store(true)
	}
}

func (in *instance) kill() {
	in.withdraw()
	in.process.Kill()
}

func (in *instance) api() *client.Client { return in.serving.Load().Client }

func (in *instance) status() (*report.Status, error) { return in.api().Status(in.t.Context(), false) }

// reply is an answer as HTTP has it.
type reply struct {
	code             int
	retryAfter, body string
}

func (in *instance) request(method, path, body string) reply {
	in.t.Helper()
	request, err := http.NewRequestWithContext(in.t.Context(), method, in.api().Server+path, strings.NewReader(body))
	must.OK(in.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := web.Do(request)
	must.OK(in.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.OK(in.t, err)
	return reply{response.StatusCode, response.Header.Get("Retry-After"), string(text)}
}

const spareEvent = `{"specversion":"1.0","id":"1","source":"rm","subject":"spare","type":"node.added",` +
	`"time":"2025-01-01T00:00:00Z","data":{"node":"n1","resources":{"cpu":1}}}`

func (in *instance) expectRefusal(method, path, body string) {
	in.t.Helper()
	if got := in.request(method, path, body); got.code != http.StatusServiceUnavailable || got.retryAfter == "" {
		in.t.Fatalf("%s %s gave %+v, want 503 with Retry-After", method, path, got)
	}
}

func (in *instance) expectWritesRefused() {
	in.t.Helper()
	in.expectRefusal(http.MethodPost, "/v1/events", spareEvent)
}

func (in *instance) expectReportsAnswered() {
	in.t.Helper()
	if got := in.request(http.MethodGet, "/v1/labels", ""); got.code != http.StatusOK {
		in.t.Fatalf("a report gave %+v", got)
	}
}

// health is what /readyz, status and the metrics should say.
type health struct {
	problem string   // in status, which has none if this is empty
	ready   bool     // otherwise /readyz names the problem too
	metrics []string // whole lines
}

const (
	postgresUp = `allocledger_dependency_up{dependency="postgres"} 1`
	kafkaUp    = `allocledger_dependency_up{dependency="kafka"} 1`
)

var (
	healthy      = health{ready: true, metrics: []string{postgresUp, kafkaUp, "allocledger_log_broken 0"}}
	postgresDown = health{problem: "Postgres", metrics: []string{`allocledger_dependency_up{dependency="postgres"} 0`, kafkaUp}}
	kafkaDown    = health{problem: "Kafka", metrics: []string{postgresUp, `allocledger_dependency_up{dependency="kafka"} 0`}}
	heldBack     = health{problem: "transaction open", metrics: []string{postgresUp, kafkaUp}}
	logBroken    = health{problem: "does not match the books", metrics: []string{postgresUp, "allocledger_log_broken 1"}}
)

func (in *instance) awaitHealth(want health) {
	in.t.Helper()
	must.Eventually(in.t, func() error { return in.tells(want) })
}

func (in *instance) tells(want health) error {
	if alive := in.request(http.MethodGet, "/healthz", ""); alive.code != http.StatusOK {
		in.t.Fatalf("/healthz gave %+v", alive)
	}
	ready := in.request(http.MethodGet, "/readyz", "")
	if want.ready != (ready.code == http.StatusOK) || !want.ready && !strings.Contains(ready.body, want.problem) {
		return fmt.Errorf("/readyz gave %+v, want %+v", ready, want)
	}
	var problems string
	if status, err := in.status(); err != nil {
		problems = err.Error()
	} else {
		problems = strings.Join(status.Problems, "; ")
	}
	if (problems == "") != (want.problem == "") || !strings.Contains(problems, want.problem) {
		return fmt.Errorf("status has the problems %q, want %q", problems, want.problem)
	}
	return in.hasMetrics(want.metrics...)
}

func (in *instance) hasMetrics(lines ...string) error {
	page := in.request(http.MethodGet, "/metrics", "").body
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			return fmt.Errorf("the metrics lack %s", line)
		}
	}
	return nil
}
