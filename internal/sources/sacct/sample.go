package sacct

import (
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
)

// Sample keeps the starts of a few jobs. It has the first and the last, where dumps overlap, and some from between.
type Sample struct{ first, last, between []*events.Event }

// See takes each event that Read gives.
func (s *Sample) See(event *events.Event) {
	if event.Type != events.ContainerAllocated || strings.Contains(event.Data.Container, "/") {
		return
	}
	s.first = keepLeast(s.first, event, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
	s.last = keepLeast(s.last, event, func(a, b *events.Event) int { return b.Time.Compare(a.Time) })
	// Ids are digests, so the least of them are spread evenly.
	s.between = keepLeast(s.between, event, func(a, b *events.Event) int { return strings.Compare(a.ID, b.ID) })
}

func keepLeast(kept []*events.Event, event *events.Event, compare func(a, b *events.Event) int) []*events.Event {
	const limit = 5
	at, _ := slices.BinarySearchFunc(kept, event, compare)
	if at == limit {
		return kept
	}
	return slices.Insert(kept[:min(len(kept), limit-1)], at, event)
}

// Starts returns one start for each job in the sample.
func (s *Sample) Starts() []*events.Event {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(slices.Concat(s.first, s.last, s.between), func(start *events.Event) bool {
		job := [2]string{start.Cluster, *start.Data.App}
		repeated := seen[job]
		seen[job] = true
		return repeated
	})
}

// Shifted returns one of Starts as Read would have given it under a zone that makes it so much later. It has yet to get its id.
func Shifted(start *events.Event, by time.Duration) *events.Event {
	shifted := *start
	shifted.Time = start.Time.Add(by)
	shifted.Data.Container = containerID(*start.Data.App, shifted.Time)
	return &shifted
}
