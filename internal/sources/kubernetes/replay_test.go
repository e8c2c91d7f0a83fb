package kubernetes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	statereport "github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// The files in testdata are a real API server's, saved by `test/long kubernetes -record`.

func TestMain(m *testing.M) { testenv.Main(m) }

var conversion = Conversion{LabelKey: "pool", TagLabels: []string{"team"}}

// apiServer lists what a dump holds, and passes on to watchers what it is given.
type apiServer struct {
	dump      atomic.Pointer[string]
	changes   map[string]chan string
	forbidden atomic.Bool // pods
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	resource, query := path.Base(r.URL.Path), r.URL.Query()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case resource == "pods" && s.forbidden.Load():
		w.WriteHeader(http.StatusForbidden)
	case query.Has("sendInitialEvents"):
		w.WriteHeader(http.StatusUnprocessableEntity)
	case query.Has("watch"):
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case text := <-s.changes[resource]:
				_, _ = io.WriteString(w, text)
			case <-r.Context().Done():
				return
			}
		}
	default:
		kind, items := map[string]string{"nodes": "Node", "pods": "Pod"}[resource], []json.RawMessage{}
		_ = eachObject("dump", strings.NewReader(*s.dump.Load()), func(_ int, item []byte, _ error) error {
			if found, _ := kindOf(item); found == kind {
				items = append(items, slices.Clone(item))
			}
			return nil
		})
		list, _ := json.Marshal(items)
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"%sList","metadata":{"resourceVersion":"1"},"items":%s}`, kind, list)
	}
}

type replay struct {
	*collecttest.Ledger
	t       *testing.T
	server  *apiServer
	watcher *Watcher
}

func (r *replay) watch(dump string) {
	r.server.dump.Store(new(recorded(r.t, dump)))
	listener := httptest.NewServer(r.server)
	r.t.Cleanup(listener.Close)
	var err error
	if r.watcher, err = Watch(klog.NewContext(r.t.Context(), klog.New(nil)), &rest.Config{Host: listener.URL, QPS: -1}, conversion); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(r.watcher.Close)
}

func (r *replay) collect() (*collect.Round, error) {
	return collect.New(collect.Config{Ledger: r.Client, Cluster: r.Cluster, Source: Source, Scheduler: r.watcher}).Once(r.t.Context())
}

// agrees collects until the ledger has what kubectl described, and wants nothing from one more poll.
func (r *replay) agrees(description string) {
	r.t.Helper()
	must.Eventually(r.t, func() error {
		if round, err := r.collect(); err != nil || len(round.Sent) > 0 || len(round.Gaps) > 0 {
			return fmt.Errorf("%+v: %w", round, err)
		}
		return collecttest.CompareNodes(r.Ledger, recorded(r.t, description))
	})
}

func (r *replay) load(dumps ...string) {
	r.t.Helper()
	shell := r.Shell()
	shell.Dir = r.t.TempDir()
	for _, name := range dumps {
		must.OK(r.t, os.WriteFile(filepath.Join(shell.Dir, name), []byte(recorded(r.t, name)), 0o600))
	}
	shell.Run(append([]string{"import", "--cluster", r.Cluster, "--label-key", "pool", "--tag-label", "team"}, dumps...)...).Succeeds()
}

func (r *replay) history() []report.Record { return r.History() }

func (r *replay) coreSeconds(app string) string {
	for _, row := range collecttest.Rows[statereport.App](r.Ledger, statereport.Apps.Spec(), "app="+app) {
		return string(row.Allocated["cpu"])
	}
	return ""
}

func TestReplay(t *testing.T) {
	wantLast := func(r *replay) {
		r.t.Helper()
		if err := collecttest.CompareNodes(r.Ledger, recorded(r.t, "last-describe.txt")); err != nil {
			r.t.Error(err)
		}
		if open := collecttest.Rows[report.Anomaly](r.Ledger, audit.Anomalies.Spec(), ""); len(open) > 0 {
			r.t.Errorf("open anomalies: %+v", open)
		}
	}
	ledger := collecttest.Start(t)
	for name, story := range map[string]func(*replay){
		"watching sees a pod that came and went": func(r *replay) {
			r.watch("first.json")
			r.agrees("first-describe.txt")
			r.server.changes["nodes"] <- recorded(r.t, "nodes-changes.jsonl")
			r.server.changes["pods"] <- recorded(r.t, "pods-changes.jsonl")
			r.agrees("last-describe.txt")
			if got := r.coreSeconds("team-a/pod/blink"); got != "2" {
				r.t.Errorf("the one-second pod has %q core-seconds", got)
			}
			if snapshot, err := r.watcher.Snapshot(r.t.Context()); err != nil ||
				slices.ContainsFunc(snapshot.Containers, func(c sources.Container) bool { return c.Name == "team-a/blink" }) {
				r.t.Errorf("a deleted pod is kept after it was recorded: %v", err)
			}
			wantLast(r)
		},
		"a relist finds tombstones and a reused name": func(r *replay) {
			r.watch("first.json")
			r.agrees("first-describe.txt")
			r.server.dump.Store(new(recorded(r.t, "last.yaml")))
			for _, changes := range r.server.changes {
				changes <- `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`
			}
			r.agrees("last-describe.txt")
			wantLast(r)
			if !slices.ContainsFunc(r.history(), func(e report.Record) bool { return strings.Contains(string(e.Data), events.ReasonLastSeen) }) {
				r.t.Error("no pod ends when it was last seen")
			}
		},
		"a restart": func(r *replay) {
			r.watch("first.json")
			r.agrees("first-describe.txt")
			r.watch("last.yaml")
			r.agrees("last-describe.txt")
			r.WantNoAnomalies()
		},
		"no right to list pods ends none": func(r *replay) {
			r.load("first.json")
			before := len(r.history())
			r.server.forbidden.Store(true)
			r.watch("last.yaml")
			if _, err := r.collect(); err == nil || !strings.Contains(err.Error(), "following pods") || len(r.history()) != before {
				r.t.Errorf("got %v, and %d new records", err, len(r.history())-before)
			}
		},
		"a dump, the collector and the dump again": func(r *replay) {
			r.load("last.yaml")
			imported := len(r.history())
			r.watch("last.yaml")
			r.agrees("last-describe.txt")
			before := r.history()
			if slices.ContainsFunc(before[imported:], func(e report.Record) bool { return e.Type != string(events.EventVoided) }) {
				r.t.Errorf("the collector did more than take back the guessed ends: %+v", before[imported:])
			}
			r.load("last.yaml")
			if diff := cmp.Diff(before, r.history()); diff != "" {
				r.t.Error(diff)
			}
			r.WantNoAnomalies()
		},
		"a later dump": func(r *replay) {
			r.load("first.yaml")
			r.load("last.yaml")
			wantLast(r)
			before := len(r.history())
			r.load("last.yaml")
			r.load("first.json")
			if added := r.history()[before:]; len(added) > 0 {
				r.t.Errorf("the same dumps again added %+v", added)
			}
			if got := collecttest.Rows[report.Record](r.Ledger, audit.History.Spec(), "type=container.updated"); len(got) != 1 {
				r.t.Errorf("the resize must not be dated back: %+v", got)
			}
		},
		"two dumps in one import": func(r *replay) {
			r.load("last.yaml", "first.json")
			wantLast(r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			story(&replay{Ledger: ledger.For(t), t: t, server: &apiServer{changes: map[string]chan string{"nodes": make(chan string), "pods": make(chan string)}}})
		})
	}
}
