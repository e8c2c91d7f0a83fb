package yarnlog

import (
	"cmp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

type nodeStatus uint8

const (
	unseen    nodeStatus = iota // only named, as by a label
	inUse                       // has containers, but registered before the logs
	active                      // known to the scheduler
	unhealthy                   // known to the ResourceManager, but not to its scheduler
	away                        // removed, or not heard from since a restart
)

type node struct {
	id, host       string
	status         nodeStatus
	size           *resources.Resources
	inherited      *resources.Resources // its size in the ledger, if only an earlier import added it
	label          *string
	sick           bool
	cause          string // why it is leaving, such as "lost"
	left, lastKill time.Time
	removedEarly   bool         // with the last container that its loss killed
	registered     *moment      // while the scheduler has yet to add it
	joining        *events.Data // its node.added, while that is held
	counted        resources.Resources
	reserved       *container
}

func (h *history) node(id string) *node {
	n := h.nodes[id]
	if n == nil {
		n = &node{id: id, host: id[:strings.LastIndexByte(id, ':')]}
		if label, ok := h.hostLabels[n.host]; ok {
			n.label = &label
		}
		h.nodes[id] = n
	}
	return n
}

// usedNode returns a node that a container is on.
func (h *history) usedNode(id string) *node {
	n := h.node(id)
	h.admit(n)
	if n.status == unseen {
		n.status = inUse
		h.out.miss(gapNode, h.now.at)
	}
	return n
}

// nodeRegistered gives a node's size. The scheduler adds the node on another thread, so either line may come first.
func (h *history) nodeRegistered(f *fact) {
	n := h.node(f.node)
	n.size = f.size
	if f.value != "" {
		h.relabel(n, f.label)
	}
	switch {
	case n.joining != nil:
		n.joining.Resources = n.size
	case n.status != active && n.status != unhealthy:
		n.registered = new(h.now)
	}
}

func (h *history) nodeAdded(f *fact) {
	h.lastAdded = f.node
	h.join(h.node(f.node), h.now)
	h.checkTotal(*f.size)
}

func (h *history) join(n *node, when moment) {
	data := &events.Data{Node: n.id, Resources: n.size, Label: n.label}
	n.status, n.sick, n.cause, n.registered, n.joining = active, false, "", nil, data
	h.out.hold(when, func() {
		if n.joining == data {
			n.joining = nil
		}
		if data.Resources == nil {
			h.out.send(when, events.NodeUpdated, events.Data{Node: n.id, Active: new(true)})
			return
		}
		h.count(n, *data.Resources)
		h.out.send(when, events.NodeAdded, *data)
	})
}

// admit adds a node whose registration is the only word of it.
func (h *history) admit(n *node) {
	if n.registered != nil {
		h.join(n, *n.registered)
	}
}

func (h *history) admitRegistered() {
	for _, n := range sortedValues(h.nodes) {
		h.admit(n)
	}
}

func (h *history) nodeRemoved(f *fact) {
	n := h.node(f.node)
	n.registered = nil // of a reconnect, which adds the node again
	h.dropReservation(n.reserved)
	if n.sick {
		h.leave(n, unhealthy, h.now, events.NodeUpdated, events.Data{Active: new(false), Reason: "unhealthy"})
	} else {
		h.leave(n, away, h.now, events.NodeRemoved, events.Data{})
	}
	h.checkTotal(*f.size)
}

func (h *history) leave(n *node, status nodeStatus, when moment, eventType events.Type, data events.Data) {
	n.status, n.joining, n.left, data.Node = status, nil, when.time, n.id
	h.out.hold(when, func() {
		if h.count(n, resources.Resources{}); eventType == events.NodeRemoved {
			data.Reason = n.cause // Its line may come before the scheduler's, or after.
		}
		if !n.removedEarly {
			h.out.send(when, eventType, data)
		}
		n.removedEarly = false
		if n.status == away && n.label == nil && n.registered == nil && h.nodes[n.id] == n {
			delete(h.nodes, n.id)
		}
	})
}

// loseWithNode finds out whether the loss of a container's node killed it. The scheduler logs the kills just before the
// removal. So that the books see a node lost under a container, and none's usage changes, the removal goes before the last kill.
func (h *history) loseWithNode(c *container) {
	n := h.nodes[c.node]
	if n == nil || n.cause != events.ReasonLost || n.status != away || c.end.reason != killed || c.end.time.After(n.left) || n.left.Sub(c.end.time) > settleTime {
		return
	}
	if c.cause = cmp.Or(c.cause, events.ReasonNodeLost); c.end.time.Equal(n.lastKill) && !n.removedEarly {
		n.removedEarly = true
		h.out.send(c.end.moment, events.NodeRemoved, events.Data{Node: n.id, Reason: n.cause})
	}
}

const killed = "killed"

// nodeTransition covers the changes that the scheduler has no line for, since they are to nodes that it does not have.
func (h *history) nodeTransition(f *fact) {
	n := h.node(f.node)
	switch f.to {
	case "UNHEALTHY":
		n.sick = true
		if n.registered != nil {
			h.admit(n)
			h.leave(n, unhealthy, h.now, events.NodeUpdated, events.Data{Active: new(false), Reason: "unhealthy"})
		}
	case "LOST", "DECOMMISSIONED", "SHUTDOWN", "REBOOTED":
		n.sick, n.cause = false, strings.ToLower(f.to)
		if n.status == unhealthy || f.from == "UNHEALTHY" && n.status == unseen {
			h.leave(n, away, h.now, events.NodeRemoved, events.Data{})
		}
	}
}

func (h *history) suspend(n *node, when moment) {
	switch n.status {
	case active, inUse:
		if n.status == inUse && n.inherited != nil {
			h.suspendInherited(n, when)
			return
		}
		h.leave(n, away, when, events.NodeUpdated, events.Data{Active: new(false), Reason: "the ResourceManager stopped"})
	case unhealthy:
		n.status = away
	case unseen, away:
	}
}

func (h *history) nodeResized(f *fact) {
	n := h.resizedNode(f)
	if n == nil {
		h.out.miss(gapNodeResize, h.now.at)
		return
	}
	size, when := f.size, h.now
	n.size, n.joining = size, nil
	if n.inherited != nil {
		n.inherited = size
	}
	h.out.hold(when, func() {
		h.count(n, *size)
		h.out.send(when, events.NodeUpdated, events.Data{Node: n.id, Resources: size})
	})
}

// resizedNode finds the node of a line that, by default, names only its host.
func (h *history) resizedNode(f *fact) *node {
	if strings.Contains(f.node, ":") {
		return h.usedNode(f.node)
	}
	var onHost, fitting []*node
	for _, n := range h.nodes {
		if n.host == f.node && (n.status == active || n.status == inUse) {
			onHost = append(onHost, n)
			if n.size != nil && (n.size.Equal(*f.other) || n.size.Equal(*f.size)) {
				fitting = append(fitting, n)
			}
		}
	}
	for _, candidates := range [][]*node{onHost, fitting} {
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	return nil
}

func (h *history) count(n *node, size resources.Resources) {
	rest, _ := h.capacity.Remove(n.counted)
	h.capacity, n.counted = rest.Add(size), size
}

// checkTotal compares the scheduler's own total with the nodes, if the logs have had the chance to show them all.
func (h *history) checkTotal(stated resources.Resources) {
	if h.run.since.IsZero() || h.run.stopped {
		return
	}
	at := h.now.at
	h.out.hold(h.now, func() {
		if !h.capacity.Equal(stated) {
			h.out.miss(gapTotal, at)
		}
	})
}
