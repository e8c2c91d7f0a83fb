package imports

import (
	"cmp"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// longestSilence is how long after one log's last line the next may begin, and still be taken to follow it.
const longestSilence = time.Hour

// mergeLogs is for inputs that each have some lines of a container's life, which add up. Of the ends that had to be guessed, the latest counts.
func (m *merger) mergeLogs(tellings []*telling) {
	var kept []*events.Event
	var guess *events.Event
	var guesser *Import
	stated := slices.ContainsFunc(tellings, func(t *telling) bool { return slices.ContainsFunc(t.events, isStatedEnd) })
	for i, t := range tellings {
		if slices.ContainsFunc(tellings[i+1:], t.isCorrectedBy) {
			if t.by == m.draft {
				m.overruled++
			}
			continue
		}
		for _, e := range t.events {
			switch {
			case !isEnd(e) || !e.Inferred || (stated && !isLastSight(e)):
				kept = append(kept, e) // The books ignore an inferred end beside a stated one.
			case !stated && (guess == nil || weighsMore(t, e, guess)):
				guess, guesser = e, t.by
			}
		}
	}
	// A log that lacks the loss of the container's node tells the same end with less of a reason.
	if loss := find(kept, func(e *events.Event) bool { return isEnd(e) && e.Data.Reason == events.ReasonNodeLost }); loss != nil {
		kept = slices.DeleteFunc(kept, func(e *events.Event) bool { return isEnd(e) && e.ID != loss.ID && e.Time.Equal(loss.Time) })
	}
	m.wanted = append(m.wanted, kept...)
	if guess != nil && isLastSight(guess) {
		seen := latest(guess.Time, kept)
		if watched := cmp.Or(m.watchedUntil(guess.Source, seen), watch{seen, guesser}); watched.until.After(guess.Time) {
			guess = lastSight(guess, watched.by, watched.until)
		}
	}
	if guess != nil {
		m.wanted = append(m.wanted, guess)
	}
}

// weighsMore prefers the later guess. But a log that would not have shown the container's end, such as an audit log
// at a restart, has not seen it run on past an end that another log gives.
func weighsMore(t *telling, e, guess *events.Event) bool {
	if blind := t.reading != nil && t.reading.WatchedFrom.IsZero(); isLastSight(e) && !isLastSight(guess) {
		return !blind && e.Time.After(guess.Time)
	}
	return e.Time.After(guess.Time) || (!isLastSight(e) && isLastSight(guess) && e.Time.Equal(guess.Time))
}

// isCorrectedBy holds if both tell the whole life, with another end or size.
func (t *telling) isCorrectedBy(newer *telling) bool {
	start, newStart := t.first(events.ContainerAllocated), newer.first(events.ContainerAllocated)
	end, newEnd := t.end(), newer.end()
	if start == nil || newStart == nil || end == nil || newEnd == nil || end.Inferred || newEnd.Inferred || !start.Time.Equal(newStart.Time) {
		return false
	}
	return !end.Time.Equal(newEnd.Time) || !start.Data.Resources.Equal(*newStart.Data.Resources)
}

// sight is when a source's logs last saw a container.
type sight struct {
	source string
	at     int64
}

// watch is how far the logs that go on from a sight follow the container, and the import that has the last of them.
type watch struct {
	until time.Time
	by    *Import
}

// watchedUntil follows a container through the logs that go on from where it was last seen. They need not name it: they
// would have shown its end. It gets no further than a gap, or a stop of the scheduler.
func (m *merger) watchedUntil(source string, seen time.Time) watch {
	from := sight{source, seen.UnixMilli()}
	if known, ok := m.watches[from]; ok {
		return known
	}
	var stop, next watch
	for _, i := range m.standing {
		log := i.reading(source)
		if log == nil || log.WatchedFrom.IsZero() || log.WatchedFrom.Sub(seen) > longestSilence || log.TakenAt.Before(seen) {
			continue
		}
		if at := slices.IndexFunc(log.Stops, func(stop time.Time) bool { return !stop.Before(seen) }); at >= 0 {
			if stop.by == nil || log.Stops[at].Before(stop.until) {
				stop = watch{log.Stops[at], i}
			}
		} else if log.TakenAt.After(sources.Latest(seen, next.until)) {
			next = watch{log.TakenAt, i}
		}
	}
	if stop.by != nil {
		next = stop
	} else if next.by != nil {
		next = cmp.Or(m.watchedUntil(source, next.until), next)
	}
	m.watches[from] = next
	return next
}

// sightings returns the instants at which a guess may lie that the logs of some imports bear on.
func (c Catalog) sightings(of ...*Import) (instants []time.Time) {
	for _, changed := range of {
		for _, log := range changed.readings() {
			if log.WatchedFrom.IsZero() {
				continue
			}
			for _, other := range c {
				if r := other.reading(log.Source); r != nil && r.Manner == events.LogLines {
					instants = append(instants, slices.DeleteFunc(append([]time.Time{r.TakenAt}, r.Stops...), func(at time.Time) bool {
						return log.WatchedFrom.Sub(at) > longestSilence
					})...)
				}
			}
		}
	}
	return instants
}
