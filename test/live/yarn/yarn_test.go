//go:build long && unix

// Package yarn_test runs the collector and the importer against a real ResourceManager and three NodeManagers.
package yarn_test

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestLedgerAgreesWithYARN(t *testing.T) {
	ledger := collecttest.Start(t)
	yarn := startCluster(t)
	followed, polled, imported := *ledger, *ledger, *ledger
	followed.Cluster, polled.Cluster, imported.Cluster = "followed", "polled", "imported"
	command := func(in *collecttest.Ledger, args ...string) *testenv.Process {
		return in.Shell().Start(append(args, "--cluster", in.Cluster)...)
	}
	collect := func(in *collecttest.Ledger, args ...string) *testenv.Process {
		return command(in, append([]string{"collect", "yarn", "--url", yarn.url, "--interval", "2s"}, args...)...)
	}
	follow := func() func() {
		return collect(&followed, "--follow-log", yarn.logPath(), "--grace", "7s").Kill
	}
	agree := func(stage string, until ...string) {
		t.Helper()
		t.Log("waiting for the ledger to agree at " + stage)
		must.Eventually(t, func() error {
			want, err := yarn.totals()
			if err != nil || slices.ContainsFunc(until, func(text string) bool { return !strings.Contains(want, text) }) {
				return fmt.Errorf("YARN has yet to show %q in\n%s%w", until, want, err)
			}
			for _, in := range []*collecttest.Ledger{&followed, &polled} {
				if got := yarntest.LabelTotals(in, ""); got != want {
					return fmt.Errorf("%s has\n%sand YARN\n%s", in.Cluster, got, want)
				}
			}
			t.Logf("%s:\n%s", stage, want)
			return nil
		})
		yarn.recordReplies(stage)
	}

	yarn.post("add-node-labels?user.name=yarn", "<nodeLabelsInfo>"+
		"<nodeLabelInfo><name>gpu</name><exclusivity>true</exclusivity></nodeLabelInfo>"+
		"<nodeLabelInfo><name>spot</name><exclusivity>false</exclusivity></nodeLabelInfo></nodeLabelsInfo>")
	yarn.startNode("n1", 0)
	yarn.startNode("n2", 2)
	yarn.startNode("n3", 0)
	yarn.label("n2", "gpu")
	yarn.label("n3", "spot")
	yarn.startDriver()
	killFollower := follow()
	collect(&polled)
	agree("0-empty", "[] capacity cpu=4", "[gpu] capacity cpu=4", "[spot] capacity cpu=4")

	yarn.order("start train u1 etl", "run train - 1024 0 -", "run train gpu 2048 1 -",
		"start query u2 adhoc", "run query spot 2048 0 -", "run query - 512 0 0.2", "run query - 512 0 0.2", "run query - 512 0 0.2")
	agree("1-running", "[] capacity cpu=4 memory=4294967296; allocated cpu=1 ")

	yarn.label("n3", "gpu")
	yarn.order("ask train gpu 3072 0")
	agree("2-relabelled", "reserved cpu=1")

	yarn.order("kill train", "start serve u1 etl", "run serve gpu 1024 1 -", "run serve - 1024 0 -")
	yarn.killNode["n3"]()
	agree("3-node-lost", "[gpu] capacity cpu=4")

	// The log rotates, and containers come and go, while nothing follows it.
	killFollower()
	yarn.order(slices.Repeat([]string{"run query - 512 0 0.2"}, 20)...)
	yarn.order("finish query", "start resized u2 adhoc", "run resized - 1024 0 -", "resize resized 2048", "resize resized 512", "finish resized")
	follow()
	agree("4-outage", "[] capacity cpu=4 memory=4294967296; allocated cpu=1 ")

	// After a restart YARN has only what it stored, a moment before each application's last containers ended.
	finished := yarn.apps("FINISHED,KILLED")
	yarn.killManager()
	yarn.startManager()
	agree("5-restarted", "gpu=2 memory=4294967296; allocated cpu=1 gpu=1 memory=1073741824; reserved ; pending \n")
	yarn.order("kill serve")
	agree("6-idle", "gpu=2 memory=4294967296; allocated ;")

	logs, _ := filepath.Glob(yarn.logPath() + "*")
	if len(logs) < 3 {
		t.Errorf("the log hardly rotated: %q", logs)
	}
	command(&imported, append([]string{"import"}, logs...)...).Wait().Succeeds()
	backfilled := usageByApp(&imported)
	collect(&imported, "--once", "--follow-log", yarn.logPath(), "--tz", zone).Wait().Succeeds()
	if live := usageByApp(&imported); !maps.Equal(live, backfilled) {
		t.Errorf("going live changed the usage from %v to %v", backfilled, live)
	}
	late := *ledger
	collect(&late, "--once", "--nodes-since=-2h", "--recovery-time", "0s").Wait().Succeeds()
	if then, now := yarntest.LabelTotals(&late, "at=-1h"), yarntest.LabelTotals(&followed, ""); then != now {
		t.Errorf("with --nodes-since, an hour ago there was\n%sand not\n%s", then, now)
	}
	yarn.recordLog()
	apps := yarn.apps("KILLED")
	maps.Copy(apps, finished)
	compareApps(t, apps, &followed, &polled, &imported)
}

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

// compareApps checks memory-seconds against YARN's own. Polling alone promises no such thing, so its error is only shown.
func compareApps(t *testing.T, apps map[string]app, followed, polled, imported *collecttest.Ledger) {
	if len(apps) != 4 {
		t.Fatalf("YARN lists %+v", apps)
	}
	for _, in := range []*collecttest.Ledger{followed, polled, imported} {
		in.WantNoAnomalies()
		usage := usageByApp(in)
		for _, app := range apps {
			off := usage[app.ID]/app.MemorySeconds - 1
			t.Logf("%s, %s: %.3f MiB-seconds against YARN's %.0f, %+.3f%%", in.Cluster, app.Name, usage[app.ID], app.MemorySeconds, 100*off)
			switch {
			case in == polled:
			case app.Name == "resized":
				// YARN bills the last size for the whole life, and the container was at least twice as large before.
				if off < 0.5 {
					t.Errorf("%s: the earlier sizes of the resized container are not counted", in.Cluster)
				}
			case !(math.Abs(off) <= 0.01):
				t.Errorf("%s: %s is more than 1%% off", in.Cluster, app.Name)
			}
		}
	}
}

func usageByApp(in *collecttest.Ledger) map[string]float64 {
	usage := map[string]float64{}
	for _, row := range collecttest.Rows[report.Usage](in, report.Usages, "by=app&from=-24h&to="+time.Now().UTC().Format(time.RFC3339Nano)) {
		bytes, _ := row.Allocated.Rat("memory").Float64()
		usage[row.Group["app"]] = bytes / (1 << 20)
	}
	return usage
}
