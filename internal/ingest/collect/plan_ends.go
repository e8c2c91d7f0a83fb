package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

func (p *plan) holds(id string) bool {
	_, isHeld := p.containers[id]
	_, isLost := p.lost[id]
	return isHeld || isLost
}

// withoutSettled leaves out the ended containers whose release the ledger has. A scheduler may list thousands for days.
func (p *plan) withoutSettled(ctx context.Context, all []sources.Container) ([]sources.Container, error) {
	done := map[string]bool{}
	var releases []*events.Event
	for i := range all {
		c := &all[i]
		if !c.Ended.Known() {
			continue
		}
		// Two stated releases at different times are an anomaly, so the feed's is the only one.
		c.Ended.Inferred = c.Ended.Inferred || p.config.Feed != nil
		key := fmt.Sprint(c.Ended.Inferred, c.ID)
		p.settles = append(p.settles, key)
		if p.holds(c.ID) || p.status.Cluster == "" {
			continue
		}
		if p.settled.has(key) {
			done[c.ID] = true
		} else if release := c.Release(c.Ended); p.stamp(release) == nil {
			releases = append(releases, release)
		}
	}
	standing, err := p.standing(ctx, releases)
	if err != nil {
		return nil, err
	}
	for _, release := range releases {
		done[release.Data.Container] = standing[release.ID]
	}
	return slices.DeleteFunc(all, func(c sources.Container) bool { return done[c.ID] }), nil
}

func (p *plan) planEnded(ctx context.Context, c *sources.Container) error {
	held, isHeld := p.containers[c.ID]
	if isHeld && c.Stage <= stages[held.State] && !c.Ended.Time.Before(held.Since) {
		p.frees = append(p.frees, c.Release(c.Ended))
		return nil
	}
	past, err := p.containerHistory(ctx, c.ID)
	if err != nil {
		return err
	}
	releases := past.of(events.ContainerReleased)
	switch {
	case c.Ended.Inferred && len(releases) > 0 && releases.latest().Before(c.Ended.Time) &&
		len(releases.where(pastEvent.onlyLastSeen)) == len(releases):
		// The earliest guess would count. The second pass finds the container held again, and ends it.
		p.void(releases, "the scheduler gives a later end")
	case len(releases.stated()) > 0, len(releases) > 0 && c.Ended.Inferred:
	case len(past.starts()) > 0:
		p.finish(c, past)
	case c.Stage != 0:
		p.takes = append(p.takes, c.Life(p.now.Time)...)
	}
	return nil
}

// finish ends a container that the ledger has seen begin. A stated end takes the place of a guessed one.
func (p *plan) finish(c *sources.Container, past pastEvents) {
	// No event of a source may be later than its release.
	end := c.Ended.NotBefore(past.where(func(f pastEvent) bool { return f.kind != events.ContainerReleased }).from(p.config.Source).latest())
	guessed := past.of(events.ContainerReleased)
	if end.Inferred && len(guessed) > 0 {
		return
	}
	start := c.Started.Or(end.Time)
	entering := c.Entering(start)
	if c.Stage == 0 || len(past.of(entering.Type, events.ContainerAllocated)) > 0 {
		p.frees = append(p.frees, c.Release(end))
	} else {
		p.takes = append(p.takes, entering, c.Release(end.NotBefore(start.Time)))
	}
}

// planVanished ends the containers that a complete list lacks.
func (p *plan) planVanished(ctx context.Context, listed map[string]bool) error {
	complete := p.snapshot.Complete
	completeStages := map[sources.Stage]bool{
		sources.Pending: complete.Pending, sources.Reserved: complete.Reserved, sources.Allocated: complete.Allocated,
	}
	for _, id := range slices.Sorted(maps.Keys(p.containers)) {
		held := p.containers[id]
		if listed[id] || p.outdated(held.Since) {
			continue
		}
		vanished := p.gone[id] || (completeStages[stages[held.State]] && !complete.ExceptApps[held.App])
		if !vanished && len(p.awaited) > 0 { // One is enough to leave the poll in doubt, so ask about no more.
			p.awaited = append(p.awaited, sightingsOf(held)...)
			continue
		}
		ours, err := p.oursContainer(ctx, id)
		switch {
		case err != nil:
			return err
		case !ours:
		case vanished:
			release, err := p.lastSeenRelease(ctx, held)
			if err != nil {
				return err
			}
			p.frees = append(p.frees, release)
		default:
			p.awaited = append(p.awaited, sightingsOf(held)...)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.lost)) {
		if listed[id] || !complete.Allocated || p.outdated(p.lost[id]) {
			continue
		}
		if ours, err := p.oursContainer(ctx, id); err != nil {
			return err
		} else if ours {
			p.frees = append(p.frees, (&sources.Container{ID: id}).Release(p.now))
		}
	}
	return nil
}
