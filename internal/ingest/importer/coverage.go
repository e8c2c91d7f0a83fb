package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// usualWait is how far past its latest arrival a file's latest start still counts as inside its window. A dump also has the
// jobs that only waited in its window, and those may have started long after it.
const usualWait = 15 * time.Minute

// jobWindow gathers the stretch that any window which gave some job records must contain.
type jobWindow struct {
	firstEnd, lastArrival, lastStart time.Time
	waiter                           string // the job of the last request, whose start follows it
}

func (w *jobWindow) observe(e *events.Event) {
	job := e.Data.Container
	if e.Data.App != nil {
		job = *e.Data.App
	}
	switch {
	case e.Type == events.ContainerReleased && !e.Inferred && (w.firstEnd.IsZero() || e.Time.Before(w.firstEnd)):
		w.firstEnd = e.Time
	case e.Type == events.ContainerRequested:
		w.waiter, w.lastArrival = job, sources.Latest(w.lastArrival, e.Time)
	case e.Type == events.ContainerAllocated:
		if w.lastStart = sources.Latest(w.lastStart, e.Time); job != w.waiter {
			w.lastArrival = sources.Latest(w.lastArrival, e.Time)
		}
	}
}

func (w *jobWindow) covered() []events.Coverage {
	to := sources.Earliest(w.lastStart, w.lastArrival.Add(usualWait))
	if w.firstEnd.IsZero() || !w.firstEnd.Before(to) {
		return nil
	}
	return []events.Coverage{{From: w.firstEnd, To: to}}
}

// covered returns, in order and apart from each other, the stretches of which the input tells all in a cluster.
func (j *job) covered(cluster string) (joined []events.Coverage) {
	if j.Covers != nil {
		return []events.Coverage{*j.Covers}
	}
	var all []events.Coverage
	for _, p := range j.parts {
		if p.clusters[cluster] && p.Manner == events.WholeLives {
			all = append(all, p.jobs.covered()...)
		} else if p.clusters[cluster] {
			all = append(all, p.logged...)
		}
	}
	slices.SortFunc(all, func(a, b events.Coverage) int { return a.From.Compare(b.From) })
	for _, stretch := range all {
		if last := len(joined) - 1; last >= 0 && !stretch.From.After(joined[last].To) {
			joined[last].To = sources.Latest(joined[last].To, stretch.To)
		} else {
			joined = append(joined, stretch)
		}
	}
	return joined
}

// ParseCovers reads FROM..TO.
func ParseCovers(text string, zone *time.Location, now time.Time) (*events.Coverage, error) {
	first, second, found := strings.Cut(text, "..")
	if !found {
		return nil, fmt.Errorf("%q is not FROM..TO, such as 2026-03-01..2026-04-01", text)
	}
	from, err := calendar.ParseTime(strings.TrimSpace(first), zone, now)
	if err != nil {
		return nil, err
	}
	to, err := calendar.ParseTime(strings.TrimSpace(second), zone, now)
	switch {
	case err != nil:
		return nil, err
	case !from.Before(to) || from.Unix() < 0:
		return nil, fmt.Errorf("%q must begin before it ends, and not before 1970", text)
	case to.After(now):
		return nil, fmt.Errorf("no file can tell all up to %s, which is still to come; end it at now, or when the file was taken", second)
	}
	return &events.Coverage{From: from.Truncate(time.Millisecond), To: to.Truncate(time.Millisecond)}, nil
}
