//go:build long && linux

// Package kubernetes_test runs the collector against a real API server, etcd and scheduler.
package kubernetes_test

import (
	"errors"
	"fmt"
	"math/big"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTotalsAgreeWithDescribeNode(t *testing.T) {
	binary := testenv.Binary(t)
	c, ledger := startCluster(t), collecttest.Start(t)
	c.create("../../../deploy/kubernetes/rbac.yaml")
	c.create("../../../deploy/kubernetes/collector.yaml", "--dry-run=server")
	collector := func(account string, args ...string) *exec.Cmd {
		kubeconfig := c.kubeconfig(account, c.kubectl("create", "token", account, "--namespace=allocledger"))
		cmd := c.command(binary, append([]string{
			"collect", "kubernetes", "--kubeconfig=" + kubeconfig, "--server=" + ledger.Client.Server, "--cluster=" + ledger.Cluster,
			"--label-key=pool", "--tag-label=team",
		}, args...)...)
		cmd.Env = append(cmd.Env, "ALLOCLEDGER_TOKEN="+ledger.Client.Token)
		return cmd
	}
	agree := func(when string) {
		t.Helper()
		t.Log("waiting for the ledger to agree " + when)
		must.Eventually(t, func() error {
			return collecttest.CompareNodes(ledger, c.kubectl("describe", "nodes"))
		})
	}

	c.kubectl("create", "serviceaccount", "nobody", "--namespace=allocledger")
	if output, err := collector("nobody", "--once").CombinedOutput(); err == nil || !strings.Contains(string(output), "forbidden") {
		t.Errorf("without the role: %v, %s", err, output)
	}

	kill := testenv.Start(t, collector("allocledger-collector", "--interval=2s")).Kill
	c.create("testdata/first.yaml")
	c.awaitBinding()
	agree("at first")
	recording := c.beginRecording()
	c.oneSecondPod("blink")
	c.kubectl("delete", "pod", "blink", "--namespace=team-a")
	must.Eventually(t, func() error { return ranOneSecond(ledger, "blink") })

	kill()
	c.finish("team-b", "train-0", time.Now())
	c.kubectl("delete", "pod", "evicted", "--namespace=team-b", "--force")
	c.kubectl("delete", "node", "cpu-2")
	c.create("testdata/later.yaml")
	c.awaitBinding()
	c.oneSecondPod("unwatched")
	c.kubectl("label", "node", "cpu-3", "pool=general", "--overwrite")
	c.kubectl("patch", "pod", "web-6d4cf56db6-x7k2p", "--namespace=team-a", "--subresource=resize",
		`--patch={"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"750m"}}}]}}`)
	if collecttest.CompareNodes(ledger, c.kubectl("describe", "nodes")) == nil {
		t.Fatal("the ledger agrees though the collector is down")
	}
	kill = testenv.Start(t, collector("allocledger-collector", "--interval=2s")).Kill
	agree("after the collector was killed")
	recording.finish()

	c.killServer()
	c.startServer()
	c.kubectl("delete", "pod", "mesh", "--namespace=team-a", "--force")
	agree("after the API server was killed")
	kill()

	if output := testenv.Run(t, collector("allocledger-collector", "--once")).Succeeds(); output != "test: nothing new\n" {
		t.Errorf("one more poll: %s", output)
	}

	// kubectl 1.34 leaves out pod-level resources, so the scheduler is the judge: what the ledger has left fits, and no more.
	c.run("pooled", `"nodeSelector":{"pool":"general"},"resources":{"requests":{"cpu":"5"}},"containers":[{"name":"main","image":"none"}]`)
	c.awaitBinding()
	testenv.Run(t, collector("allocledger-collector", "--once")).Succeeds()
	left := collecttest.Rows[state.Node](ledger, state.Nodes.Spec(), "node=cpu-1")[0].Available.Rat("cpu")
	c.kubectl("label", "node", "cpu-1", "probed=yes")
	for _, probe := range []struct {
		name, scheduled string
		cores           *big.Rat
	}{{"too-large", "False", new(big.Rat).Add(left, big.NewRat(1, 1000))}, {"fitting", "True", left}} {
		c.run(probe.name, `"nodeSelector":{"probed":"yes"},`+requesting(probe.cores.FloatString(3)))
		c.kubectl("wait", "pod", probe.name, "--namespace=team-a", "--for=condition=PodScheduled="+probe.scheduled, "--timeout=5m")
	}

	must.OK(c.t, errors.Join(ranOneSecond(ledger, "blink"), ranOneSecond(ledger, "unwatched")))
	if voids := collecttest.Rows[report.Record](ledger, audit.History.Spec(), "type=event.voided"); len(voids) > 0 {
		t.Errorf("%d pods were released while they ran", len(voids))
	}
	ledger.WantNoAnomalies()
}

func (c *cluster) awaitBinding() {
	must.Eventually(c.t, func() error {
		if unbound := c.kubectl("get", "pods", "-A", "--field-selector=spec.nodeName=", "-o=name"); unbound != "pod/waiting\n" {
			return fmt.Errorf("not bound: %s", unbound)
		}
		return nil
	})
}

func (c *cluster) run(name, spec string) {
	c.kubectl("run", name, "--namespace=team-a", "--image=none", "--restart=Never", `--overrides={"spec":{`+spec+`}}`)
}

func requesting(cores string) string {
	return `"containers":[{"name":"main","image":"none","resources":{"requests":{"cpu":"` + cores + `"}}}]`
}

func (c *cluster) oneSecondPod(name string) {
	c.run(name, `"nodeSelector":{"pool":"general"},`+requesting("2"))
	c.awaitBinding()
	bound, err := time.Parse(time.RFC3339, c.kubectl("get", "pod", name, "--namespace=team-a",
		`-o=jsonpath={.status.conditions[?(@.type=="PodScheduled")].lastTransitionTime}`))
	must.OK(c.t, err)
	time.Sleep(time.Until(bound.Add(time.Second)))
	c.finish("team-a", name, bound.Add(time.Second))
}

// finish reports what a kubelet would once a pod's container has exited.
func (c *cluster) finish(namespace, name string, at time.Time) {
	c.kubectl("patch", "pod", name, "--namespace="+namespace, "--subresource=status", fmt.Sprintf(`--patch={"status":{"phase":"Succeeded",
"containerStatuses":[{"name":"main","state":{"terminated":{"exitCode":0,"finishedAt":%q}}}]}}`, at.UTC().Format(time.RFC3339)))
}

func ranOneSecond(ledger *collecttest.Ledger, name string) error {
	rows := collecttest.Rows[usage.Usage](ledger, usage.Totals.Spec(), "from=-1h&to=now&app=team-a/pod/"+name)
	if !slices.ContainsFunc(rows, func(row usage.Usage) bool { return row.Allocated["cpu"] == "2" }) {
		return fmt.Errorf("%s: usage %+v, want 2 core-seconds", name, rows)
	}
	return nil
}
