//go:build long && linux

// Package storm_test runs the collector against a real ZooKeeper, Nimbus, UI and two supervisors.
package storm_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var record = flag.Bool("record", false, "save the UI's replies as the test data of internal/sources/storm")

type supervisor struct {
	ID                                   string
	TotalMem, TotalCPU, UsedMem, UsedCPU float64
	TotalGenericResources                string
	UsedGenericResources                 string
}

type worker struct{ Port, UptimeSeconds int }

func TestTotalsAgreeWithTheUI(t *testing.T) {
	storm, ledger := startCluster(t), collecttest.Start(t)
	agree := func(stage string, supervisors, workers int) {
		t.Helper()
		t.Log("waiting for Storm to be " + stage)
		must.Eventually(t, func() error { return storm.settled(supervisors, workers) })
		var output string
		t.Log("waiting for the ledger to agree when " + stage)
		must.Eventually(t, func() error {
			once := ledger.Shell().Run("collect", "storm", "--once", "--cluster", ledger.Cluster, "--url", storm.url)
			text := once.Stdout + once.Stderr
			if output += text; once.Status != 0 || text != "test: nothing new\n" {
				return fmt.Errorf("the collector has not come to rest, and exited with %d:\n%s", once.Status, text)
			}
			return storm.compare(ledger)
		})
		t.Logf("%s: %s", stage, slices.Compact(strings.Split(output, "\n"))[0])
		storm.record(stage)
	}

	agree("1-idle", 2, 0)
	storm.submit()
	agree("2-running", 2, 2)
	if pending := collecttest.Rows[usage.Container](ledger, usage.Containers.Spec(), "state=pending"); len(pending) != 1 || pending[0].Tags["topology"] != "huge" {
		t.Errorf("pending: %+v, want the topology that fits nowhere", pending)
	}
	workers, err := storm.workers()
	must.OK(storm.t, err)
	storm.killSupervisor[workers[0].Port/10*10]()
	agree("3-moved", 1, 2)
	for _, id := range storm.topologies() {
		response, err := http.Post(storm.url+"/api/v1/topology/"+id+"/kill/0", "application/json", nil)
		must.OK(storm.t, err)
		must.OK(storm.t, response.Body.Close())
	}
	agree("4-killed", 1, 0)
	if left := collecttest.Rows[usage.Container](ledger, usage.Containers.Spec(), ""); len(left) > 0 {
		t.Errorf("left after the topologies were killed: %+v", left)
	}
	ledger.WantNoAnomalies()
}

func (c *cluster) get(path string, reply any) error {
	response, err := http.Get(c.url + "/api/v1/" + path)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

func (c *cluster) supervisors() []supervisor {
	var reply struct{ Supervisors []supervisor }
	must.OK(c.t, c.get("supervisor/summary", &reply))
	return reply.Supervisors
}

func (c *cluster) topologies() (ids []string) {
	var reply struct{ Topologies []struct{ ID string } }
	must.OK(c.t, c.get("topology/summary", &reply))
	for _, topology := range reply.Topologies {
		ids = append(ids, topology.ID)
	}
	return ids
}

// workers asks the supervisors' pages, which the collector does not read.
func (c *cluster) workers() (all []worker, err error) {
	for _, s := range c.supervisors() {
		var page struct{ Workers []worker }
		err = errors.Join(err, c.get("supervisor?id="+s.ID, &page))
		all = append(all, page.Workers...)
	}
	return all, err
}

func (c *cluster) settled(supervisors, workers int) error {
	all, err := c.workers()
	running := len(all) == workers && !slices.ContainsFunc(all, func(w worker) bool { return w.UptimeSeconds == 0 })
	if count := len(c.supervisors()); err != nil || count != supervisors || !running || (workers == 0 && len(c.topologies()) > 0) {
		return fmt.Errorf("%d supervisors, workers %+v: %w", count, all, err)
	}
	return nil
}

// compare sets each node against what the UI says its supervisor has and uses.
func (c *cluster) compare(ledger *collecttest.Ledger) error {
	var want, got []string
	for _, s := range c.supervisors() {
		want = append(want, fmt.Sprint("localhost:", s.ID, " ", uiText(s.TotalCPU, s.TotalMem, s.TotalGenericResources), " ",
			uiText(s.UsedCPU, s.UsedMem, s.UsedGenericResources)))
	}
	for _, node := range collecttest.Rows[state.Node](ledger, state.Nodes.Spec(), "") {
		got = append(got, fmt.Sprint(node.Node, " ", ledgerText(node.Capacity), " ", ledgerText(node.Allocated)))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		return fmt.Errorf("the ledger has %q, the UI %q", got, want)
	}
	return nil
}

func uiText(percent, mebibytes float64, generic string) string {
	var gpus float64
	_, _ = fmt.Sscanf(generic, "gpu.count=%g", &gpus)
	return fmt.Sprint([]float64{math.Round(percent * 10), mebibytes * (1 << 20), gpus})
}

func ledgerText(amounts report.Amounts) string {
	cores, _ := amounts.Rat("cpu").Float64()
	bytes, _ := amounts.Rat("memory").Float64()
	gpus, _ := amounts.Rat("gpu").Float64()
	return fmt.Sprint([]float64{math.Round(cores * 1000), bytes, gpus})
}

// record saves one reply a line, without the configuration, which holds this machine's paths.
func (c *cluster) record(stage string) {
	if !*record {
		return
	}
	var summary struct{ StormVersion string }
	must.OK(c.t, c.get("cluster/summary", &summary))
	paths := []string{"nimbus/summary", "supervisor/summary", "topology/summary"}
	for _, id := range c.topologies() {
		paths = append(paths, "topology/"+id)
	}
	var lines []string
	for _, path := range paths {
		var reply map[string]json.RawMessage
		must.OK(c.t, c.get(path+"?sys=true", &reply))
		delete(reply, "configuration")
		text, err := json.Marshal(reply)
		must.OK(c.t, err)
		lines = append(lines, fmt.Sprintf("%q: %s", path, text))
	}
	dir := filepath.Join("../../../internal/sources/storm/testdata", summary.StormVersion)
	must.OK(c.t, os.MkdirAll(dir, 0o755))
	must.OK(c.t, os.WriteFile(filepath.Join(dir, stage+".json"), []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o644))
}
