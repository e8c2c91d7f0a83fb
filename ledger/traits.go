package ledger

import (
	"encoding/json"

	"github.com/allocledger/allocledger/events"
)

// traits are what a container's events say of the whole of its life, whenever they come in it.
type traits struct {
	firstOwner       Owner // each field as the first event that gives it has it
	stated, inferred releaseCount
}

type releaseCount struct{ all, preempted int32 }

func (t *traits) released() bool { return t.stated.all+t.inferred.all > 0 }

func (t *traits) ignoresInferred() bool { return t.stated.all > 0 && t.inferred.all > 0 }

func (t *traits) preempted() bool {
	return t.stated.preempted > 0 || (t.stated.all == 0 && t.inferred.preempted > 0)
}

func traitsOf(entries timeline) (t traits) {
	for _, entry := range entries {
		t.countRelease(entry.Event, 1)
	}
	t.findOwner(appField|userField|queueField|tagsField, entries, side{})
	return t
}

func (t *traits) amend(change edit, entries timeline, after side) {
	data := &change.Event.Data
	if !change.remove {
		t.countRelease(change.Event, 1)
	} else {
		t.countRelease(change.Event, -1)
		t.firstOwner.take(&events.Data{App: new(""), User: new(""), Queue: new("")}, ownerFieldsOf(data))
	}
	t.findOwner(ownerFieldsOf(data), entries, after)
}

func (t *traits) countRelease(e *events.Event, by int32) {
	if e.Type != events.ContainerReleased {
		return
	}
	count := &t.stated
	if e.Inferred {
		count = &t.inferred
	}
	if count.all += by; e.Data.Reason == events.ReasonPreempted {
		count.preempted += by
	}
}

func (t *traits) findOwner(missing ownerFields, entries timeline, on side) {
	for i := 0; i < len(entries) && missing != 0; i++ {
		if data := &entries[i].Event.Data; !on.hides(entries[i]) {
			given := ownerFieldsOf(data) & missing
			t.firstOwner.take(data, given)
			missing &^= given
		}
	}
}

// ownerFields is a set of the fields of Owner.
type ownerFields uint8

const (
	appField ownerFields = 1 << iota
	userField
	queueField
	tagsField
)

func ownerFieldsOf(data *events.Data) (given ownerFields) {
	for i, isGiven := range [...]bool{data.App != nil, data.User != nil, data.Queue != nil, data.Tags != nil} {
		if isGiven {
			given |= 1 << i
		}
	}
	return given
}

// take copies some of the fields that the data gives.
func (o *Owner) take(data *events.Data, fields ownerFields) {
	if fields&appField != 0 {
		o.App = *data.App
	}
	if fields&userField != 0 {
		o.User = *data.User
	}
	if fields&queueField != 0 {
		o.Queue = *data.Queue
	}
	if fields&tagsField != 0 {
		o.Tags = ""
		if len(data.Tags) > 0 {
			text, _ := json.Marshal(data.Tags) // Strings always marshal.
			o.Tags = string(text)
		}
	}
}
