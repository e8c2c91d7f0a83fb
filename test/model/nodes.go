package model

import (
	"time"

	"github.com/allocledger/allocledger/events"
)

// node is active only while it is present.
type node struct {
	label           string
	present, active bool
	size            amounts
	changed         time.Time
}

func (a *application) applyToNode(e *entry) {
	data := e.event.Data
	n, given := a.nodes[data.Node], amountsOf(data.Resources)
	if data.Label != nil {
		n.label = *data.Label
		a.nameLabel(n.label)
	}
	onlyLabel := e.event.Type == events.NodeUpdated && data.Resources == nil && data.Active == nil
	switch kind := e.event.Type; {
	case kind == events.NodeAdded:
		n.present, n.active, n.size = true, true, given
		a.nameLabel(n.label)
	case onlyLabel:
	case !n.present:
		a.findings = append(a.findings, ignored(unknownNode, e))
	case kind == events.NodeUpdated:
		if data.Resources != nil {
			n.size = given
		}
		if data.Active != nil {
			n.active = *data.Active
		}
	case kind == events.NodeRemoved:
		n = node{label: n.label}
	case kind == events.ResourcesAdded:
		n.size = n.size.plus(given).capped()
	case kind == events.ResourcesRemoved:
		a.checkRemoval(e, n.size)
		n.size = n.size.beyond(given)
	}
	a.nodes[data.Node] = n
	if e.event.Type == events.NodeRemoved {
		a.loseContainers(e)
	}
}

// checkRemoval notes an event that takes more than its node or container has.
func (a *application) checkRemoval(e *entry, size amounts) {
	data := e.event.Data
	requested := amountsOf(data.Resources)
	if shortfall := requested.beyond(size); len(shortfall) > 0 {
		a.findings = append(a.findings, finding{
			kind: clamped, cause: e, node: data.Node, container: data.Container,
			requested: requested, applied: requested.minus(shortfall), shortfall: shortfall,
		})
	}
}
