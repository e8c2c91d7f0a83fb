package collect_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/sources"
)

// losing passes requests on, and loses the answer to the first that sends events.
type losing struct{ lost bool }

func (l *losing) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && request.URL.Path == "/v1/events" && !l.lost {
		l.lost = true
		return nil, errors.Join(errors.New("the connection broke"), response.Body.Close())
	}
	return response, err
}

// feedOf delivers the events in one batch.
func feedOf(w *world, all ...*events.Event) sources.Feed {
	for _, event := range all {
		event.Cluster, event.Source = w.Cluster, source
		if err := sources.Identify(event); err != nil {
			w.t.Fatal(err)
		}
	}
	return feedFunc(func() (batch []*events.Event, _ error) {
		batch, all = all, nil
		return batch, nil
	})
}

func TestCollector(t *testing.T) {
	c1 := running("c1", 4, 10)
	worlds(t, map[string]func(*world){
		"a dry run prints what a real one records": func(w *world) {
			var printed bytes.Buffer
			w.config.DryRun = &printed
			snapshot := says(20, c1)
			snapshot.Recorded = func() { w.t.Error("a dry run was taken as recorded") }
			w.once(snapshot)
			if records := w.news(); len(records) > 0 {
				w.t.Fatalf("a dry run recorded %q", records)
			}
			w.config.DryRun = nil
			w.once(says(20, c1))
			standings, err := w.Client.Check(w.t.Context(), bytes.Split(bytes.TrimSpace(printed.Bytes()), []byte("\n")))
			if err != nil || len(standings) != 2 || !standings[0].Stands || !standings[1].Stands {
				w.t.Errorf("%v: %+v of\n%s", err, standings, &printed)
			}
		},
		"one invalid event blocks no other": func(w *world) {
			future := running("future", 1, 0)
			future.Started = sources.Exactly(time.Now().Add(48 * time.Hour))
			round := w.once(says(20, running(strings.Repeat("x", 600), 1, 10), future, c1))
			if round.Invalid != 2 || round.Sent[events.ContainerAllocated] != 1 || !strings.Contains(w.log.String(), "over the limit of 512") {
				w.t.Errorf("%+v\n%s", round, &w.log)
			}
		},
		"a feed owns starts and ends": func(w *world) {
			logged, missed, short := running("c1", 4, 11), running("missed", 0, 12), running("short", 0, 21)
			w.once(says(1))
			w.config.Feed = feedOf(w, logged.Entering(logged.Started), short.Entering(short.Started), logged.Release(exactly(22)))
			w.poll(says(20, c1, missed),
				"11 container.allocated container:c1 node:n1 app:etl cpu:4", "21 container.allocated container:short node:n1 app:etl ",
				"22 container.released container:c1", "12 container.allocated container:missed node:n1 app:etl ")
			w.poll(says(30, short, ended(missed, exactly(25))), "~25 container.released container:missed")
			w.config.Feed = feedOf(w, logged.Entering(logged.Started), missed.Release(exactly(26)))
			w.poll(says(40, short), "26 container.released container:missed")
			w.WantNoAnomalies()
		},
		"a snapshot waits out the grace period": func(w *world) {
			ctx, cancel := context.WithCancel(w.t.Context())
			defer cancel()
			taken := time.Now().Truncate(time.Millisecond)
			w.config.Feed, w.config.Grace, w.config.Interval = feedOf(w), 300*time.Millisecond, time.Hour
			w.config.Scheduler = schedulerFunc(func() (*sources.Snapshot, error) {
				return &sources.Snapshot{Time: taken, Recorded: cancel}, nil
			})
			collect.New(w.config).Run(ctx)
			if waited := time.Since(taken); waited < w.config.Grace {
				w.t.Errorf("it was recorded after %s", waited)
			}
		},
		"failures are tried again and counted": func(w *world) {
			ctx, cancel := context.WithCancel(w.t.Context())
			defer cancel()
			registry, polls := prometheus.NewRegistry(), 0
			w.config.Cluster, w.Cluster = "flaky", "flaky"
			w.config.Metrics, w.config.Interval = registry, time.Millisecond
			w.config.Ledger = &client.Client{Server: w.Client.Server, Token: w.Client.Token, HTTP: &http.Client{Transport: new(losing)}}
			w.config.Feed = feedOf(w, c1.Entering(c1.Started))
			w.config.Scheduler = schedulerFunc(func() (*sources.Snapshot, error) {
				if polls++; polls < 3 {
					return nil, errors.New("the scheduler is away")
				}
				snapshot := says(20, c1)
				snapshot.Totals, snapshot.Recorded = []sources.Total{{Capacity: new(cores(4))}, {Label: new(""), Allocated: new(cores(3))}}, cancel
				return &snapshot, nil
			})
			collect.New(w.config).Run(ctx)
			want := []string{"10 container.allocated container:c1 node:n1 app:etl cpu:4", "0 node.added node:n1 label: cpu:4"}
			if diff := cmp.Diff(want, w.news()); diff != "" {
				w.t.Error(diff)
			}
			if err := testutil.GatherAndCompare(registry, strings.NewReader(wantMetrics), "allocledger_collector_failures_total",
				"allocledger_collector_gap", "allocledger_collector_last_success_timestamp_seconds"); err != nil {
				w.t.Error(err)
			}
		},
	})
}

const wantMetrics = `
# HELP allocledger_collector_failures_total Failed attempts, by the part that failed.
# TYPE allocledger_collector_failures_total counter
allocledger_collector_failures_total{cluster="flaky",part="feed"} 1
allocledger_collector_failures_total{cluster="flaky",part="ledger"} 0
allocledger_collector_failures_total{cluster="flaky",part="scheduler"} 2
# HELP allocledger_collector_gap The scheduler's own total less the ledger's, in cores, bytes or devices.
# TYPE allocledger_collector_gap gauge
allocledger_collector_gap{book="allocated",cluster="flaky",label="<default>",resource="cpu"} -1
allocledger_collector_gap{book="capacity",cluster="flaky",label="<all>",resource="cpu"} 0
# HELP allocledger_collector_last_success_timestamp_seconds When the last snapshot that was recorded was taken.
# TYPE allocledger_collector_last_success_timestamp_seconds gauge
allocledger_collector_last_success_timestamp_seconds{cluster="flaky"} 1740787220
`
