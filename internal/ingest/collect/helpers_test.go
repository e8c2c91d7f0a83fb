package collect_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/resources"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const source = "scheduler"

var (
	origin     = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	everything = sources.Complete{Nodes: true, Shares: true, Pending: true, Reserved: true, Allocated: true}
)

func at(second int) time.Time           { return origin.Add(time.Duration(second) * time.Second) }
func exactly(second int) sources.Moment { return sources.Exactly(at(second)) }
func around(second int) sources.Moment  { return sources.Around(at(second)) }

func cores(count int64) resources.Resources {
	return resources.Resources{}.With(resources.CPU, resources.Units(1000*count))
}

func node(name string, cpu int64) sources.Node {
	return sources.Node{Name: name, Capacity: cores(cpu), Added: exactly(0)}
}

func running(id string, cpu int64, start int) sources.Container {
	return sources.Container{
		ID: id, Stage: sources.Allocated, Node: "n1", Resources: cores(cpu), Started: exactly(start), Owner: sources.Owner{App: "etl"},
	}
}

func ended(c sources.Container, end sources.Moment) sources.Container {
	c.Ended = end
	return c
}

// says returns a complete snapshot of the node n1, with 4 cores, and of these containers.
func says(second int, containers ...sources.Container) sources.Snapshot {
	return sources.Snapshot{Time: at(second), Nodes: []sources.Node{node("n1", 4)}, Containers: containers, Complete: everything}
}

type schedulerFunc func() (*sources.Snapshot, error)

func (f schedulerFunc) Snapshot(context.Context) (*sources.Snapshot, error) { return f() }

type feedFunc func() ([]*events.Event, error)

func (f feedFunc) Next(context.Context) ([]*events.Event, error) { return f() }

func (feedFunc) Began() time.Time { return time.Time{} }

// world is one cluster in a real ledger, and a collector that starts afresh for every poll.
type world struct {
	*collecttest.Ledger
	t      *testing.T
	config collect.Config
	log    bytes.Buffer
	seen   int // records of history
}

// worlds runs each story as a subtest on a cluster of its own.
func worlds(t *testing.T, stories map[string]func(*world)) {
	ledger := collecttest.Start(t)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &world{Ledger: ledger.For(t), t: t}
			w.config = collect.Config{Ledger: w.Client, Cluster: w.Cluster, Source: source, Logger: slog.New(slog.NewTextHandler(&w.log, nil))}
			story(w)
		})
	}
}

func (w *world) once(snapshot sources.Snapshot) *collect.Round {
	w.t.Helper()
	w.config.Scheduler = schedulerFunc(func() (*sources.Snapshot, error) { return &snapshot, nil })
	round, err := collect.New(w.config).Once(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	return round
}

// poll records a snapshot twice, and wants these records from the first time and none from the second.
func (w *world) poll(snapshot sources.Snapshot, want ...string) {
	w.t.Helper()
	w.news()
	for _, want := range [][]string{want, nil} {
		w.once(snapshot)
		if diff := cmp.Diff(want, w.news()); diff != "" {
			w.t.Fatalf("records of the poll at %s (-want +got):\n%s", snapshot.Time.Sub(origin), diff)
		}
	}
}

var plain = strings.NewReplacer(`"reason":"last seen"`, "(last seen)", `"`, "", `resources":{`, "", "{", "", "}", "", ",", " ", "2025-03-01T00:", "", ".000Z", "")

// news describes the records since the last call, each like `~10 node.removed node:n1`, where ~ marks an inferred time.
func (w *world) news() (lines []string) {
	w.t.Helper()
	records := w.History()
	for _, record := range records[w.seen:] {
		data := plain.Replace(string(record.Data))
		if record.Type == string(events.EventVoided) {
			data = "one"
		}
		lines = append(lines, fmt.Sprintf("%s%v %s %s", map[bool]string{true: "~"}[record.Inferred], record.Time.Sub(origin).Seconds(), record.Type, data))
	}
	w.seen = len(records)
	return lines
}

func (w *world) wantCoreSeconds(want string) {
	w.t.Helper()
	rows := collecttest.Rows[usage.Usage](w.Ledger, usage.Totals.Spec(), "from=2025-03-01&to=2025-03-01T00:16:40Z")
	if len(rows) != 1 || string(rows[0].Allocated["cpu"]) != want {
		w.t.Errorf("usage of the first 1000 seconds: %+v, want %s core-seconds", rows, want)
	}
}

func (w *world) wantOpen(kinds ...string) {
	w.t.Helper()
	var got []string
	for _, anomaly := range collecttest.Rows[report.Anomaly](w.Ledger, audit.Anomalies.Spec(), "") {
		got = append(got, anomaly.Kind)
	}
	if diff := cmp.Diff(kinds, got); diff != "" {
		w.t.Errorf("open anomalies (-want +got):\n%s", diff)
	}
}
