//go:build long && unix

// Package yarn_test runs the collector and the importer against a real ResourceManager and three NodeManagers.
package yarn_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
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
		return command(in, append([]string{"collect", "yarn", "--url", yarn.url, "--interval", interval.String()}, args...)...)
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
	pollerMetrics := yarn.freeAddress()
	collect(&polled, "--metrics-listen", pollerMetrics)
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
	awaitPoll(t, pollerMetrics) // It has been backing off, and the totals would agree even so.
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
	if len(apps) != 4 {
		t.Fatalf("YARN lists %+v", apps)
	}
	compareExact(t, apps, &followed)
	compareExact(t, apps, &imported)
	comparePolled(t, apps, &polled, &followed)
}

var lastGoodPoll = regexp.MustCompile(`(?m)^allocledger_collector_last_\w+\{.*\} (\S+)$`)

// awaitPoll returns once the collector whose metrics are at an address has made a new poll.
func awaitPoll(t *testing.T, address string) {
	t.Helper()
	asked := float64(time.Now().UnixMilli()) / 1000
	must.Eventually(t, func() error {
		response, err := http.Get("http://" + address + "/metrics")
		must.OK(t, err)
		defer response.Body.Close()
		found := lastGoodPoll.FindSubmatch(must.Get(io.ReadAll(response.Body))(t))
		if found == nil {
			t.Fatalf("no metric matches %s", lastGoodPoll)
		}
		if at := must.Get(strconv.ParseFloat(string(found[1]), 64))(t); at < asked {
			return fmt.Errorf("the last good poll was %.0f s before", asked-at)
		}
		return nil
	})
}
