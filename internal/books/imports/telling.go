package imports

import (
	"cmp"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// telling is what one input says of one run, container or node. Its events are in the order in which they apply.
type telling struct {
	by      *Import
	reading *events.ImportReading // nil if the import is not on record
	events  []*events.Event
}

// age says how late the input knew what it tells. Of what had not ended, it knew no more than its last sight.
func (t *telling) age() time.Time {
	last := t.events[len(t.events)-1]
	if t.reading == nil || (last.Data.Container != "" && t.isOpen()) {
		return last.Time
	}
	return t.reading.TakenAt
}

func oldestFirst(a, b *telling) int {
	ended := func(t *telling) int {
		if t.end() == nil || t.isOpen() {
			return 0
		}
		return 1
	}
	return cmp.Or(a.age().Compare(b.age()), ended(a)-ended(b), cmp.Compare(a.by.Order, b.by.Order))
}

func (t *telling) isOpen() bool { return t.end() == nil || isLastSight(t.end()) }

func (t *telling) first(kind events.Type) *events.Event { return firstOf(t.events, kind) }

// end returns the release that counts, or nil.
func (t *telling) end() *events.Event {
	return cmp.Or(find(t.events, isStatedEnd), t.first(events.ContainerReleased))
}

func firstOf(all []*events.Event, kind events.Type) *events.Event {
	return find(all, func(e *events.Event) bool { return e.Type == kind })
}

func isEnd(e *events.Event) bool       { return e.Type == events.ContainerReleased }
func isStatedEnd(e *events.Event) bool { return isEnd(e) && !e.Inferred }

func isLastSight(e *events.Event) bool {
	return isEnd(e) && e.Inferred && e.Data.Reason == events.ReasonLastSeen
}

func isOpen(life []*events.Event) bool {
	return slices.ContainsFunc(life, IsStart) && !slices.ContainsFunc(life, isEnd)
}

// IsStart holds for an event that brings a container into a book.
func IsStart(e *events.Event) bool {
	return e.Type == events.ContainerRequested || e.Type == events.ContainerReserved || e.Type == events.ContainerAllocated
}

// IsGuess holds for an event that any later word on its container may take back, even a writer's.
func IsGuess(e *events.Event) bool {
	return e.Inferred && (isEnd(e) || e.Type == events.ContainerUpdated)
}

var lifeOrder = []events.Type{
	events.NodeAdded, events.NodeUpdated, events.ContainerRequested, events.ContainerReserved, events.ContainerAllocated,
	events.ContainerUpdated, events.ResourcesAdded, events.ResourcesRemoved, events.ContainerReleased, events.NodeRemoved,
}

func byTime(a, b *events.Event) int { return a.Time.Compare(b.Time) }

func inLifeOrder(a, b *events.Event) int {
	return cmp.Or(byTime(a, b), slices.Index(lifeOrder, a.Type)-slices.Index(lifeOrder, b.Type))
}

// infer returns an event that follows from what an import told, in the cluster and source of another.
func infer(like *events.Event, by *Import, kind events.Type, at time.Time, data events.Data) *events.Event {
	e := &events.Event{Cluster: like.Cluster, Source: like.Source, Import: by.ID, Type: kind, Time: at, Inferred: true, Data: data}
	_ = sources.Identify(e) // Its parts come from valid events.
	return e
}

func lastSight(of *events.Event, by *Import, at time.Time) *events.Event {
	return infer(of, by, events.ContainerReleased, at, events.Data{Container: of.Data.Container, Name: of.Data.Name, Reason: events.ReasonLastSeen})
}

// find returns the first item that fits, or nil.
func find[Item any](items []*Item, fits func(*Item) bool) *Item {
	if at := slices.IndexFunc(items, fits); at >= 0 {
		return items[at]
	}
	return nil
}

// groupBy splits items by a key, and keeps their order and that of the keys' first use.
func groupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) (groups [][]Item) {
	if len(items) > 0 && !slices.ContainsFunc(items, func(item Item) bool { return keyOf(item) != keyOf(items[0]) }) {
		return [][]Item{items}
	}
	places := map[Key]int{}
	for _, item := range items {
		place, seen := places[keyOf(item)]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[keyOf(item)] = place
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}
