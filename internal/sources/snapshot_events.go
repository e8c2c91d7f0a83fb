package sources

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// The events made here have no cluster, source or id yet. Importers and collectors share them, so that one fact gets one id.

// Event returns an event at this moment.
func (m Moment) Event(kind events.Type, data events.Data) *events.Event {
	return &events.Event{Type: kind, Time: time.UnixMilli(m.Time.UnixMilli()).UTC(), Inferred: m.Inferred, Data: data}
}

// NotBefore returns m, or the limit as a guess if m is earlier.
func (m Moment) NotBefore(limit time.Time) Moment {
	if m.Time.Before(limit) {
		return Around(limit)
	}
	return m
}

// Joining returns the event that adds the node.
func (n *Node) Joining(at Moment) *events.Event {
	return at.Event(events.NodeAdded, events.Data{Node: n.Name, Resources: &n.Capacity, Label: &n.Label})
}

var stageTypes = map[Stage]events.Type{
	Pending: events.ContainerRequested, Reserved: events.ContainerReserved, Allocated: events.ContainerAllocated,
}

// Entering returns the event that brings the container to its stage.
func (c *Container) Entering(at Moment) *events.Event {
	data := events.Data{
		Container: c.ID, Name: c.Name, Resources: &c.Resources, Label: c.Label,
		App: ifAny(c.App), User: ifAny(c.User), Queue: ifAny(c.Queue),
	}
	if c.Stage != Pending {
		data.Node = c.Node
	}
	if len(c.Tags) > 0 {
		data.Tags = c.Tags
	}
	return at.Event(stageTypes[c.Stage], data)
}

// Release returns the event that ends the container.
func (c *Container) Release(at Moment) *events.Event {
	return at.Event(events.ContainerReleased, events.Data{Container: c.ID, Name: c.Name, Reason: c.Reason})
}

// Life returns the container's events in order, as far as it has come. If its start is not known, it is taken to be now.
func (c *Container) Life(now time.Time) []*events.Event {
	if c.Ended.Known() && c.Ended.Time.Before(now) {
		now = c.Ended.Time
	}
	var life []*events.Event
	start := c.Started.Or(now)
	if c.Stage > Pending && c.Requested.Known() && !c.Requested.Time.After(start.Time) {
		waiting := *c
		waiting.Stage, waiting.Label = Pending, c.RequestedLabel
		life = append(life, waiting.Entering(c.Requested))
	}
	life = append(life, c.Entering(start))
	if from := c.Pause.From; !from.IsZero() {
		life = append(life, Around(from).Event(events.ContainerUpdated, events.Data{Container: c.ID, Resources: new(resources.Resources), Reason: "suspended"}))
	}
	if to := c.Pause.To; !to.IsZero() && (!c.Ended.Known() || to.Before(c.Ended.Time)) {
		life = append(life, Around(to).Event(events.ContainerUpdated, events.Data{Container: c.ID, Resources: &c.Resources, Reason: "resumed"}))
	}
	if c.Ended.Known() {
		life = append(life, c.Release(c.Ended.NotBefore(start.Time)))
	}
	return life
}

func ifAny(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
