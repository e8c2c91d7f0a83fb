package collect_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
)

// line is the way to the ledger, which can be cut.
type line struct{ cut bool }

func (l *line) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.cut {
		return nil, errors.New("the ledger is away")
	}
	return http.DefaultTransport.RoundTrip(request)
}

// step is one poll of a running collector.
type step struct {
	sources.Snapshot
	schedulerAway, ledgerAway bool
}

// run has one collector take the steps. One that is then killed cannot tell the ledger anything more.
func (w *world) run(killed bool, steps ...step) {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	config, ledger, way := w.config, *w.Client, new(line)
	ledger.HTTP = &http.Client{Transport: way}
	config.Ledger, config.Interval = &ledger, time.Millisecond
	config.Scheduler = schedulerFunc(func() (*sources.Snapshot, error) {
		if len(steps) == 0 {
			way.cut = killed
			cancel()
			return nil, ctx.Err()
		}
		next := steps[0]
		if steps, way.cut = steps[1:], next.ledgerAway; next.schedulerAway {
			return nil, errors.New("the scheduler is away")
		}
		return &next.Snapshot, nil
	})
	collect.New(config).Run(ctx)
}

func polls(snapshots ...sources.Snapshot) (steps []step) {
	for _, snapshot := range snapshots {
		steps = append(steps, step{Snapshot: snapshot})
	}
	return steps
}

func (w *world) wantCoverage(want ...string) {
	w.t.Helper()
	var got []string
	for _, record := range collecttest.Rows[report.Record](w.Ledger, audit.History.Spec(), "type=source.covered") {
		got = append(got, plain.Replace(string(record.Data)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("coverage (-want +got):\n%s", diff)
	}
}

func TestWhatIsForgottenEndsWhenItWasLastSeen(t *testing.T) {
	c1, c2 := running("c1", 1, 10), running("c2", 0, 10)
	partial := func(second int, containers ...sources.Container) sources.Snapshot {
		return sources.Snapshot{Time: at(second), Containers: containers}
	}
	worlds(t, map[string]func(*world){
		"with --once": func(w *world) {
			w.once(says(20, c1))
			w.once(says(30, c1))
			w.poll(says(900), "~30 container.released container:c1 (last seen)")
		},
		"after an outage of the scheduler": func(w *world) {
			w.run(true, step{Snapshot: says(20, c1)}, step{Snapshot: says(30, c1)}, step{schedulerAway: true}, step{Snapshot: says(900)})
			w.wantCoreSeconds("20")
			w.wantCoverage("from:00:20 to:00:20", "from:00:20 to:00:30", "from:15:00 to:15:00")
		},
		"after an outage of the ledger": func(w *world) {
			w.run(true, step{Snapshot: says(20, c1)}, step{Snapshot: says(50, c1), ledgerAway: true},
				step{Snapshot: says(60), ledgerAway: true}, step{Snapshot: says(900)})
			w.wantCoreSeconds("40")
		},
		"after a restart": func(w *world) {
			w.run(false, polls(says(20, c1), says(30, c1), says(40, c1))...)
			w.poll(says(900), "~40 container.released container:c1 (last seen)")
		},
		"after a kill, as far as the ledger was told": func(w *world) {
			w.run(true, polls(says(20, c1), says(300, c1), says(620, c1), says(700, c1))...)
			w.wantCoverage("from:00:20 to:00:20", "from:00:20 to:10:20")
			w.poll(says(900), "~620 container.released container:c1 (last seen)")
		},
		"after a kill that follows a wrong guess": func(w *world) {
			w.run(true, polls(says(20, c1), says(30), says(40, c1))...)
			w.poll(says(900), "~40 container.released container:c1 (last seen)")
		},
		"partial polls see only what they list": func(w *world) {
			w.run(false, polls(says(20, c1, c2), partial(30, c1), partial(40, c2), partial(50), says(60))...)
			w.wantCoreSeconds("20")
		},
		"nor do they count after a restart": func(w *world) {
			hidden := says(30)
			hidden.Complete.ExceptApps = map[string]bool{"etl": true}
			w.once(says(20, c1))
			w.once(hidden)
			w.poll(says(40), "~20 container.released container:c1 (last seen)")
		},
		"what the scheduler says has gone": func(w *world) {
			w.once(says(20, c1, c2))
			w.poll(sources.Snapshot{Time: at(900), Gone: []string{"c1"}}, "~20 container.released container:c1 (last seen)")
		},
		"where no poll is on record, the source's last event stands in": func(w *world) {
			w.Send(source, c1.Entering(c1.Started), c2.Entering(c2.Started), c2.Release(exactly(70)))
			w.poll(says(900), "0 node.added node:n1 label: cpu:4", "~70 container.released container:c1 (last seen)")
		},
		"a node's end does not cut short the true end of a container": func(w *world) {
			w.once(says(20, c1))
			w.once(sources.Snapshot{Time: at(900), Complete: everything})
			w.Send(source, c1.Release(exactly(110)))
			w.wantCoreSeconds("100")
			w.wantOpen()
		},
	})
}

func TestAnImportsGuessIsTakenBack(t *testing.T) {
	yarn := running("container_1740787200000_0001_01_000002", 1, 10)
	pod := running("6f1c2d9e-3b7a-4c58-9e21-0a5d8f4b7c63", 1, 10)
	pod.Name, pod.Requested = "shop/web-0", exactly(5)
	imported := func(w *world, from string, c sources.Container) {
		c.Reason, c.Ended = events.ReasonLastSeen, around(30)
		life := c.Life(at(30))
		for _, event := range life {
			event.Import = "import-1"
		}
		w.Send(from, life...)
	}
	stories := map[string]func(*world){}
	for name, c := range map[string]sources.Container{"YARN": yarn, "Kubernetes": pod} {
		for _, from := range []string{source, "another source"} {
			stories[name+" still runs, from "+from] = func(w *world) {
				imported(w, from, c)
				w.poll(says(30, c), "0 node.added node:n1 label: cpu:4", "~30 event.voided one")
				w.wantCoreSeconds("990")
				w.WantNoAnomalies()
			}
		}
		stories[name+" is seen to end"] = func(w *world) {
			imported(w, source, c)
			w.once(says(100, ended(c, around(90))))
			w.wantCoreSeconds("80")
			w.WantNoAnomalies()
		}
		stories[name+" is forgotten"] = func(w *world) {
			imported(w, source, c)
			w.poll(says(100), "0 node.added node:n1 label: cpu:4")
		}
	}
	worlds(t, stories)
}
