package importer

import (
	"bytes"
	"maps"
	"math/big"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/resources"
)

// figures adds up a file's events, without the ledger.
type figures struct {
	apps, containers map[string]bool
	allocations      int
	nodes            map[string]int
	capacity         map[string]resources.Resources // by label, and all under "*"
	usage            map[string]*big.Int            // held units times milliseconds
}

func addUp(t *testing.T, path string, options Options) *figures {
	t.Helper()
	var out bytes.Buffer
	if err := Print(t.Context(), &out, []string{testenv.Data(t, path)}, options); err != nil {
		t.Fatal(err)
	}
	f := &figures{
		apps: map[string]bool{}, containers: map[string]bool{}, nodes: map[string]int{}, capacity: map[string]resources.Resources{},
		usage: map[string]*big.Int{},
	}
	running := map[string]*events.Event{}
	for _, e := range decodeAll(t, out.String()) {
		if e.Data.App != nil {
			f.apps[*e.Data.App] = true
		}
		switch f.containers[e.Data.Container] = true; {
		case e.Type == events.NodeAdded:
			for _, key := range []string{*e.Data.Label, "*"} {
				f.nodes[key]++
				f.capacity[key] = f.capacity[key].Add(*e.Data.Resources)
			}
		case e.Type == events.ContainerAllocated:
			running[e.Data.Container] = e
			f.allocations++
		case e.Type == events.ContainerReleased && running[e.Data.Container] != nil:
			start := running[e.Data.Container]
			for name, amount := range start.Data.Resources.All() {
				used := new(big.Int).Mul(amount.BigInt(), big.NewInt(e.Time.Sub(start.Time).Milliseconds()))
				if f.usage[name] != nil {
					used.Add(used, f.usage[name])
				}
				f.usage[name] = used
			}
			delete(running, e.Data.Container)
		}
	}
	if len(running) > 0 {
		t.Errorf("%d containers never end", len(running))
	}
	return f
}

// expectSeconds takes core-seconds, GPU-seconds and MiB-seconds.
func (f *figures) expectSeconds(t *testing.T, want map[string]string) {
	t.Helper()
	for name, figure := range want {
		unit := big.NewInt(1000 * 1000)
		if name == resources.Memory {
			unit.SetInt64(1000 << 20)
		}
		wanted, _ := new(big.Rat).SetString(figure)
		if got := new(big.Rat).SetFrac(f.usage[name], unit); got.Cmp(wanted) != 0 {
			t.Errorf("%s: got %s, want %s", name, got.FloatString(6), figure)
		}
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestPublishedSlurmJobs(t *testing.T) {
	options := testOptions()
	options.Columns = strings.Split("JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,"+
		"ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName", ",")
	f := addUp(t, "slurm/phillips.sacct.gz", options)
	expect(t, "jobs", len(f.apps), 4285)
	f.expectSeconds(t, map[string]string{"cpu": "42364758", "gpu": "1824886"})

	// Two cores for 03:33:25 and one for 00:00:17, which are the jobs' own CPUTime.
	f = addUp(t, "slurm/with-steps.sacct", testOptions())
	expect(t, "allocations", f.allocations, 2)
	f.expectSeconds(t, map[string]string{"cpu": "25627"})
}

func TestPublishedWorkloadLog(t *testing.T) {
	f := addUp(t, "swf/NASA-iPSC-1993-3.1-cln.swf.gz", Options{Note: func(string) {}})
	expect(t, "jobs", f.allocations, 18239)
	expect(t, "capacity", f.capacity["*"].String(), "cpu=128")
	f.expectSeconds(t, map[string]string{"cpu": "474238015"})
}

func TestPublishedGPUNodes(t *testing.T) {
	f := addUp(t, "alibaba-gpu-2023/openb_node_list_all_node.csv",
		mapped(t, "nodes", "node=sn,label=model,cpu=cpu_milli:m,memory=memory_mib:Mi,gpu=gpu"))
	total, _ := resources.Parse("cpu=125514,memory=612028416Mi,gpu=6212")
	expect(t, "capacity", f.capacity["*"].String(), total.String())
	expect(t, "nodes", f.nodes["*"], 1523)
	expect(t, "nodes with no model", f.nodes[""], 310)
	gpus := map[string]int64{}
	for label, capacity := range f.capacity {
		thousandths, _ := capacity.Get(resources.GPU).Int64()
		gpus[label] = thousandths / 1000
	}
	want := map[string]int64{"*": 6212, "": 0, "G2": 4392, "T4": 842, "G3": 312, "P100": 265, "V100M32": 204, "V100M16": 195, "A10": 2}
	if !maps.Equal(gpus, want) {
		t.Errorf("GPUs: got %v, want %v", gpus, want)
	}
}

func TestPublishedGPUPods(t *testing.T) {
	f := addUp(t, "alibaba-gpu-2023/openb_pod_list_default.csv", mapped(t, "containers", "container=name,queue=qos,requested=creation_time,"+
		"start=scheduled_time,end=deletion_time,cpu=cpu_milli:m,memory=memory_mib:Mi,gpu=num_gpu*gpu_milli:m"))
	expect(t, "pods", len(f.containers), 8152)
	expect(t, "pods that were never scheduled", len(f.containers)-f.allocations, 897)
	f.expectSeconds(t, map[string]string{"cpu": "2506537593.492", "memory": "6358609143177", "gpu": "185294426.97"})
}
