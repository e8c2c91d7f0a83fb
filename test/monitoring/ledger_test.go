// Package monitoring checks the metrics, the alert rules and the dashboard against a running ledger and a real Prometheus.
package monitoring

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/cli/demo"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type ledger struct {
	*testing.T
	config server.Config
	client *client.Client
}

func newLedger(t *testing.T) *ledger {
	if testing.Short() {
		t.Skip("skipped: it starts servers")
	}
	t.Parallel()
	return startLedger(t, server.Config{Version: "test"})
}

func startLedger(t *testing.T, config server.Config) *ledger {
	running := inprocess.Serve(t, config)
	return &ledger{t, running.Config, running.Client}
}

func event(eventType, data string) []byte {
	return fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"test","subject":"prod","type":%q,"time":"2026-03-01T10:00:00Z","data":%s}`,
		rand.Text(), eventType, data)
}

// clamp asks a node of its own for more of a resource than it has.
func clamp(resource string) [][]byte {
	node := rand.Text()
	return [][]byte{
		event("node.added", fmt.Sprintf(`{"node":%q,"resources":{"cpu":1}}`, node)),
		event("resources.removed", fmt.Sprintf(`{"node":%q,"resources":{%q:2}}`, node, resource)),
	}
}

func (l *ledger) send(records ...[]byte) {
	l.Helper()
	_, err := l.client.Send(l.Context(), records, report.SendOptions{Wait: true})
	must.OK(l.T, err)
}

func (l *ledger) sendSample() {
	must.OK(l.T, demo.Send(l.Context(), l.client, demo.Sample("demo")))
	must.OK(l.T, demo.Bill(l.Context(), l.client))
}

func fetch(t *testing.T, address string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must.OK(t, err)
	response, err := http.DefaultClient.Do(request)
	must.OK(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.OK(t, err)
	return response.StatusCode, string(text)
}

func (l *ledger) exposition() string {
	l.Helper()
	status, text := fetch(l.T, l.client.Server+"/metrics")
	if status != http.StatusOK {
		l.Fatalf("/metrics answered %d: %s", status, text)
	}
	return text
}

// series holds the ledger's own series as they are written, less the prefix allocledger_.
type series map[string]float64

func (l *ledger) scrape() series {
	l.Helper()
	all := series{}
	for line := range strings.Lines(l.exposition()) {
		if own, ok := strings.CutPrefix(strings.TrimSpace(line), "allocledger_"); ok {
			space := strings.LastIndexByte(own, ' ')
			value, err := strconv.ParseFloat(own[space+1:], 64)
			must.OK(l.T, err)
			all[own[:space]] = value
		}
	}
	return all
}

// await returns the first scrape that has these values. Counters move just after a commit, so a reader can be early.
func (l *ledger) await(want series) (got series) {
	l.Helper()
	must.Eventually(l.T, func() (err error) {
		got = l.scrape()
		for name, value := range want {
			if actual, ok := got[name]; !ok || actual != value {
				err = errors.Join(err, fmt.Errorf("%s is %v (present: %t), want %v", name, actual, ok, value))
			}
		}
		return err
	})
	return got
}

func (s series) count(prefix string) (count int) {
	for name := range s {
		if strings.HasPrefix(name, prefix) {
			count++
		}
	}
	return count
}
