package yarnlog

import (
	"cmp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// container gathers the lines about one container. Its allocation and its end advance apart from each other, since a
// short container is over before the lines about its start have settled.
type container struct {
	id          string
	app         *app
	owner       owner // when it began
	node, label string
	size        *resources.Resources
	role        role
	cause       string // of its end, if a line tells more than the last change of state will

	reservation moment
	start       moment
	orphaned    moment // when the ResourceManager stopped, until the container is recovered

	allocation allocation
	end        ending
}

// role says whether a container belongs in the books.
type role uint8

const (
	holder     role = iota
	weightless      // opportunistic, never placed, or the carrier of a decrease
)

// allocation is how far a container's container.allocated has come. Only a recovery takes it back.
type allocation uint8

const (
	gathering allocation = iota // the lines with its details may still come
	overdue                     // it waits for nothing but a size
	announced                   // it is sent
)

// certainty is how sure a container's end is. A line replaces an end only with a surer one.
type certainty uint8

const (
	alive   certainty = iota
	implied           // by a line about its node, its application or its resources
	stated            // by its own change of state
)

// ending is a release that is waiting for the other lines about it.
type ending struct {
	moment
	certainty certainty
	reason    string
	size      *resources.Resources // as it was then
	absorbed  bool                 // the container only carried a change to another's size
}

func (c *container) ended() bool    { return c.end.certainty != alive }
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
			c.role = weightless
			h.out.miss(gapOpportunistic, h.now.at)
		}
	case "RUNNING":
	default:
		if f.from == "NEW" && f.to == "KILLED" || f.from == "RESERVED" && h.live {
			c.role = weightless
		}
		h.end(c, strings.ToLower(f.to), stated)
	}
}

func (h *history) begin(c *container) {
	if c.allocation == announced || c.started() && !c.start.time.After(h.now.time) {
		return
	}
	if c.end.certainty == implied {
		c.end = ending{} // A reservation is dropped just before it is fulfilled.
	}
	c.owner = c.app.owner
	h.gather(c, h.now)
}

// gather dates the container's start, and announces it once the lines around this one have been read.
func (h *history) gather(c *container, start moment) {
	c.start = start
	h.out.hold(h.now, func() {
		if c.start == start {
			c.allocation = max(c.allocation, overdue)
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
	if c.allocation == overdue {
		h.announce(c)
	}
}

// announce sends the allocation once its size is known. One without would erase the size that another import gave.
func (h *history) announce(c *container) {
	if c.allocation == announced || c.size == nil || c.size.IsZero() {
		return
	}
	c.allocation = announced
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
	h.end(c, "", implied)
	c.end.size, c.node = cmp.Or(f.size, c.end.size), cmp.Or(f.node, c.node)
	if c.allocation != announced {
		c.owner = owner{cmp.Or(c.owner.user, f.user), cmp.Or(c.owner.queue, f.queue)}
	}
}

// end releases a container once the other lines about its end have been read.
func (h *history) end(c *container, reason string, sure certainty) {
	if sure <= c.end.certainty {
		return
	}
	when := h.now
	c.end.moment, c.end.certainty, c.end.reason = when, sure, reason
	if n := h.nodes[c.node]; n != nil && n.status != away && reason == killed {
		n.lastKill = when.time
	}
	h.out.hold(when, func() {
		if c.end.moment == when {
			h.release(c)
		}
	})
}

func (h *history) release(c *container) {
	defer h.forget(c)
	h.followResizes(c)
	switch {
	case c.role == weightless, h.live && c.reserved():
		return
	case c.started():
		c.size = cmp.Or(c.size, c.end.size)
		if h.announce(c); c.allocation != announced {
			h.out.miss(gapSize, c.start.at)
		}
	case !c.reserved():
		h.out.miss(gapStart, c.end.at)
	}
	h.loseWithNode(c)
	h.out.deliver(c.end.at, &events.Event{
		Type: events.ContainerReleased, Time: c.end.time, Inferred: c.end.certainty != stated,
		Data: events.Data{Container: c.id, Reason: cmp.Or(c.cause, c.end.reason)},
	})
}

// abandon ends a container that has no line for its end.
func (h *history) abandon(c *container, when moment, reason string) {
	switch {
	case c.ended(), c.start.time.After(when.time), c.reservation.time.After(when.time):
		return
	case c.role == weightless, c.reserved():
	case c.started(), !c.orphaned.time.IsZero():
		h.out.miss(gapEnd, when.at)
	default:
		c.role = weightless
	}
	c.end = ending{moment: when, certainty: implied, reason: reason}
	h.release(c)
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
	if lead := c.start.time.Sub(created.time); c.allocation == announced && (lead <= 0 || lead > time.Second) {
		return
	}
	c.allocation, c.node, c.size = gathering, cmp.Or(c.node, h.lastAdded), cmp.Or(c.size, f.size)
	h.gather(c, created)
}
