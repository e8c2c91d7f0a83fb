package collect

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

func (p *plan) planNodes(ctx context.Context) error {
	backdating, err := p.backdatingDue(ctx)
	if err != nil {
		return err
	}
	for _, node := range p.snapshot.Nodes {
		if !node.Removed.Known() {
			p.present[node.Name] = true
			if err := p.planNode(ctx, node, backdating); err != nil {
				return err
			}
		}
	}
	for _, node := range p.snapshot.Nodes {
		if node.Removed.Known() && !p.present[node.Name] {
			p.removeNode(node.Name, node.Removed, node.Reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.nodes)) {
		if _, removed := p.removed[name]; removed || p.present[name] || (p.snapshot.Runs != nil && !p.snapshot.Complete.Nodes) {
			continue
		}
		ours, err := p.oursNode(ctx, name)
		switch {
		case err != nil:
			return err
		case ours && p.snapshot.Complete.Nodes:
			p.planVanishedNode(p.nodes[name])
		case ours:
			p.awaited = append(p.awaited, sighting{node: name})
		}
	}
	return nil
}

// planVanishedNode stops a node's capacity when it was last seen. It is removed only now, since a removal loses the
// containers on it, whose true ends may be later than that.
func (p *plan) planVanishedNode(held state.Node) {
	seen, _ := p.lastSeen(sighting{node: held.Node})
	if held.Active && !p.outdated(held.Since) {
		idle := events.Data{Node: held.Node, Active: new(false), Reason: events.ReasonLastSeen}
		p.departures = append(p.departures, sources.Around(seen).NotBefore(held.Since).Event(events.NodeUpdated, idle))
	}
	if p.snapshot.Runs == nil || !slices.ContainsFunc(p.snapshot.Runs.List, func(run sources.Run) bool {
		return run.Ended.IsZero() && slices.ContainsFunc(run.Containers, func(c sources.Container) bool { return c.Node == held.Node })
	}) {
		p.removeNode(held.Node, p.now, "")
	}
}

func (p *plan) planNode(ctx context.Context, node sources.Node, backdating bool) (err error) {
	if backdating && !node.Added.Known() {
		if node.Added, err = p.backdate(ctx, node); err != nil {
			return err
		}
	}
	if held, present := p.nodes[node.Name]; present {
		p.updateNode(node, held)
		return nil
	}
	removals, err := p.nodeHistory(ctx, node.Name, events.NodeRemoved)
	if err != nil || p.outdated(removals.latest()) {
		return err
	}
	at := node.Added.Or(p.now.Time)
	if !at.Time.After(removals.latest()) {
		at = p.now
	}
	if !backdating || !at.Time.Equal(p.config.NodesSince) {
		p.joins = append(p.joins, node.Joining(at))
	}
	if node.Inactive {
		p.joins = append(p.joins, p.now.NotBefore(at.Time).Event(events.NodeUpdated, events.Data{Node: node.Name, Active: new(false)}))
	}
	return nil
}

func (p *plan) updateNode(node sources.Node, held state.Node) {
	if p.outdated(held.Since) {
		return
	}
	data, part := events.Data{Node: node.Name}, &p.joins
	if size, same := compare(held.Size, node.Capacity); !same {
		data.Resources = &node.Capacity
		if !node.Capacity.CouldHold(size) {
			part = &p.departures
		}
	}
	if held.Label != node.Label {
		data.Label = &node.Label
	}
	if held.Active == node.Inactive {
		data.Active = new(!node.Inactive)
	}
	if data.Resources != nil || data.Label != nil || data.Active != nil {
		*part = append(*part, p.now.Event(events.NodeUpdated, data))
	}
}

func (p *plan) removeNode(name string, at sources.Moment, reason string) {
	held, present := p.nodes[name]
	if _, planned := p.removed[name]; planned || !present || p.outdated(held.Since) {
		return
	}
	at = at.NotBefore(held.Since)
	p.removed[name] = at.Time
	p.departures = append(p.departures, at.Event(events.NodeRemoved, events.Data{Node: name, Reason: reason}))
}

// backdatingDue is true until the ledger has nodes dated back, so that those that join afterwards keep their own time
// however long the flag stays set.
func (p *plan) backdatingDue(ctx context.Context) (bool, error) {
	since := p.config.NodesSince
	if since.IsZero() || !p.snapshot.Complete.Nodes || !since.Before(p.now.Time) || p.settled.has(backdated) {
		return false, nil
	}
	p.settles = append(p.settles, backdated)
	added, err := p.history(ctx, report.Question{Type: events.NodeAdded, Source: p.config.Source, From: since, To: since.Add(time.Millisecond)})
	return len(added) == len(added.stated()), err
}

// backdated is a key among the settled that no container can have.
const backdated = "\x00backdated"

// backdate adds the node at NodesSince and returns that moment, unless the ledger knows when the node really joined.
func (p *plan) backdate(ctx context.Context, node sources.Node) (sources.Moment, error) {
	added, err := p.nodeHistory(ctx, node.Name, events.NodeAdded)
	if err != nil || (len(added) > 0 && !added[0].time.After(p.config.NodesSince)) {
		return sources.Moment{}, err
	}
	if len(added) > 0 && !added[0].guessed {
		before := p.about(report.Question{Node: node.Name, Type: events.ContainerAllocated, To: added[0].time})
		earlier, err := client.Ask(ctx, p.ledger, audit.History, audit.HistoryParams{Question: before, Limit: 1})
		if err != nil || len(earlier.Rows) == 0 {
			return sources.Moment{}, err
		}
	}
	at := sources.Around(p.config.NodesSince)
	p.joins = append(p.joins, node.Joining(at))
	return at, nil
}

// compare returns what the ledger holds, and whether that is what the scheduler says.
func compare(held report.Amounts, said resources.Resources) (resources.Resources, bool) {
	size, err := held.Resources()
	return size, err == nil && size.Equal(said)
}
