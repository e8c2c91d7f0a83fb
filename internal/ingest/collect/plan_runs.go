package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// life is all the events of one container of a run. Unlike a listed container it is not compared with the ledger's state:
// the ledger must come to hold these very events, which are those that an import gives.
type life struct {
	*sources.Container // at its last stage
	events, missing    []*events.Event
	key                string // among the settled
}

// planRuns adds the containers of the runs, and those that they replace, to the listed.
func (p *plan) planRuns(ctx context.Context, listed map[string]bool) error {
	runs, err := p.withRunsOfHeld(ctx, p.snapshot.Runs.List)
	if err != nil {
		return err
	}
	inWindow := maps.Clone(p.containers)
	if p.status.Cluster != "" {
		window := usage.ContainerParams{Question: p.about(report.Question{From: p.snapshot.Runs.From, To: p.snapshot.Runs.To})}
		err := client.Each(ctx, p.ledger, usage.Containers, window, func(row usage.Container) {
			if row.State == "allocated" {
				inWindow[row.Container] = row
			}
		})
		if err != nil {
			return err
		}
	}
	lives := p.livesOf(runs, listed)
	if err := p.findMissing(ctx, lives); err != nil {
		return err
	}
	disputed := map[string]bool{}
	for _, l := range lives {
		_, known := inWindow[l.ID]
		agreed, err := p.planLife(ctx, l, known)
		if err != nil {
			return err
		}
		if agreed {
			p.settles = append(p.settles, l.key)
		} else {
			disputed[l.App] = true
		}
	}
	return p.planReplaced(ctx, slices.DeleteFunc(runs, func(run sources.Run) bool { return disputed[run.App] }), inWindow, listed)
}

// withRunsOfHeld asks by name for what the ledger holds and the window lacks. Its end may be dated long before it was known.
func (p *plan) withRunsOfHeld(ctx context.Context, runs []sources.Run) ([]sources.Run, error) {
	runs = slices.Clone(runs)
	listed := map[string]bool{}
	for _, run := range runs {
		for _, c := range run.Containers {
			listed[c.ID] = true
		}
	}
	apps, from := map[string]bool{}, p.snapshot.Runs.From
	for id, held := range p.containers {
		if listed[id] || !p.snapshot.Complete.Allocated {
			continue
		}
		if ours, err := p.oursContainer(ctx, id); err != nil {
			return nil, err
		} else if ours {
			apps[held.App], from = true, sources.Earliest(from, held.Start)
		}
	}
	if len(apps) == 0 {
		return runs, nil
	}
	more, err := p.readRuns(ctx, from, p.snapshot.Runs.To, slices.Sorted(maps.Keys(apps)))
	if err != nil {
		return nil, err
	}
	return append(runs, slices.DeleteFunc(more.List, func(run sources.Run) bool { return listed[run.Containers[0].ID] })...), nil
}

// livesOf leaves out the lives that are settled. The rest are in the order of their ends, so that within one instant older
// containers end before new ones start.
func (p *plan) livesOf(runs []sources.Run, listed map[string]bool) []*life {
	var lives []*life
	for _, run := range runs {
		for i := range run.Containers {
			c := &run.Containers[i]
			if listed[c.ID] = true; i == 0 || run.Containers[i-1].ID != c.ID {
				lives = append(lives, new(life))
			}
			l := lives[len(lives)-1]
			l.Container = c
			for _, event := range c.Life(p.now.Time) {
				_ = p.stamp(event) // One that is not valid gets no id, and is left out when it is sent.
				l.events, l.key = append(l.events, event), l.key+event.ID
			}
		}
	}
	lives = slices.DeleteFunc(lives, func(l *life) bool {
		// A dry run must not print again what two windows list.
		return (p.holds(l.ID) != l.Ended.Known() || p.config.DryRun != nil) && p.settled.has(l.key)
	})
	slices.SortStableFunc(lives, func(a, b *life) int { return byEnd(*a.Container, *b.Container) })
	return lives
}

func (p *plan) findMissing(ctx context.Context, lives []*life) error {
	var all []*events.Event
	for _, l := range lives {
		all = append(all, l.events...)
	}
	standing, err := p.standing(ctx, all)
	for _, l := range lives {
		l.missing = slices.DeleteFunc(slices.Clone(l.events), func(event *events.Event) bool { return standing[event.ID] })
	}
	return err
}

// planLife sends what the ledger lacks of a life, and reports whether the two then agree on its end.
func (p *plan) planLife(ctx context.Context, l *life, known bool) (agreed bool, err error) {
	held, isHeld := p.containers[l.ID]
	_, sameSize := compare(held.Resources, l.Resources)
	begun := known || len(l.missing) < len(l.events)
	agreed = true
	// Most containers are new, or only end, and need no look at their past.
	if !l.Pause.From.IsZero() || (isHeld && !sameSize) || (!isHeld && (!l.Ended.Known() || (begun && len(l.missing) > 0))) {
		records, err := p.containerRecords(ctx, l.ID)
		if err != nil {
			return false, err
		}
		agreed = p.allowForPast(l, records)
	}
	for _, event := range l.missing {
		if isHeld && (event.Type == events.ContainerReleased || event.Data.Resources.IsZero()) {
			p.frees = append(p.frees, event)
		} else {
			p.takes = append(p.takes, event)
		}
	}
	return agreed, nil
}

// again follows the id of a guess for each time that it was made before and voided, as it would otherwise stay void.
const again = "+"

// allowForPast takes back the guesses that the life does not repeat, and drops the missing events that must not be sent.
func (p *plan) allowForPast(l *life, records pastEvents) (agreed bool) {
	past := records.standing()
	releases := past.of(events.ContainerReleased)
	if stated := releases.stated(); len(stated) > 0 {
		end := stated[0].time
		l.missing = slices.DeleteFunc(l.missing, func(e *events.Event) bool { return e.Type == events.ContainerReleased || !e.Time.Before(end) })
		if !end.Equal(l.Ended.Time) {
			p.warn(fmt.Sprintf("the ledger states an end for %q that is not the scheduler's; to follow the scheduler, void that release", l.ID))
			return false
		}
	}
	repeated := func(old pastEvent) bool {
		return slices.ContainsFunc(l.events, func(e *events.Event) bool { return e.ID == strings.TrimRight(old.id, again) })
	}
	if !l.Ended.Known() || l.Ended.Inferred {
		p.revive(releases.where(func(old pastEvent) bool { return !repeated(old) }))
	}
	guesses := past.of(events.ContainerUpdated).from(p.config.Source).inferred()
	p.void(guesses.where(func(old pastEvent) bool { return !repeated(old) }), "the scheduler gives another pause")
	l.missing = slices.DeleteFunc(l.missing, func(e *events.Event) bool {
		return slices.ContainsFunc(guesses, func(old pastEvent) bool { return strings.TrimRight(old.id, again) == e.ID })
	})
	for _, event := range l.missing {
		for event.Type == events.ContainerUpdated && slices.ContainsFunc(records, func(old pastEvent) bool { return old.id == event.ID }) {
			event.ID += again
		}
	}
	return true
}

// planReplaced cancels the containers that are an earlier view of a run under another id, as after Slurm has moved its start.
func (p *plan) planReplaced(ctx context.Context, runs []sources.Run, inWindow map[string]usage.Container, listed map[string]bool) error {
	byApp := map[string][]sources.Run{}
	for _, run := range runs {
		byApp[run.App] = append(byApp[run.App], run)
	}
	for _, id := range slices.Sorted(maps.Keys(inWindow)) {
		old := inWindow[id]
		if listed[id] || !slices.ContainsFunc(byApp[old.App], func(run sources.Run) bool { return spans(run, old.Start) }) {
			continue
		}
		ours, err := p.oursContainer(ctx, id)
		if err != nil {
			return err
		}
		if ours {
			listed[id] = true
			if err := p.cancel(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// spans reports whether a run was waiting or running at an instant, at which no other of its application can then have started.
func spans(run sources.Run, at time.Time) bool {
	return !run.Started.IsZero() && (at.Equal(run.Started) ||
		(!run.Submitted.IsZero() && !at.Before(run.Submitted) && (run.Ended.IsZero() || at.Before(run.Ended))))
}

// cancel makes a container count for nothing. A token that may write may not void its start.
func (p *plan) cancel(ctx context.Context, id string) error {
	const reason = "counted under another start"
	past, err := p.containerHistory(ctx, id)
	if err != nil {
		return err
	}
	starts := past.starts()
	for _, start := range starts {
		nothing := events.Data{Container: id, Resources: new(resources.Resources), Reason: reason}
		p.frees = append(p.frees, sources.Exactly(start.time).Event(events.ContainerUpdated, nothing))
	}
	if len(past.of(events.ContainerReleased).stated()) == 0 {
		p.frees = append(p.frees, (&sources.Container{ID: id, Reason: reason}).Release(sources.Exactly(starts.latest())))
	}
	p.void(past.of(events.ContainerUpdated).from(p.config.Source).inferred(), reason)
	return nil
}
