package yarnlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// Watch says for how long logs would have shown the end of a container, even one that they never name.
type Watch struct {
	From  time.Time // zero if no active ResourceManager wrote them, as with an audit log alone
	Until time.Time
	Stops []time.Time // in order; only a container that is named again outlives one

	// Covered holds the stretches of which they tell all, in no order.
	Covered []events.Coverage
}

// mostStops keeps a watch within the size of an event.
const mostStops = 1000

type watching struct {
	firstMain, lastActive, last time.Time
	stops                       []time.Time
	files                       []fileStretch
}

func (w *watching) line(at time.Time, audit bool) {
	if !audit && w.firstMain.IsZero() {
		w.firstMain = at
	}
	if at.After(w.last) {
		w.last = at
	}
}

// tookOver follows a crash at the last line of the run before, which is unknown if the logs begin after it.
func (w *watching) tookOver(at time.Time) {
	w.stopped(cmp.Or(w.lastActive, w.firstMain))
	w.stopped(at)
}

func (w *watching) stopped(at time.Time) {
	if w.lastActive = at; len(w.stops) <= mostStops {
		w.stops = append(w.stops, at)
	}
}

func (w *watching) result(zone *time.Location) Watch {
	if w.lastActive.IsZero() || len(w.stops) > mostStops {
		return Watch{Until: w.last, Covered: covered(w.files, zone)}
	}
	slices.SortFunc(w.stops, time.Time.Compare)
	return Watch{w.firstMain, w.lastActive, slices.CompactFunc(w.stops, time.Time.Equal), covered(w.files, zone)}
}
