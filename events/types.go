package events

import (
	"errors"
	"fmt"
)

// Type says what an event does.
type Type string

// The types that make the books. Each type of fact is declared beside its data.
const (
	NodeAdded          Type = "node.added"
	NodeUpdated        Type = "node.updated"
	NodeRemoved        Type = "node.removed"
	ContainerRequested Type = "container.requested"
	ContainerReserved  Type = "container.reserved"
	ContainerAllocated Type = "container.allocated"
	ContainerUpdated   Type = "container.updated"
	ContainerReleased  Type = "container.released"
	ResourcesAdded     Type = "resources.added"
	ResourcesRemoved   Type = "resources.removed"
	LabelConfigured    Type = "label.configured"
	QueueConfigured    Type = "queue.configured"
	ClusterConfigured  Type = "cluster.configured"
	EventVoided        Type = "event.voided"
)

const described = "name label app user queue tags"

var definitions = prepared([]*Definition{
	{Type: NodeAdded, about: AboutNode, required: "node resources", optional: "label", Help: "The node is present and active with exactly this capacity."},
	{Type: NodeUpdated, about: AboutNode, required: "node", optional: "resources label active", Help: "Replaces the node's fields that are given."},
	{Type: NodeRemoved, about: AboutNode, required: "node", Help: "The node is absent, and its containers are lost."},
	{Type: ContainerRequested, about: AboutContainer, required: "container resources", optional: described, Help: "The container is pending."},
	{Type: ContainerReserved, about: AboutContainer, required: "container resources", optional: described + " node", Help: "The container is reserved."},
	{Type: ContainerAllocated, about: AboutContainer, required: "container resources", optional: described + " node", Help: "The container is allocated."},
	{Type: ContainerUpdated, about: AboutContainer, required: "container", optional: described + " resources", Help: "Replaces the container's fields that are given."},
	{
		Type: ContainerReleased, about: AboutContainer, required: "container", optional: "name resources", settle: settleRelease,
		Help: "The container gives back all that it holds, for good.",
	},
	resize(ResourcesAdded, "Adds to the capacity of a node or the size of a container."),
	resize(ResourcesRemoved, "Subtracts from the capacity of a node or the size of a container, stopping at zero."),
	{Type: LabelConfigured, about: AboutSetting, required: "label exclusive", Help: "Says whether a label is exclusive."},
	{
		Type: QueueConfigured, about: AboutSetting, required: "queue share", optional: "label", settle: settleQueue,
		schema: `"properties": {"queue": {"minLength": 1}}`, Help: "Guarantees a queue a fraction of a label's capacity.",
	},
	{Type: ClusterConfigured, about: AboutCalculator, required: "calculator", Help: "Chooses the cluster's calculator."},
	new(withReason(Definition{Type: EventVoided, about: AboutEvent, required: "source id", Help: "Cancels the event that stands under a source and id."})),
	importStarted, importRead, importHeld, importFinished, importWithdrawn, importCleared,
	rulesAdopted,
	sourceCovered, anomalyAcknowledged,
	billingConfigured, ownerSet, rateSet, idleSet, chargeAdded, budgetSet,
	statementLines, statementClosed,
})

func resize(name Type, help string) *Definition {
	nameField := named(dataFields, "name")
	return &Definition{
		Type: name, about: aboutHolder, required: "resources", optional: "node container name", Help: help,
		schema: `"oneOf": [{"required": ["node"]}, {"required": ["container"]}], "dependentRequired": {"name": ["container"]}`,
		settle: func(e *Event, given fieldSet) error {
			if (e.Data.Node == "") == (e.Data.Container == "") {
				return fmt.Errorf("data: %s needs either node or container", name)
			}
			if given&nameField != 0 && e.Data.Container == "" {
				return errors.New("data.name: only a container has a name")
			}
			return nil
		},
	}
}

func settleRelease(e *Event, _ fieldSet) error {
	if e.Data.Resources != nil && e.Data.Resources.IsZero() {
		e.Data.Resources = nil
	}
	return nil
}

func settleQueue(e *Event, _ fieldSet) error {
	if e.Data.Label == nil {
		e.Data.Label = new("")
	}
	if *e.Data.Queue == "" {
		return fmt.Errorf("data.queue: %w", errEmpty)
	}
	return nil
}
