package yarnlog

import (
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// containerResized takes the line of Hadoop 2.8, which names the container and the difference.
func (h *history) containerResized(f *fact) {
	c := h.container(f)
	change, eventType, amount := resize{}, events.ResourcesAdded, f.size
	if f.size != nil {
		change.added = *f.size
	} else {
		change.removed, eventType, amount = *f.other, events.ResourcesRemoved, f.other
	}
	when := h.now
	h.out.hold(when, func() {
		if c.size != nil {
			c.size = new(change.applyTo(*c.size))
		}
		h.out.send(when, eventType, events.Data{Container: c.id, Resources: amount})
	})
}

// resize is a change to a container that has yet to be identified. Since Hadoop 2.9 a second container carries
// the difference and is released at once. Only the size in the first one's own release shows that it was meant.
type resize struct {
	moment
	node           string // "" if not known
	added, removed resources.Resources
}

func (r resize) applyTo(size resources.Resources) resources.Resources {
	left, _ := size.Add(r.added).Remove(r.removed)
	return left
}

// maxResizes bounds the search among an application's unclaimed resizes.
const maxResizes = 12

// containerAbsorbed takes the only word in the main log that a container which carried a resize is gone.
func (h *history) containerAbsorbed(f *fact) {
	c := h.container(f)
	h.end(c, "", implied)
	c.end.absorbed = true
}

// followResizes looks at the size in a release, which differs from the allocation's if there was a resize.
// What carries growth is allocated the difference and released with nothing; for shrinking it is the other way round.
func (h *history) followResizes(c *container) {
	end := &c.end
	shrinks := c.size != nil && c.size.IsZero() || !c.started() && end.size != nil && isPartial(*end.size)
	if shrinks {
		c.role = weightless
	}
	switch {
	case end.size == nil:
		if end.absorbed {
			h.out.miss(gapResize, end.at)
		}
	case shrinks:
		c.app.resizes = append(c.app.resizes, resize{moment: end.moment, node: c.node, removed: *end.size})
	case c.size == nil || c.size.Equal(*end.size):
	case end.size.IsZero():
		c.app.resizes = append(c.app.resizes, resize{moment: end.moment, node: c.node, added: *c.size})
	default:
		h.claimResizes(c, end)
	}
}

// claimResizes sends the fewest unclaimed resizes that lead from the container's first size to its last.
func (h *history) claimResizes(c *container, end *ending) {
	var candidates []resize
	for _, r := range c.app.resizes {
		if (r.node == "" || c.node == "" || r.node == c.node) && !r.time.Before(c.start.time) && len(candidates) < maxResizes {
			candidates = append(candidates, r)
		}
	}
	var claimed []resize
	for subset := 1; subset < 1<<len(candidates); subset++ {
		var chosen []resize
		size := *c.size
		for i, r := range candidates {
			if subset&(1<<i) != 0 {
				chosen, size = append(chosen, r), r.applyTo(size)
			}
		}
		if size.Equal(*end.size) && (claimed == nil || len(chosen) < len(claimed)) {
			claimed = chosen
		}
	}
	if claimed == nil {
		h.out.miss(gapResize, end.at)
	}
	size := *c.size
	for _, r := range claimed {
		size = r.applyTo(size)
		h.out.send(r.moment, events.ContainerUpdated, events.Data{Container: c.id, Resources: new(size)})
		c.app.resizes = slices.DeleteFunc(c.app.resizes, func(other resize) bool { return other.moment == r.moment })
	}
}

// isPartial reports whether a size lacks something that every real container has.
func isPartial(size resources.Resources) bool {
	return !size.IsZero() && (size.Get(resources.Memory).IsZero() || size.Get(resources.CPU).IsZero())
}
