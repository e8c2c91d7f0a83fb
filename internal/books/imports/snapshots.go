package imports

import (
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// mergeSnapshots is for inputs that show a container only as it is now. A size or tag that has changed since the input
// before counts from when it was seen, and is not dated back over what is known of the past.
func (m *merger) mergeSnapshots(tellings []*telling) {
	newest := tellings[len(tellings)-1]
	var kept []*events.Event
	for _, t := range tellings {
		// What has ended does not change, so a newer word on it is a correction.
		if t != newest && !t.isOpen() && t.first(events.ContainerUpdated) == nil {
			continue
		}
		for _, e := range t.events {
			if isNew := len(kept) == 0 || e.Time.After(kept[len(kept)-1].Time); !isEnd(e) && ((IsStart(e) && firstOf(kept, e.Type) == nil) || (!IsStart(e) && isNew)) {
				kept = append(kept, e)
				slices.SortStableFunc(kept, inLifeOrder)
			}
		}
		was, is := lastState(kept), lastState(t.events)
		changed := is.size != nil && (was.size == nil || !was.size.Equal(*is.size) || (is.tags != nil && !maps.Equal(was.tags, is.tags)))
		if changed && t.isOpen() && len(m.followed) == 0 && t.age().After(kept[len(kept)-1].Time) {
			like := t.events[0]
			kept = append(kept, infer(like, t.by, events.ContainerUpdated, t.age(), events.Data{
				Container: like.Data.Container, Name: like.Data.Name, Resources: is.size, Tags: is.tags,
			}))
		}
	}
	m.wanted = append(m.wanted, kept...)
	switch end := newest.end(); {
	case end == nil:
	case latest(end.Time, kept).After(end.Time):
		m.wanted = append(m.wanted, infer(end, newest.by, end.Type, latest(end.Time, kept), end.Data))
	default:
		m.wanted = append(m.wanted, end)
	}
}

// state is what a snapshot can show to have changed.
type state struct {
	size    *resources.Resources
	label   *string
	tags    map[string]string
	removed bool
}

func lastState(life []*events.Event) (s state) {
	for _, e := range life {
		if e.Data.Resources != nil && e.Type != events.ResourcesAdded && e.Type != events.ResourcesRemoved && !isEnd(e) {
			s.size = e.Data.Resources
		}
		if e.Data.Label != nil {
			s.label = e.Data.Label
		}
		if e.Data.Tags != nil {
			s.tags = e.Data.Tags
		}
		s.removed = e.Type == events.NodeRemoved || (s.removed && e.Type != events.NodeAdded)
	}
	return s
}
