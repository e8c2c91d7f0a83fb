package collect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
)

var stages = map[string]sources.Stage{"pending": sources.Pending, "reserved": sources.Reserved, "allocated": sources.Allocated}

func (p *plan) planContainers(ctx context.Context) error {
	all, err := p.dateReusedIDs(ctx, slices.Concat(p.snapshot.Containers, expand(p.snapshot.Demands)))
	if err != nil {
		return err
	}
	// With lives in the order of their ends, older containers end before new ones start within one instant.
	slices.SortStableFunc(all, byEnd)
	listed := make(map[string]bool, len(all))
	all = slices.DeleteFunc(all, func(c sources.Container) bool {
		repeated := listed[c.ID]
		listed[c.ID] = true
		return repeated
	})
	if all, err = p.withoutSettled(ctx, all); err != nil {
		return err
	}
	for i := range all {
		planOne := p.planLive
		if all[i].Ended.Known() {
			planOne = p.planEnded
		}
		if err := planOne(ctx, &all[i]); err != nil {
			return err
		}
	}
	if p.snapshot.Runs != nil {
		if err := p.planRuns(ctx, listed); err != nil {
			return err
		}
	}
	return p.planVanished(ctx, listed)
}

func byEnd(a, b sources.Container) int {
	if a.Ended.Known() != b.Ended.Known() {
		return b.Ended.Time.Compare(a.Ended.Time) // An unknown end is the last.
	}
	return cmp.Or(a.Ended.Time.Compare(b.Ended.Time), a.Started.Time.Compare(b.Started.Time))
}

func (p *plan) planLive(ctx context.Context, c *sources.Container) error {
	if held, isHeld := p.containers[c.ID]; isHeld {
		p.updateContainer(c, held)
		return nil
	}
	if lostAt, isLost := p.lost[c.ID]; isLost {
		if c.Stage == sources.Allocated && p.present[c.Node] && !p.outdated(lostAt) {
			p.takes = append(p.takes, c.Entering(p.now))
		}
		return nil
	}
	var releases pastEvents
	if !c.IDIsReused { // Its dated id was made just now.
		past, err := p.containerHistory(ctx, c.ID)
		if err != nil {
			return err
		}
		releases = past.of(events.ContainerReleased)
	}
	if len(releases) == 0 {
		p.takes = append(p.takes, c.Life(p.now.Time)...)
	} else {
		p.revive(releases)
	}
	return nil
}

// revive takes back the guesses that a container had ended, since the scheduler lists it afterwards: the source's own, and
// any that only says when it was last seen. A release that someone stated, or another source's other guess, stands.
func (p *plan) revive(releases pastEvents) {
	stands := func(release pastEvent) bool {
		if release.onlyLastSeen() {
			return p.outdated(release.time)
		}
		return !release.guessed || release.source != p.config.Source || !release.time.Before(p.now.Time)
	}
	if !slices.ContainsFunc(releases, stands) {
		p.void(releases, "the scheduler still lists the container")
	}
}

func (p *plan) void(guesses pastEvents, reason string) {
	for _, guess := range guesses {
		p.voids = append(p.voids, p.now.Event(events.EventVoided, events.Data{Source: guess.source, ID: guess.id, Reason: reason}))
	}
}

func (p *plan) updateContainer(c *sources.Container, held usage.Container) {
	switch stage := stages[held.State]; {
	case c.Stage > stage:
		p.takes = append(p.takes, c.Entering(c.Started.Or(p.now.NotBefore(held.Since).Time)))
	case c.Stage < stage || p.outdated(held.Since):
	case c.Stage != sources.Pending && c.Node != "" && c.Node != held.Node:
		p.takes = append(p.takes, c.Entering(p.now))
	default:
		data, changed := changes(c, held)
		part := &p.frees
		if size, _ := compare(held.Resources, c.Resources); !size.CouldHold(c.Resources) {
			part = &p.takes
		}
		if changed {
			*part = append(*part, p.now.Event(events.ContainerUpdated, data))
		}
	}
}

// changes returns the fields in which the scheduler knows better.
func changes(c *sources.Container, held usage.Container) (data events.Data, changed bool) {
	differing := func(said, has string) *string {
		if said == "" || said == has {
			return nil
		}
		changed = true
		return &said
	}
	data = events.Data{
		Container: c.ID, Name: c.Name,
		App: differing(c.App, held.App), User: differing(c.User, held.User), Queue: differing(c.Queue, held.Queue),
	}
	if _, same := compare(held.Resources, c.Resources); !same {
		data.Resources, changed = &c.Resources, true
	}
	if c.Label != nil && *c.Label != held.Label {
		data.Label, changed = c.Label, true
	}
	if c.Tags != nil && !maps.Equal(c.Tags, held.Tags) {
		data.Tags, changed = c.Tags, true
	}
	return data, changed
}
