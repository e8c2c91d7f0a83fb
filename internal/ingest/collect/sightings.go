package collect

import (
	"context"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
)

// sighting names a node or a container as a snapshot does. A reused id goes with its application.
type sighting struct{ node, container, app string }

// sightings says when a poll last listed what the ledger holds. What it lacks was last seen when the coverage ends.
type sightings map[sighting]time.Time

func listedIn(snapshot *sources.Snapshot) (listed []sighting) {
	for _, node := range snapshot.Nodes {
		listed = append(listed, sighting{node: node.Name})
	}
	containers := slices.Concat(snapshot.Containers, expand(snapshot.Demands))
	if snapshot.Runs != nil {
		for _, run := range snapshot.Runs.List {
			if run.Ended.IsZero() {
				containers = append(containers, run.Containers...)
			}
		}
	}
	for _, c := range containers {
		if c.IDIsReused {
			listed = append(listed, sighting{container: c.ID, app: c.App})
		} else if !c.Ended.Known() {
			listed = append(listed, sighting{container: c.ID})
		}
	}
	return listed
}

// refresh notes a snapshot that the ledger did not get. It adds nothing, so that it cannot grow while the ledger is away.
func (s sightings) refresh(snapshot *sources.Snapshot) {
	for _, listed := range listedIn(snapshot) {
		if _, known := s[listed]; known {
			s[listed] = snapshot.Time
		}
	}
}

// nextSightings returns those that matter once the plan is sent.
func (p *plan) nextSightings() sightings {
	next := sightings{}
	for _, unlisted := range p.awaited {
		if at, known := p.sightings[unlisted]; known {
			next[unlisted] = at
		}
	}
	for _, listed := range listedIn(p.snapshot) {
		next[listed] = p.snapshot.Time
	}
	return next
}

func sightingsOf(held usage.Container) []sighting {
	return []sighting{{container: held.Container}, {container: undated(held.Container), app: held.App}}
}

// lastSeen returns the last time at which any of these was listed, and whether this process saw that.
func (p *plan) lastSeen(names ...sighting) (at time.Time, witnessed bool) {
	at = p.coverage.lastPoll
	for _, name := range names {
		if seen, known := p.sightings[name]; known {
			at, witnessed = sources.Latest(at, seen), true
		}
	}
	return sources.Earliest(at, p.now.Time), witnessed
}

// lastSeenRelease ends a container that has vanished when it was last seen, so that nothing counts that no poll saw.
func (p *plan) lastSeenRelease(ctx context.Context, held usage.Container) (*events.Event, error) {
	end, witnessed := p.lastSeen(sightingsOf(held)...)
	if !witnessed {
		// A void of an earlier guess shows a later sight. That guess, if it were made again, would stay void.
		past, err := p.history(ctx, report.Question{Container: held.Container, Source: p.config.Source})
		if err != nil {
			return nil, err
		}
		end = sources.Latest(end, sources.Earliest(past.latest(), p.now.Time))
	}
	if removed, known := p.removed[held.Node]; known {
		end = sources.Earliest(end, removed)
	}
	gone := sources.Container{ID: held.Container, Name: held.Name, Reason: events.ReasonLastSeen}
	return gone.Release(sources.Around(end).NotBefore(held.Since)), nil
}
