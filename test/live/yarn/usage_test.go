//go:build long && unix

package yarn_test

import (
	"math"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

const (
	interval = 2 * time.Second
	// blindFor is how far from a change the nearest poll on either side may be: an interval, and a poll that takes no longer.
	blindFor = 2 * interval
	// resizedStepsMiB adds up the changes of the container that grows from 1024 MiB to 2048, shrinks to 512 and ends.
	resizedStepsMiB = 1024 + 1536 + 512
)

type app struct {
	ID, Name      string
	MemorySeconds float64
}

func (c *cluster) apps(states string) map[string]app {
	var reply struct{ Apps struct{ App []app } }
	must.OK(c.t, c.get("apps?states="+states, &reply))
	byName := map[string]app{}
	for _, app := range reply.Apps.App {
		byName[app.Name] = app
	}
	return byName
}

// compareExact holds a ledger that has the log to YARN's own memory-seconds.
func compareExact(t *testing.T, apps map[string]app, in *collecttest.Ledger) {
	if all := collecttest.Rows[report.Anomaly](in, audit.Anomalies.Spec(), "all=true"); len(all) != 1 || all[0].Kind != "node_lost" {
		t.Errorf("%s: one container was lost with its node, but the anomalies are %+v", in.Cluster, all)
	}
	usage := usageByApp(in)
	for _, app := range apps {
		off := usage[app.ID]/app.MemorySeconds - 1
		t.Logf("%s, %s: %.3f MiB-seconds against YARN's %.0f, %+.3f%%", in.Cluster, app.Name, usage[app.ID], app.MemorySeconds, 100*off)
		if app.Name == "resized" {
			// YARN bills the last size for the whole life, and the container was at least twice as large before.
			if off < 0.5 {
				t.Errorf("%s: the earlier sizes of the resized container are not counted", in.Cluster)
			}
		} else if !(math.Abs(off) <= 0.01) {
			t.Errorf("%s: %s is more than 1%% off", in.Cluster, app.Name)
		}
	}
}

// comparePolled holds each container of a ledger that only polls to one that compareExact has passed. Starts are exact,
// so a container may be off by its size for as long as the collector is blind, which covers one that is never seen.
func comparePolled(t *testing.T, apps map[string]app, polled, exact *collecttest.Ledger) {
	polled.WantNoAnomalies()
	got, telling := usageByContainer(polled), 0
	for id, want := range usageByContainer(exact) {
		bound := want.sizeMiB * blindFor.Seconds()
		if want.app == apps["resized"].ID {
			bound = resizedStepsMiB * blindFor.Seconds()
		}
		off := got[id].mibSeconds - want.mibSeconds
		t.Logf("%s: %.0f MiB-seconds, and polled %+.0f, where ±%.0f is allowed", id, want.mibSeconds, off, bound)
		if !(math.Abs(off) <= bound) {
			t.Errorf("%s: polling every %s does not explain that", id, interval)
		}
		if bound < want.mibSeconds/2 {
			telling++
		}
		delete(got, id)
	}
	if len(got) > 0 {
		t.Errorf("only polling finds %v", got)
	}
	if telling < 3 {
		t.Errorf("only %d containers ran long enough for the bound to tell much", telling)
	}
	usage := usageByApp(polled)
	for _, app := range apps {
		t.Logf("polled, %s: %+.3f%% against YARN", app.Name, 100*(usage[app.ID]/app.MemorySeconds-1))
	}
}

func untilNow() string { return "from=-24h&to=" + time.Now().UTC().Format(time.RFC3339Nano) }

func mebibytes(amounts report.Amounts) float64 {
	bytes, _ := amounts.Rat("memory").Float64()
	return bytes / (1 << 20)
}

func usageByApp(in *collecttest.Ledger) map[string]float64 {
	used := map[string]float64{}
	for _, row := range collecttest.Rows[usage.Usage](in, usage.Totals.Spec(), "by=app&"+untilNow()) {
		used[row.Group["app"]] = mebibytes(row.Allocated)
	}
	return used
}

type containerUsage struct {
	app                 string
	sizeMiB, mibSeconds float64
}

func usageByContainer(in *collecttest.Ledger) map[string]containerUsage {
	used := map[string]containerUsage{}
	for _, row := range collecttest.Rows[usage.Container](in, usage.Containers.Spec(), untilNow()) {
		if row.State == "allocated" {
			used[row.Container] = containerUsage{row.App, mebibytes(row.Resources), used[row.Container].mibSeconds + mebibytes(row.Allocated)}
		}
	}
	return used
}
