//go:build long && linux

package slurm_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Each cluster of the ledger hears of the same jobs in another way.
func TestEachJobHasSlurmsOwnCoreSeconds(t *testing.T) {
	slurm, server := startCluster(t), testenv.Serve(t)
	shell := server.With("PATH=" + slurm.path("bin") + ":" + os.Getenv("PATH"))
	polling := shell.Start("collect", "slurm", "--cluster", "polled", "--interval", "1s")
	handedOver := func() { shell.Run("collect", "slurm", "--cluster", "both", "--once").Succeeds() }

	slurm.submit("--array=1-3", "-c2", "--wrap=sleep 3")
	slurm.submit("-N2", "-n3", "--wrap=sleep 4")
	requeued, suspended := slurm.submit("-c2", "--requeue", "--wrap=sleep 12"), slurm.submit("-c3", "--wrap=sleep 15")
	slurm.awaitState(requeued, "RUNNING")
	slurm.awaitState(suspended, "RUNNING")
	time.Sleep(3 * time.Second)
	slurm.followRecipe(shell, "imported", "both")
	slurm.run("scontrol", "requeue", requeued)
	slurm.run("scontrol", "suspend", suspended)
	time.Sleep(4 * time.Second)
	slurm.followRecipe(shell, "imported")
	handedOver()
	slurm.run("scontrol", "resume", suspended)
	slurm.awaitState(requeued, "PENDING")
	slurm.run("scontrol", "update", "JobId="+requeued, "StartTime=now")
	slurm.awaitState(requeued, "COMPLETED")
	slurm.awaitState(suspended, "COMPLETED")

	slurm.run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=test")
	awaitNode(t, shell, "n2", false)
	slurm.awaitState(slurm.submit("-c8", "--wrap=sleep 2"), "COMPLETED")
	slurm.run("scontrol", "update", "NodeName=n2", "State=RESUME")
	awaitNode(t, shell, "n2", true)

	var want map[string]int64
	must.Eventually(t, func() error { // Asked for a window, sacct may list a job some seconds later than asked for its id.
		if want = slurm.coreSeconds(); len(want) != 7 {
			return fmt.Errorf("sacct has only %v", want)
		}
		return nil
	})
	t.Logf("sacct's CPUTimeRAW: %v", want)
	slurm.followRecipe(shell, "imported", "both")
	handedOver()
	shell.Run("collect", "slurm", "--cluster", "backfilled", "--once", "--since", "-72h").Succeeds()

	for _, cluster := range []string{"polled", "imported", "backfilled", "both"} {
		must.Eventually(t, func() error {
			got := map[string]int64{}
			for _, row := range rows[usage.Usage](t, shell, "usage", "--cluster", cluster, "--by", "app") {
				got[row.Group["app"]] = row.Allocated.Rat("cpu").Num().Int64()
			}
			if diff := cmp.Diff(want, got); diff != "" || polling.Exited() {
				return fmt.Errorf("%s (-sacct +ledger):\n%s%s", cluster, diff, polling.Output())
			}
			return nil
		})
	}
	shell.Run("verify").Succeeds()
}

func rows[Row any](t *testing.T, shell testenv.Shell, args ...string) []Row {
	t.Helper()
	var result report.Result[Row]
	must.OK(t, json.Unmarshal([]byte(shell.Run(append(args, "--wait", "-o", "json")...).Succeeds()), &result))
	return result.Rows
}

func awaitNode(t *testing.T, shell testenv.Shell, name string, active bool) {
	t.Helper()
	must.Eventually(t, func() error {
		if nodes := rows[state.Node](t, shell, "nodes", "--cluster", "polled", "--node", name); len(nodes) != 1 || nodes[0].Active != active {
			return fmt.Errorf("the ledger has %+v", nodes)
		}
		return nil
	})
}

// followRecipe runs the manual's commands as they are written.
func (c *cluster) followRecipe(shell testenv.Shell, clusters ...string) {
	t := c.t
	t.Helper()
	recipe := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(must.Get(os.ReadFile("../../../docs/slurm.md"))(t))[1]
	for _, cluster := range clusters {
		script := fmt.Sprintf("PATH='%s':$PATH\n%s", c.path("bin"), strings.ReplaceAll(string(recipe), "--cluster hpc", "--cluster "+cluster))
		cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
		cmd.Env, cmd.Dir = shell.Environment(), t.TempDir()
		testenv.Run(t, cmd).Succeeds()
	}
}

func (c *cluster) submit(args ...string) string {
	c.t.Helper()
	return strings.TrimSpace(c.run("sbatch", append([]string{"--parsable", "--output=/dev/null"}, args...)...))
}

func (c *cluster) awaitState(job, state string) {
	c.t.Helper()
	c.await(state, "sacct", "-X", "-n", "-P", "-j", job, "-o", "State")
}

// coreSeconds adds up the runs of each job.
func (c *cluster) coreSeconds() map[string]int64 {
	sums := map[string]int64{}
	for line := range strings.Lines(c.run("sacct", "-a", "-X", "-D", "-n", "-P", "-S", "now-1hours", "-o", "JobID,CPUTimeRAW")) {
		job, seconds, _ := strings.Cut(strings.TrimSpace(line), "|")
		sums[job] += must.Get(strconv.ParseInt(seconds, 10, 64))(c.t)
	}
	return sums
}
