package storm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// reading is a snapshot in the making.
type reading struct {
	*sources.Snapshot
	nodes          map[string]string   // by supervisor id
	capacity, used resources.Resources // the supervisors' own figures
}

func (r *reading) ago(seconds int64) sources.Moment {
	return sources.Around(r.Time.Add(-time.Duration(seconds) * time.Second))
}

func (r *reading) addSupervisor(s supervisor) error {
	capacity, err := amounts(s.CPU, s.Memory, "", s.Generic)
	if err != nil {
		return err
	}
	used, err := amounts(s.UsedCPU, s.UsedMemory, "", s.UsedGeneric)
	if err != nil {
		return err
	}
	if s.ID == "" {
		return errors.New("it has no id")
	}
	// A host may have several supervisors.
	r.nodes[s.ID] = s.Host + ":" + s.ID
	r.Nodes = append(r.Nodes, sources.Node{Name: r.nodes[s.ID], Capacity: capacity, Added: r.ago(s.Uptime)})
	r.capacity, r.used = r.capacity.Add(capacity), r.used.Add(used)
	return nil
}

func (r *reading) addTopology(summary topology, page *topology) error {
	if page.ID != summary.ID || len(page.Workers) != summary.WorkersTotal {
		return errors.New("its page and the summary disagree on its workers")
	}
	owner := sources.Owner{App: summary.ID, User: summary.Owner, Tags: map[string]string{"topology": summary.Name}}
	if len(page.Workers) == 0 {
		return r.addWaiting(summary, owner)
	}
	// Nimbus states zeros for a worker that its cache of sizes does not have yet.
	if isPositive(summary.OnHeap) && slices.ContainsFunc(page.Workers, func(w worker) bool { return !isPositive(w.OnHeap) }) {
		return errors.New("a worker has no size yet")
	}
	slices.SortFunc(page.Workers, func(a, b worker) int { return cmp.Or(cmp.Compare(a.Supervisor, b.Supervisor), a.Port-b.Port) })
	// Storm 1.2 states no CPU for workers, even where its scheduler counts it against the supervisors.
	cpuUnstated := !r.used.Get(resources.CPU).IsZero() && !slices.ContainsFunc(page.Workers, func(w worker) bool { return isPositive(w.CPU) })
	unstated, err := fromComponents(page, cpuUnstated)
	if err != nil {
		return err
	}
	var containers []sources.Container
	for i, w := range page.Workers {
		size, err := amounts(w.CPU, w.OnHeap, w.OffHeap, "")
		if err != nil {
			return err
		}
		containers = append(containers, sources.Container{
			ID: fmt.Sprintf("%s:%d", w.Supervisor, w.Port), IDIsReused: true, Name: fmt.Sprintf("%s:%d", summary.Name, w.Port),
			Stage: sources.Allocated, Node: r.nodes[w.Supervisor], Resources: size.Add(unstated[i]), Owner: owner, Started: r.ago(w.Uptime),
		})
	}
	shared, err := nodeShared(page, containers)
	if err != nil {
		return err
	}
	// Nimbus keeps a worker assigned for a while after its supervisor has gone.
	r.Containers = append(r.Containers, slices.DeleteFunc(append(containers, shared...), func(c sources.Container) bool { return c.Node == "" })...)
	return nil
}

func isPositive(amount json.Number) bool {
	value, _ := amount.Float64()
	return value > 0
}

// addWaiting records a topology that could not be scheduled as one pending container.
func (r *reading) addWaiting(t topology, owner sources.Owner) error {
	size, err := amounts(t.RequestedCPU, t.RequestedOnHeap, t.RequestedOffHeap, t.RequestedGeneric)
	if err == nil && t.Status != "KILLED" && !size.IsZero() {
		r.Demands = append(r.Demands, sources.Demand{Key: t.ID, Count: 1, Stage: sources.Pending, Each: size, Owner: owner})
	}
	return err
}

// fromComponents divides between the workers what they do not state themselves, by where each component's tasks run.
func fromComponents(page *topology, withCPU bool) ([]resources.Resources, error) {
	all := make([]resources.Resources, len(page.Workers))
	for _, c := range slices.Concat(page.Spouts, page.Bolts) {
		if !withCPU {
			c.CPU = ""
		}
		each, err := amounts(c.CPU, "", "", c.Generic)
		if err != nil {
			return nil, err
		}
		tasks := make([]int64, len(page.Workers))
		for i, w := range page.Workers {
			tasks[i] = w.Tasks[cmp.Or(c.Spout, c.Bolt)]
		}
		for i, part := range split(each.Multiply(big.NewRat(c.Executors, 1)), tasks) {
			all[i] = all[i].Add(part)
		}
	}
	return all, nil
}

// nodeShared returns containers for the off-heap memory that a topology's workers share within a node, which none of them
// states. The UI gives only its total, so it is divided evenly between the topology's nodes.
func nodeShared(page *topology, workers []sources.Container) ([]sources.Container, error) {
	shared, err := amounts("", "", page.SharedOffHeap, "")
	if err != nil || shared.IsZero() {
		return nil, err
	}
	left, err := amounts("", "", page.OffHeap, "")
	oldest := map[string]sources.Container{}
	for i, w := range page.Workers {
		own, _ := amounts("", "", w.OffHeap, "") // It has been read before.
		left, _ = left.Remove(own)
		if first, seen := oldest[w.Supervisor]; !seen || workers[i].Started.Time.Before(first.Started.Time) {
			oldest[w.Supervisor] = workers[i]
		}
	}
	if err != nil || left.IsZero() {
		return nil, err
	}
	var all []sources.Container
	parts := split(left, slices.Repeat([]int64{1}, len(oldest)))
	for i, id := range slices.Sorted(maps.Keys(oldest)) {
		c := oldest[id]
		c.ID, c.Name, c.Resources = id+":shared:"+page.ID, page.Name+":shared", parts[i]
		all = append(all, c)
	}
	return all, nil
}

// split divides by weight into parts that add up exactly, unless all weights are zero.
func split(whole resources.Resources, weights []int64) []resources.Resources {
	var total, soFar int64
	for _, weight := range weights {
		total += weight
	}
	parts := make([]resources.Resources, len(weights))
	var given resources.Resources
	for i := 0; i < len(weights) && total > 0; i++ {
		soFar += weights[i]
		due := whole.Multiply(big.NewRat(soFar, total))
		parts[i], _ = due.Remove(given)
		given = due
	}
	return parts
}

// amounts takes CPU in percent of a core, memory in MiB, and generic resources written like "gpu.count=2.0 net=10.0".
func amounts(cpu, onHeap, offHeap json.Number, generic string) (resources.Resources, error) {
	texts := map[string]string{
		"cpu.pcore.percent": cmp.Or(cpu.String(), "0"),
		"onheap.memory.mb":  cmp.Or(onHeap.String(), "0"),
		"offheap.memory.mb": cmp.Or(offHeap.String(), "0"),
	}
	for field := range strings.FieldsSeq(generic) {
		name, amount, ok := strings.Cut(field, "=")
		if !ok {
			return resources.Resources{}, fmt.Errorf("generic resources %q are not of the form NAME=AMOUNT", generic)
		}
		if canonical := resources.CanonicalName(name); canonical != resources.CPU && canonical != resources.Memory {
			texts[name] = amount
		}
	}
	return resources.FromMap(texts)
}
