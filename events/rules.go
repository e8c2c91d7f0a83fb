package events

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// The limits are constants, since a replay must judge every record as it was first judged.
const (
	// MaxRecordBytes is the size limit of one encoded event.
	MaxRecordBytes = 64 << 10

	maxNameBytes   = 512
	maxReasonBytes = 4 << 10
	maxTags        = 32
	maxNesting     = 32
	maxLead        = 24 * time.Hour
	sharePlaces    = 18
)

// fieldSet is a set of data fields, one bit each in the order of fieldNames.
type fieldSet uint16

const (
	fieldNode fieldSet = 1 << iota
	fieldContainer
	fieldName
	fieldReason
	fieldResources
	fieldLabel
	fieldApp
	fieldUser
	fieldQueue
	fieldTags
	fieldActive
	fieldExclusive
	fieldShare
	fieldCalculator
	fieldSource
	fieldID

	ownerFields = fieldApp | fieldUser | fieldQueue | fieldTags
)

var fieldNames = []string{
	"node", "container", "name", "reason", "resources", "label", "app", "user", "queue", "tags",
	"active", "exclusive", "share", "calculator", "source", "id",
}

func (s fieldSet) first() string { return fieldNames[bits.TrailingZeros16(uint16(s))] }

func (s fieldSet) String() string {
	var names []string
	for ; s != 0; s &= s - 1 {
		names = append(names, s.first())
	}
	return strings.Join(names, ", ")
}

// shape lists a type's data fields, apart from the reason that any type may have.
type shape struct{ required, optional fieldSet }

var shapes = map[Type]shape{
	NodeAdded:          {fieldNode | fieldResources, fieldLabel},
	NodeUpdated:        {fieldNode, fieldResources | fieldLabel | fieldActive},
	NodeRemoved:        {fieldNode, 0},
	ContainerRequested: {fieldContainer | fieldResources, fieldName | fieldLabel | ownerFields},
	ContainerReserved:  {fieldContainer | fieldResources, fieldName | fieldLabel | ownerFields | fieldNode},
	ContainerAllocated: {fieldContainer | fieldResources, fieldName | fieldLabel | ownerFields | fieldNode},
	ContainerUpdated:   {fieldContainer, fieldName | fieldResources | fieldLabel | ownerFields},
	ContainerReleased:  {fieldContainer, fieldName | fieldResources},
	ResourcesAdded:     {fieldResources, fieldNode | fieldContainer | fieldName},
	ResourcesRemoved:   {fieldResources, fieldNode | fieldContainer | fieldName},
	LabelConfigured:    {fieldLabel | fieldExclusive, 0},
	QueueConfigured:    {fieldQueue | fieldShare, fieldLabel},
	ClusterConfigured:  {fieldCalculator, 0},
	EventVoided:        {fieldSource | fieldID | fieldReason, 0},
}

// Types returns every event type, in order of name.
func Types() []Type { return slices.Sorted(maps.Keys(shapes)) }

// checkShape judges the data fields that were given against the event's type.
func checkShape(e *Event, given fieldSet) error {
	shape, known := shapes[e.Type]
	if !known {
		return fmt.Errorf("type: %q is unknown; the types are %v", e.Type, Types())
	}
	allowed := shape.required | shape.optional | fieldReason
	if extra := given &^ allowed; extra != 0 {
		return fmt.Errorf("data.%s: is not a field of %s, which takes %s", extra.first(), e.Type, allowed)
	}
	if missing := shape.required &^ given; missing != 0 {
		return fmt.Errorf("data.%s: is required by %s", missing.first(), e.Type)
	}
	switch data := &e.Data; {
	case (e.Type == ResourcesAdded || e.Type == ResourcesRemoved) && (data.Node == "") == (data.Container == ""):
		return fmt.Errorf("data: %s needs either node or container", e.Type)
	case given&fieldName != 0 && data.Container == "":
		return errors.New("data.name: only a container has a name")
	case e.Type == QueueConfigured && *data.Queue == "":
		return fmt.Errorf("data.queue: %w", errEmpty)
	case e.Type == EventVoided && data.Reason == "":
		return fmt.Errorf("data.reason: %w", errEmpty)
	}
	return nil
}

// normalize gives one form to spellings that mean the same, so that SameContent can compare forms.
func normalize(e *Event) {
	if e.Type == QueueConfigured && e.Data.Label == nil {
		e.Data.Label = new("")
	}
	if e.Type == ContainerReleased && e.Data.Resources != nil && e.Data.Resources.IsZero() {
		e.Data.Resources = nil
	}
}

// CheckRecordedAt refuses an event whose time is more than a day after the time at which it is recorded.
func (e *Event) CheckRecordedAt(recordedAt time.Time) error {
	if e.Time.Sub(recordedAt) > maxLead {
		return fmt.Errorf("time: %s is more than a day after the time of recording, %s",
			e.Time.UTC().Format(timeLayout), recordedAt.UTC().Format(timeLayout))
	}
	return nil
}
