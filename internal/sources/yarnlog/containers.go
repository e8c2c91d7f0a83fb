package yarnlog

import (
	"cmp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

type container struct {
	id          string
	app         *app
	owner       owner // when it began
	node, label string
	size        *resources.Resources

	reservation moment
	start       moment
	orphaned    moment // when the ResourceManager stopped, until the container is recovered

	announced bool // its allocation is sent
	overdue   bool // its allocation waits for nothing but a size
	ignored   bool // it never holds capacity
	absorbed  bool // it only carried a change to another container's size
	preempted bool
	ended     bool
	end       *ending // while that is held
}

// ending is a release that is waiting for the other lines about it.
type ending struct {
	moment
	reason string
	exact  bool                 // from the container's own change of state
	size   *resources.Resources // as it was then
}

func (c *container) started() bool  { return !c.start.time.IsZero() }
func (c *container) reserved() bool { return !c.reservation.time.IsZero() && !c.started() }

func (h *history) container(f *fact) *container {
	c := h.containers[f.container]
	if c == nil {
		c = &container{id: f.container, app: h.app(f.app)}
		h.containers[c.id], c.app.containers[c.id] = c, c
	}
	c.orphaned = moment{}
	return c
}

func (h *history) forget(c *container) {
	delete(h.containers, c.id)
	delete(c.app.containers, c.id)
	h.forgetIfDone(c.app)
}

func (h *history) containerTransition(f *fact) {
	c := h.container(f)
	switch f.to {
	case "RESERVED":
		h.reserve(c)
	case "ALLOCATED":
		h.begin(c)
	case "ACQUIRED":
		if f.from == "NEW" && !c.started() {
			c.ignored = true
			h.out.miss(gapOpportunistic, h.now.at)
		}
	case "RUNNING":
	default:
		c.ignored = c.ignored || f.from == "NEW" && f.to == "KILLED" || f.from == "RESERVED" && h.live
		h.end(c, strings.ToLower(f.to), true)
	}
}

func (h *history) begin(c *container) {
	if c.announced || c.started() && !c.start.time.After(h.now.time) {
		return
	}
	if c.end != nil && !c.end.exact {
		c.end, c.ended = nil, false // A reservation is dropped just before it is fulfilled.
	}
	c.start, c.owner = h.now, c.app.owner
	start := c.start
	h.out.hold(start, func() {
		if c.start == start {
			c.overdue = true
			h.announce(c)
		}
	})
}

// containerAssigned takes the lines that follow an allocation with its details. In an audit log they are all there is.
func (h *history) containerAssigned(f *fact) {
	c := h.container(f)
	if f.value != "" && h.calculator == "" {
		// Only a scheduler that ignores cores hands out more than a node has.
		h.calculator = events.CalculatorMemory
		h.out.sendInferred(cmp.Or(c.start, h.now), events.ClusterConfigured, events.Data{Calculator: h.calculator})
	}
	h.begin(c)
	c.app.learn(f)
	c.owner.learn(f)
	c.label = cmp.Or(f.label, c.label)
	h.place(c, f)
}

func (h *history) containerPlaced(f *fact) {
	if c := h.containers[f.container]; c != nil {
		h.place(c, f)
	} else {
		h.usedNode(f.node)
	}
}

func (h *history) place(c *container, f *fact) {
	if f.node != "" {
		c.node = h.usedNode(f.node).id
	}
	c.size = cmp.Or(c.size, f.size)
	if c.overdue {
		h.announce(c)
	}
}

// announce sends the allocation once its size is known. One without would erase the size that another import gave.
func (h *history) announce(c *container) {
	if c.announced || c.size == nil || c.size.IsZero() {
		return
	}
	c.announced = true
	data := h.describe(c)
	if data.User == nil || data.Queue == nil {
		h.out.miss(gapOwner, c.start.at)
	}
	if !c.reservation.time.IsZero() && !h.live {
		h.out.send(c.reservation, events.ContainerReserved, data)
	}
	h.out.send(c.start, events.ContainerAllocated, data)
}

func (h *history) describe(c *container) events.Data {
	data := events.Data{Container: c.id, Node: c.node, App: &c.app.id, Resources: c.size}
	seen, queue := h.running[c.app.id], cmp.Or(c.owner.queue, c.app.queue)
	if queue == "" || hasLeaf(seen.queue, queue) {
		queue = seen.queue
	}
	if user := cmp.Or(c.owner.user, c.app.user, seen.user); user != "" {
		data.User = &user
	}
	if queue, known := h.queues.path(queue); queue != "" {
		data.Queue = &queue
		if !known {
			h.out.miss(gapQueue, cmp.Or(c.start, c.reservation).at)
		}
	}
	if c.label == "" {
		return data
	}
	// A container with a label of its own would not follow its node to another.
	if n := h.nodes[c.node]; n == nil {
		data.Label = new(c.label)
	} else if n.label == nil {
		n.label = new(c.label)
		h.out.sendInferred(c.start, events.NodeUpdated, events.Data{Node: n.id, Label: n.label})
	}
	return data
}

func (h *history) containerFreed(f *fact) {
	c := h.container(f)
	h.end(c, "", false)
	if c.end != nil {
		c.end.size = cmp.Or(f.size, c.end.size)
	}
	if f.node != "" {
		c.node = f.node
	}
	if !c.announced {
		c.owner.user, c.owner.queue = cmp.Or(c.owner.user, f.user), cmp.Or(c.owner.queue, f.queue)
	}
}

// end releases a container. Several lines may say so, and the change of state has the last word.
func (h *history) end(c *container, reason string, exact bool) {
	if c.ended && (c.end == nil || c.end.exact || !exact) {
		return
	}
	end := &ending{moment: h.now, reason: reason, exact: exact}
	if c.end != nil {
		end.size = c.end.size
	}
	c.ended, c.end = true, end
	h.out.hold(h.now, func() {
		if c.end == end {
			h.release(c, end)
			h.forget(c)
		}
	})
}

func (h *history) release(c *container, end *ending) {
	h.followResizes(c, end)
	switch {
	case c.ignored, h.live && c.reserved():
		return
	case c.started():
		c.size = cmp.Or(c.size, end.size)
		if h.announce(c); !c.announced {
			h.out.miss(gapSize, c.start.at)
		}
	case !c.reserved():
		h.out.miss(gapStart, end.at)
	}
	data := events.Data{Container: c.id, Reason: end.reason}
	if c.preempted {
		data.Reason = events.ReasonPreempted
	}
	if end.exact {
		h.out.send(end.moment, events.ContainerReleased, data)
	} else {
		h.out.sendInferred(end.moment, events.ContainerReleased, data)
	}
}

// abandon ends a container that has no line for its end.
func (h *history) abandon(c *container, when moment, reason string) {
	if c.ended || c.start.time.After(when.time) || c.reservation.time.After(when.time) {
		return
	}
	c.ended = true
	c.ignored = c.ignored || !c.started() && !c.reserved() && c.orphaned.time.IsZero()
	if !c.ignored && !c.reserved() {
		h.out.miss(gapEnd, when.at)
	}
	h.release(c, &ending{moment: when, reason: reason})
	h.forget(c)
}

// containerRecovered takes a container that the node which was just added has reported, with the time of its creation.
func (h *history) containerRecovered(f *fact) {
	c := h.container(f)
	created := moment{h.now.at, time.UnixMilli(f.epochMillis).UTC()}
	if f.epochMillis == 0 || created.time.After(h.now.time) {
		created = h.now
	}
	// Creation precedes the line that allocates by a moment. Sending it either way makes the start the same
	// whether or not the log before the restart is read along with this one.
	if lead := c.start.time.Sub(created.time); c.announced && (lead <= 0 || lead > time.Second) {
		return
	}
	c.start, c.announced = created, false
	c.node, c.size = cmp.Or(c.node, h.lastAdded), cmp.Or(c.size, f.size)
	h.out.hold(h.now, func() { h.announce(c) })
}
