package model

import (
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

type container struct {
	stage      string    // "" until it has begun
	entered    time.Time // its stage
	changed    time.Time
	node       string
	label      *string
	owner      report.Owner
	size       amounts
	changes    int
	endReason  string
	preempted  bool
	loss       *finding // set while it is lost
	releasedBy []string // the sources of its releases so far
}

var (
	stages     = []string{"", pending, reserved, allocated}
	stageAfter = map[events.Type]string{
		events.ContainerRequested: pending, events.ContainerReserved: reserved, events.ContainerAllocated: allocated,
	}
)

func (c *container) isHeld() bool { return c.stage != "" && c.loss == nil && c.releasedBy == nil }

// isOverruledGuess reports whether e is an inferred release of a container that has a true one.
func isOverruledGuess(e *entry, standing []*entry) bool {
	return e.event.Type == events.ContainerReleased && e.event.Inferred && slices.ContainsFunc(standing, func(other *entry) bool {
		return other.event.Type == events.ContainerReleased && !other.event.Inferred && other.event.Data.Container == e.event.Data.Container
	})
}

// foreseen returns a container that has not begun, with what only its later events tell.
func (a *application) foreseen(id string) container {
	var c container
	for _, e := range slices.Backward(a.sorted) {
		if data := e.event.Data; data.Container == id {
			c.replaceOwner(data)
			c.preempted = c.preempted || (e.event.Type == events.ContainerReleased && data.Reason == "preempted")
		}
	}
	return c
}

func (a *application) applyToContainer(e *entry) {
	data := e.event.Data
	c, seen := a.containers[data.Container]
	if !seen {
		c = a.foreseen(data.Container)
	}
	switch stage := stageAfter[e.event.Type]; {
	case slices.Contains(c.releasedBy, e.event.Source):
		a.findings = append(a.findings, ignored(alreadyReleased, e))
	case c.releasedBy != nil:
	case stage != "":
		c.enter(stage, e.event)
	case c.stage == "":
		a.findings = append(a.findings, ignored(unknownContainer, e))
	case e.event.Type == events.ContainerUpdated:
		c.replace(data)
	case e.event.Type == events.ResourcesAdded:
		c.size = c.size.plus(amountsOf(data.Resources)).capped()
	default: // a release or resources.removed
		if c.loss == nil {
			a.checkRemoval(e, c.size)
		}
		c.size = c.size.beyond(amountsOf(data.Resources))
	}
	if e.event.Type == events.ContainerReleased {
		if c.releasedBy == nil && c.loss == nil {
			c.endReason = strings.ToLower(data.Reason)
		}
		c.releasedBy, c.loss = append(slices.Clone(c.releasedBy), e.event.Source), nil
	}
	a.containers[data.Container] = c
}

func (c *container) enter(stage string, event *events.Event) {
	if slices.Index(stages, stage) < slices.Index(stages, c.stage) || (c.loss != nil && stage != allocated) {
		return
	}
	if stage != c.stage || c.loss != nil {
		c.stage, c.entered, c.label, c.loss, c.endReason = stage, event.Time, nil, nil, ""
	}
	c.replace(event.Data)
}

func (c *container) replace(data events.Data) {
	if data.Resources != nil {
		c.size = amountsOf(data.Resources)
	}
	if data.Label != nil {
		c.label = data.Label
	}
	if data.Node != "" {
		c.node = data.Node
	}
	c.replaceOwner(data)
}

func (c *container) replaceOwner(data events.Data) {
	if data.App != nil {
		c.owner.App = *data.App
	}
	if data.User != nil {
		c.owner.User = *data.User
	}
	if data.Queue != nil {
		c.owner.Queue = *data.Queue
	}
	if data.Tags != nil {
		c.owner.Tags = data.Tags
	}
}

func (a *application) loseContainers(removal *entry) {
	for id, c := range a.containers {
		if c.isHeld() && c.node == removal.event.Data.Node {
			c.loss = &finding{kind: nodeLost, cause: removal, node: c.node, container: id, lost: c.size}
			c.node, c.endReason = "", nodeLost
			a.containers[id] = c
		}
	}
}

func (a *application) lostContainers() []finding {
	var losses []finding
	for _, id := range sortedKeys(a.containers) {
		if loss := a.containers[id].loss; loss != nil {
			losses = append(losses, *loss)
		}
	}
	return losses
}
