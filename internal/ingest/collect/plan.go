package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// plan is the difference between a snapshot and the ledger.
type plan struct {
	*Collector
	*ledgerView
	snapshot *sources.Snapshot
	now      sources.Moment // the snapshot's time, for changes that have none of their own

	// The events, in the order of sending. Resources are freed before they are taken, so that no node seems overcommitted on the way.
	settings, joins, frees, voids, takes, departures []*events.Event

	present map[string]bool      // the nodes that the snapshot lists
	removed map[string]time.Time // the nodes that this plan removes
	gone    map[string]bool      // the containers that have ended, even if the snapshot is not complete
	awaited []sighting           // what the ledger holds from the source, and the snapshot neither lists nor ends
	settles []string             // keys of ended containers that need no second look once the plan is sent
}

func (c *Collector) newPlan(ctx context.Context, snapshot *sources.Snapshot) (*plan, error) {
	view, err := readLedger(ctx, c.config.Ledger, c.config.Cluster)
	if err != nil {
		return nil, err
	}
	p := &plan{
		Collector: c, ledgerView: view, snapshot: snapshot, now: sources.Around(snapshot.Time),
		present: map[string]bool{}, removed: map[string]time.Time{}, gone: map[string]bool{},
	}
	for _, id := range snapshot.Gone {
		p.gone[id] = true
	}
	for _, step := range []func(context.Context) error{p.planSettings, p.planNodes, p.planContainers} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plan) ordered() []*events.Event {
	for _, part := range [][]*events.Event{p.joins, p.frees, p.takes} {
		slices.SortStableFunc(part, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
	}
	return slices.Concat(p.settings, p.joins, p.frees, p.voids, p.takes, p.departures)
}

// outdated reports whether the ledger knows of something later than the snapshot, which must not contradict it.
func (p *plan) outdated(since time.Time) bool { return since.After(p.snapshot.Time) }

// ours reports whether the collector's source began something, which is what allows it to end it for being absent.
func (p *plan) ours(what string, beginnings func() (pastEvents, error)) (bool, error) {
	if p.onlyFrom(p.config.Source) {
		return true, nil
	}
	if p.foreign.has(what) {
		return false, nil
	}
	found, err := beginnings()
	if err != nil || len(found.from(p.config.Source)) > 0 {
		return err == nil, err
	}
	p.foreign.add(what)
	if len(found) > 0 {
		p.warn(fmt.Sprintf("left alone what source %q recorded and the scheduler does not list; if that is this scheduler, pass --source %[1]s",
			found[0].source))
	}
	return false, nil
}

func (p *plan) oursNode(ctx context.Context, name string) (bool, error) {
	return p.ours("node "+name, func() (pastEvents, error) { return p.nodeHistory(ctx, name, events.NodeAdded) })
}

func (p *plan) oursContainer(ctx context.Context, id string) (bool, error) {
	return p.ours("container "+id, func() (pastEvents, error) {
		past, err := p.containerHistory(ctx, id)
		return past.starts(), err
	})
}
