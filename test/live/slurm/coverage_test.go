//go:build long && linux

package slurm_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// A gap counts only beyond 15 minutes, so this waits that long. YARN is a recording of a real one.
func TestAStoppedCollectorLeavesAGapOnlyWhereItCannotCatchUp(t *testing.T) {
	slurm, server := startCluster(t), testenv.Serve(t)
	shell := server.With("PATH=" + slurm.path("bin") + ":" + os.Getenv("PATH"))
	yarn := httptest.NewServer(must.Get(yarntest.Load("../../../internal/sources/yarnrest/testdata/hadoop-3.5.0/1-running.json.gz"))(t))
	defer yarn.Close()
	log := filepath.Join(t.TempDir(), "rm.log")
	began := time.Now().UTC()
	line := began.Format("2006-01-02 15:04:05,000") + " INFO org.apache.hadoop.yarn.server.resourcemanager.ResourceManager: idle\n"
	must.OK(t, os.WriteFile(log, []byte(line), 0o600))
	polling := []string{"yarn", "--url", yarn.URL, "--recovery-time", "1ms"}
	collectors := map[string][]string{
		"slurm": {"slurm"}, "polled": polling, "frozen": polling, "logged": append(slices.Clone(polling), "--follow-log", log, "--tz", "UTC", "--grace", "1s"),
	}
	running := map[string]*testenv.Process{}
	start := func(cluster string) {
		running[cluster] = shell.Start(slices.Concat([]string{"collect"}, collectors[cluster], []string{"--cluster", cluster, "--interval", "1s"})...)
	}
	stop := func(cluster string) {
		running[cluster].Signal(syscall.SIGTERM)
		running[cluster].Wait().Exits(0)
	}
	for cluster := range collectors {
		start(cluster)
	}
	time.Sleep(20 * time.Second)
	stopped := []string{"slurm", "polled", "logged"}
	for _, cluster := range stopped {
		stop(cluster)
	}
	running["frozen"].Signal(syscall.SIGSTOP)
	missed := slurm.submit("-c2", "--wrap=sleep 3")
	time.Sleep(15*time.Minute + 10*time.Second)
	running["frozen"].Signal(syscall.SIGCONT)
	for _, cluster := range stopped {
		start(cluster)
	}
	time.Sleep(20 * time.Second)
	end := time.Now().UTC()
	for cluster := range collectors {
		stop(cluster)
	}

	var result report.Result[planning.Finding]
	outcome := shell.Run("check", "--from", began.Format(time.RFC3339), "--to", end.Format(time.RFC3339), "-o", "json").Exits(1)
	must.OK(t, json.Unmarshal([]byte(outcome.Stdout), &result))
	var uncovered []string
	for _, f := range result.Rows {
		if f.Kind == "uncovered" {
			uncovered = append(uncovered, f.Cluster)
		}
	}
	if !slices.Equal(uncovered, []string{"frozen", "polled"}) {
		t.Errorf("the clusters with a gap are %q:\n%s", uncovered, outcome.Stdout)
	}
	shell.Run("containers", "--cluster", "slurm", "--app", missed, "--from", "-1h").Exits(0, missed+"@")
}
