package e2e

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/resources"
)

const (
	phillipsColumns = "JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,ExitCode,State," +
		"NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName"
	alibabaPods = "container=name,queue=qos,requested=creation_time,start=scheduled_time,end=deletion_time," +
		"cpu=cpu_milli:m,memory=memory_mib:Mi,gpu=num_gpu*gpu_milli:m"
)

func TestImportReproducesPublishedUsage(plain *testing.T) {
	data := testenv.Data(plain, ".") + "/"
	t := newImportTarget(plain)
	for _, c := range []struct {
		cluster string
		args    []string
		want    report.Amounts
	}{
		{"phillips", []string{data + "slurm/phillips.sacct.gz", "--tz", "UTC", "--columns", phillipsColumns},
			report.Amounts{"cpu": "42364758", "gpu": "1824886"}},
		{"default", []string{data + "slurm/with-steps.sacct", "--tz", "Europe/Helsinki"}, report.Amounts{"cpu": "25627"}},
		{"nasa", []string{data + "swf/NASA-iPSC-1993-3.1-cln.swf.gz", "--cluster", "nasa"}, report.Amounts{"cpu": "474238015"}},
		{"alibaba", []string{data + "alibaba-gpu-2023/openb_pod_list_default.csv", "--cluster", "alibaba", "--kind", "containers",
			"--origin", "2023-01-01T00:00:00Z", "--map", alibabaPods},
			report.Amounts{"cpu": "2506537593.492", "gpu": "185294426.97", "memory": "6667484940915965952"}}, // 6,358,609,143,177 MiB
	} {
		first := t.load("", c.args...)
		t.expectCounts(t.load("", c.args...), 0, first.Events)
		used := t.seconds(c.cluster).Allocated
		for name, want := range c.want {
			if used[name] != want {
				t.Errorf("%s: got %s %s-seconds, want %s", c.cluster, used[name], name, want)
			}
		}
	}
	if labels := importedRows[state.Label](t, state.Labels.Spec(), "nasa", url.Values{}); labels[0].Capacity["cpu"] != "128" {
		t.Errorf("nasa: got %v, want 128 processors", labels)
	}
}

func TestImportReproducesPublishedCapacity(plain *testing.T) {
	path := testenv.Data(plain, "alibaba-gpu-2023/openb_node_list_all_node.csv")
	t := newImportTarget(plain)
	t.load("", path, "--kind", "nodes", "--map", "node=sn,label=model,cpu=cpu_milli:m,memory=memory_mib:Mi,gpu=gpu", "--origin", "2023-01-01T00:00:00Z")
	var nodes int64
	var total resources.Resources
	gpus := report.Amounts{}
	for _, label := range importedRows[state.Label](t, state.Labels.Spec(), "default", url.Values{}) {
		capacity, err := label.Capacity.Resources()
		if err != nil || (label.Label == "" && label.ActiveNodes != 310) {
			t.Errorf("got %+v and %v", label, err)
		}
		nodes, total, gpus[label.Label] = nodes+label.ActiveNodes, total.Add(capacity), label.Capacity["gpu"]
	}
	if want, _ := resources.Parse("cpu=125514,memory=612028416Mi,gpu=6212"); nodes != 1523 || !total.Equal(want) {
		t.Errorf("got %d nodes with %s, want 1523 with %s", nodes, total, want)
	}
	want := report.Amounts{"": "", "G2": "4392", "T4": "842", "G3": "312", "P100": "265", "V100M32": "204", "V100M16": "195", "A10": "2"}
	if diff := cmp.Diff(want, gpus); diff != "" {
		t.Errorf("GPUs by model:\n%s", diff)
	}
}
