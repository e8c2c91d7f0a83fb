package yarnlog

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// inherit takes over what earlier imports left running before the logs begin, so that a restart or the end of
// an application reaches it. Logs in between may be missing, so none of it is sent again as if it were still true.
func (h *history) inherit(held *sources.Snapshot, begin time.Time) {
	h.running = map[string]owner{}
	for _, known := range held.Nodes {
		if nodeID.MatchString(known.Name) && !known.Inactive && known.Added.Time.Before(begin) {
			n := h.node(known.Name)
			n.status, n.inherited, h.run.inherits = inUse, &known.Capacity, true
		}
	}
	for _, known := range held.Containers {
		if !containerID.MatchString(known.ID) || !known.Started.Time.Before(begin) {
			continue
		}
		c := h.container(&fact{container: known.ID, app: appOf(known.ID)})
		c.node, h.run.inherits = known.Node, true
		if known.Stage != sources.Allocated {
			c.reservation.time = known.Started.Time
			continue
		}
		c.start.time, c.size, c.allocation = known.Started.Time, &known.Resources, announced
		h.running[c.app.id] = owner{known.User, known.Queue}
	}
}

// suspendInherited adds the node once more, as it was last known. A log that is imported later may show that it had been
// removed by now, and only a node that is present can be made inactive.
func (h *history) suspendInherited(n *node, when moment) {
	const reason = "the ResourceManager stopped; the node is from an earlier import"
	h.out.post(when, events.NodeAdded, events.Data{Node: n.id, Resources: n.inherited, Reason: reason})
	h.leave(n, away, when, events.NodeUpdated, events.Data{Active: new(false), Reason: reason})
}
