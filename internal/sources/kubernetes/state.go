package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// maxDeleted bounds the deleted objects that wait for the ledger to come back.
const maxDeleted = 500_000

// entry is a converted node or pod. It is never changed.
type entry struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	node     *sources.Node
	pod      *sources.Container
	replicas replicas // of a node
	fault    error
}

func (e *entry) DeepCopyObject() runtime.Object { return new(*e) }

// state is what the informers have delivered.
type state struct {
	existing map[string]*entry // by UID
	deleted  map[string]*entry // until they are recorded
	dropped  int
	replicas map[string]replicas // by node, for as long as it or one of its pods is there

	// lastSeen is the last time at which the informers were known to be up to date. They may not be for as many
	// snapshots as doubts says, since a watch that resumes needs a moment to deliver what it missed.
	lastSeen time.Time
	doubts   int
}

func newState() state {
	return state{lastSeen: time.Now(), existing: map[string]*entry{}, deleted: map[string]*entry{}, replicas: map[string]replicas{}}
}

func (s *state) put(e *entry) {
	delete(s.deleted, string(e.UID))
	s.existing[string(e.UID)] = e
	if e.node != nil {
		s.replicas[e.Name] = e.replicas
	}
}

// interrupt notes that the API server is away.
func (s *state) interrupt() { s.doubts = 2 }

// remove dates an end by when it was seen, unless the pod had already finished. One that may have been missed for a time
// ends when it was last seen.
func (s *state) remove(last *entry, now time.Time, missed bool) {
	missed = missed || s.doubts > 0
	delete(s.existing, string(last.UID))
	if len(s.deleted) >= maxDeleted {
		s.dropped++
		return
	}
	gone := *last
	switch {
	case gone.node != nil && missed:
		return // The collector ends a node that a snapshot lacks in a way that loses no pod.
	case gone.node != nil:
		gone.node = &sources.Node{Name: gone.Name, Removed: sources.Around(now)}
	case !gone.pod.Ended.Known():
		gone.pod = new(*last.pod)
		if gone.pod.Ended = sources.Around(now); missed {
			gone.pod.Ended, gone.pod.Reason = sources.Around(s.lastSeen), cmp.Or(gone.pod.Reason, events.ReasonLastSeen)
		}
	}
	s.deleted[string(gone.UID)] = &gone
}

// snapshot also returns the function that forgets the deleted objects in it.
func (s *state) snapshot(now time.Time) (*sources.Snapshot, func()) {
	if s.doubts = max(s.doubts-1, 0); s.doubts == 0 {
		s.lastSeen = now
	}
	snapshot := &sources.Snapshot{
		Time:     now,
		Complete: sources.Complete{Nodes: true, Pending: true, Allocated: true, ExceptApps: map[string]bool{}},
	}
	deleted, dropped := slices.Sorted(maps.Keys(s.deleted)), s.dropped
	for _, uid := range deleted {
		add(snapshot, s.deleted[uid])
	}
	for _, uid := range slices.Sorted(maps.Keys(s.existing)) {
		add(snapshot, s.existing[uid])
	}
	s.countDevices(snapshot)
	snapshot.Totals = []sources.Total{total(snapshot)}
	if dropped > 0 {
		snapshot.Warnings = append(snapshot.Warnings, fmt.Sprintf(
			"more than %d pods were deleted while the ledger was away; the later ones are missing or end late", maxDeleted))
	}
	return snapshot, func() {
		s.dropped -= dropped
		for _, uid := range deleted {
			delete(s.deleted, uid)
		}
	}
}

// countDevices turns the replicas that pods hold into fractions of devices, and forgets the nodes that nothing names.
func (s *state) countDevices(snapshot *sources.Snapshot) {
	named := map[string]bool{}
	for _, node := range snapshot.Nodes {
		named[node.Name] = true
	}
	for i := range snapshot.Containers {
		pod := &snapshot.Containers[i]
		pod.Resources, named[pod.Node] = s.replicas[pod.Node].inDevices(pod.Resources), true
	}
	maps.DeleteFunc(s.replicas, func(node string, _ replicas) bool { return !named[node] })
}

func add(snapshot *sources.Snapshot, e *entry) {
	switch {
	case e.fault != nil:
		snapshot.Warnings = append(snapshot.Warnings, "left out "+e.fault.Error())
		if e.node != nil {
			snapshot.Complete.Nodes = false
		} else {
			snapshot.Complete.ExceptApps[e.pod.App] = true
		}
	case e.node != nil:
		snapshot.Nodes = append(snapshot.Nodes, *e.node)
	default:
		snapshot.Containers = append(snapshot.Containers, *e.pod)
	}
}

// total adds up the objects themselves, as Kubernetes keeps no totals.
func total(snapshot *sources.Snapshot) sources.Total {
	var capacity, allocated resources.Resources
	for _, node := range snapshot.Nodes {
		capacity = capacity.Add(node.Capacity)
	}
	for _, pod := range snapshot.Containers {
		if pod.Stage == sources.Allocated && !pod.Ended.Known() {
			allocated = allocated.Add(pod.Resources)
		}
	}
	return sources.Total{Capacity: &capacity, Allocated: &allocated}
}
