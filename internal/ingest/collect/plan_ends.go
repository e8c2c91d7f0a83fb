package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/usage"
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
	var ids []string
	var records [][]byte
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
			if record, err := events.Encode(release); err == nil && release.CheckRecordedAt(p.now.Time) == nil {
				ids, records = append(ids, c.ID), append(records, record)
			}
		}
	}
	for chunk := range slices.Chunk(records, batchEvents) {
		standings, err := p.config.Ledger.Check(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for i, standing := range standings {
			done[ids[i]] = standing.Stands
		}
		ids = ids[len(chunk):]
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
	ends := map[string]*events.Event{}
	complete := p.snapshot.Complete
	completeStages := map[sources.Stage]bool{
		sources.Pending: complete.Pending, sources.Reserved: complete.Reserved, sources.Allocated: complete.Allocated,
	}
	for id, held := range p.containers {
		if !listed[id] && completeStages[stages[held.State]] && !complete.ExceptApps[held.App] && !p.outdated(held.Since) {
			ends[id] = (&sources.Container{ID: id, Name: held.Name}).Release(p.guessEnd(held))
		}
	}
	for id, lostAt := range p.lost {
		if !listed[id] && complete.Allocated && !p.outdated(lostAt) {
			ends[id] = (&sources.Container{ID: id}).Release(p.now)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ends)) {
		ours, err := p.oursContainer(ctx, id)
		if err != nil {
			return err
		}
		if ours {
			p.frees = append(p.frees, ends[id])
		}
	}
	return nil
}

// guessEnd returns the earliest time by which a vanished container is known to have gone.
func (p *plan) guessEnd(held usage.Container) sources.Moment {
	end := p.now.Time
	for _, bound := range []time.Time{p.snapshot.AppEnds[held.App], p.removed[held.Node], p.renewed[held.App]} {
		if !bound.IsZero() && bound.Before(end) {
			end = bound
		}
	}
	return sources.Around(end).NotBefore(held.Since)
}
