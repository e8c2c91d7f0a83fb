package yarnrest

import (
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources"
)

// checkCounts distrusts lists that contradict each other by more than the time between two requests explains.
func (r *reading) checkCounts() {
	if len(r.Complete.ExceptApps) == 0 && 2*len(r.Containers) < r.onNodes {
		r.Complete.Allocated, r.Complete.Reserved, r.Complete.Pending = false, false, false
		r.warn("the nodes hold far more containers than the applications list, so none is ended for being absent; " +
			"if this lasts, name a user who may see every application with --yarn-user")
	}
	if len(r.running) == 0 && len(r.Containers) > 0 {
		r.Complete.Nodes = false
		r.warn("there are containers but no nodes, so no node is removed for being absent")
	}
}

// allowForRecovery applies to a ResourceManager that has only just become active. It knows its applications at once,
// but their containers only as each node registers again. It returns the containers whose fate is still open.
func (r *reading) allowForRecovery() (awaited []sources.Container) {
	older := map[string]bool{}
	for _, app := range r.apps {
		if !app.finished() && app.StartedTime < r.info.StartedOn {
			older[string(app.ID)] = true
		}
	}
	if len(older) > 0 || len(r.apps) == 0 || len(r.running) == 0 || r.logIsFollowed {
		r.Complete.Nodes = false
		r.warn("the ResourceManager has only just become active; until --recovery-time has passed, what it does not list may still exist")
	}
	if len(r.apps) == 0 || len(r.running) == 0 || r.logIsFollowed {
		r.Complete.Allocated = false
		return r.unlisted()
	}
	for _, c := range r.unlisted() {
		// A node that had registered by the previous snapshot has reported all that it has.
		reported := r.last.startedOn == r.info.StartedOn && r.last.nodes[c.Node]
		if older[c.App] && reported && !r.Complete.ExceptApps[c.App] && r.Complete.Allocated {
			r.Gone = append(r.Gone, c.ID)
		} else if older[c.App] {
			awaited = append(awaited, c)
		}
	}
	for app := range older {
		r.Complete.ExceptApps[app] = true
	}
	return awaited
}

// unlisted returns the containers of the last recorded snapshot that this one lacks.
func (r *reading) unlisted() []sources.Container {
	listed := make(map[string]bool, len(r.Containers))
	for _, c := range r.Containers {
		listed[c.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(r.last.held), func(c sources.Container) bool { return listed[c.ID] })
}

// withholdDemands leaves out demand that could be recorded but not, once it is met, taken back.
func (r *reading) withholdDemands() {
	r.Demands = slices.DeleteFunc(r.Demands, func(d sources.Demand) bool { return r.Complete.ExceptApps[d.App] })
	slices.SortFunc(r.Demands, func(a, b sources.Demand) int { return strings.Compare(a.Key, b.Key) })
}
