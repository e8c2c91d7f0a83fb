package yarnlog

import (
	"cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

func (h *history) reserve(c *container) {
	if c.started() || c.reserved() {
		return
	}
	c.reservation, c.owner, c.app.reserved = h.now, c.app.owner, c
	if h.live {
		return
	}
	h.out.hold(h.now, func() {
		// Most versions log no size, unless an allocation follows and reveals it. The bare event always goes first,
		// so that a later import that has nothing more finds it known and does not erase the size.
		h.out.send(c.reservation, events.ContainerReserved, events.Data{Container: c.id, App: &c.app.id, Resources: &resources.Resources{}})
		if c.size != nil && !c.started() {
			h.out.send(c.reservation, events.ContainerReserved, h.describe(c))
		}
	})
}

func (h *history) reservationPlaced(f *fact) {
	c, n := h.container(f), h.usedNode(f.node)
	if c.started() {
		return
	}
	if n.reserved != c {
		h.dropReservation(n.reserved) // A node holds one at a time.
	}
	h.reserve(c)
	c.node, c.size, n.reserved = n.id, cmp.Or(f.size, c.size), c
}

func (h *history) reservationSized(f *fact) {
	if c := h.app(f.app).reserved; c != nil && c.reserved() {
		c.size = cmp.Or(c.size, f.size)
	}
}

// reservationDropped takes a line that names the application and the node, but not the container.
func (h *history) reservationDropped(f *fact) {
	if c := h.usedNode(f.node).reserved; c != nil && c.app.id == f.app {
		h.dropReservation(c)
		return
	}
	for _, c := range sortedValues(h.app(f.app).containers) {
		if c.reserved() && !c.ended() && c.node == "" {
			h.dropReservation(c) // the oldest
			return
		}
	}
}

func (h *history) dropReservation(c *container) {
	if c != nil && c.reserved() {
		h.end(c, "unreserved", implied)
	}
}
