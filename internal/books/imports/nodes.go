package imports

import (
	"cmp"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// listsNodes reports whether one of some imports has a complete list of nodes, and so bears on those that it lacks.
func listsNodes(imports ...*Import) bool {
	return slices.ContainsFunc(imports, func(i *Import) bool {
		return slices.ContainsFunc(i.readings(), func(r events.ImportReading) bool { return !r.ListedAt.IsZero() })
	})
}

// mergeNode goes through the inputs that tell of a node, or should have and do not, oldest first.
func (m *merger) mergeNode(tellings []*telling) {
	like, tells := tellings[0].events[0], map[*Import]bool{}
	for _, t := range tellings {
		tells[t.by] = true
	}
	for _, i := range m.standing {
		r := i.reading(like.Source)
		if r != nil && !r.ListedAt.IsZero() && len(m.followed) == 0 && !tells[i] {
			tellings = append(tellings, &telling{by: i, reading: r})
		}
	}
	taken := func(t *telling) time.Time {
		if t.reading == nil {
			return t.age()
		}
		return t.reading.TakenAt
	}
	slices.SortStableFunc(tellings, func(a, b *telling) int {
		return cmp.Or(taken(a).Compare(taken(b)), cmp.Compare(a.by.Order, b.by.Order))
	})
	life := nodeLife{like: like, followed: len(m.followed) > 0}
	for _, t := range tellings {
		switch {
		case len(t.events) == 0:
			life.miss(t)
		case t.reading == nil || t.reading.Manner == events.LogLines:
			life.read(t)
		case t.reading.Manner == events.Snapshots:
			life.see(t)
		default:
			life.retell(t)
		}
		slices.SortStableFunc(life.events, byTime)
	}
	m.wanted = append(m.wanted, life.events...)
}

type nodeLife struct {
	like     *events.Event
	followed bool
	events   []*events.Event
}

// when returns the first time of an input that is after all that is known of the node. A list that is dated back
// with --origin shows the nodes as they were when it was imported.
func (n *nodeLife) when(t *telling) (time.Time, bool) {
	times := []time.Time{t.reading.ListedAt, t.reading.TakenAt}
	if t.reading.Manner == events.WholeLives && !t.reading.ListedAt.Before(n.events[0].Time) {
		times = append(times, t.by.StartedAt)
	}
	at := slices.IndexFunc(times, n.events[len(n.events)-1].Time.Before)
	return times[max(at, 0)], at >= 0 && !n.followed
}

// miss ends a node that a complete list of its label lacks.
func (n *nodeLife) miss(t *telling) {
	was := lastState(n.events)
	complete := t.reading.ListsAll || slices.Contains(t.reading.Lists, *cmp.Or(was.label, new("")))
	if was.size == nil || was.removed || !complete {
		return
	}
	if at, ok := n.when(t); ok {
		n.events = append(n.events, infer(n.like, t.by, events.NodeRemoved, at, events.Data{Node: n.like.Data.Node}))
	}
}

// read takes a log's lines. One that was cut between the lines about a removal tells it without its reason,
// and for a lost node a moment later.
func (n *nodeLife) read(t *telling) {
	for _, e := range t.events {
		at := -1
		if e.Type == events.NodeRemoved {
			at = slices.IndexFunc(n.events, func(old *events.Event) bool {
				lost := old.Data.Reason+e.Data.Reason == events.ReasonLost
				return old.Type == e.Type && (old.Time.Equal(e.Time) || (lost && old.Time.Sub(e.Time).Abs() <= 5*time.Second))
			})
		}
		if at < 0 {
			n.events = append(n.events, e)
		} else if n.events[at].Data.Reason == "" {
			n.events[at] = e
		}
	}
}

// see takes a snapshot, which gives the node's first day with today's size and label.
func (n *nodeLife) see(t *telling) {
	for _, e := range t.events {
		if !n.followed && (len(n.events) == 0 || e.Time.After(n.events[len(n.events)-1].Time)) {
			n.events = append(n.events, e)
		}
	}
	if len(n.events) > 0 {
		n.catchUp(t)
	}
}

// retell takes a table's word on a stay of the node in place of an older one's.
func (n *nodeLife) retell(t *telling) {
	for _, e := range t.events {
		from := slices.IndexFunc(n.events, func(old *events.Event) bool {
			return e.Type == events.NodeAdded && old.Type == events.NodeAdded && old.Time.Equal(e.Time)
		})
		if from < 0 {
			continue
		}
		rest := n.events[from+1:]
		stay := slices.IndexFunc(rest, func(old *events.Event) bool {
			return old.Type == events.NodeAdded || (old.Inferred && old.Type == events.NodeRemoved)
		})
		if stay < 0 {
			stay = len(rest)
		}
		n.events = slices.Delete(n.events, from, from+1+stay)
	}
	n.events = append(n.events, t.events...)
	slices.SortStableFunc(n.events, byTime)
	if !t.reading.ListedAt.IsZero() && lastState(n.events).removed {
		n.catchUp(t)
	}
}

// catchUp dates what differs from the node's past at the input that shows it.
func (n *nodeLife) catchUp(t *telling) {
	was, is := lastState(n.events), lastState(t.events)
	if is.size == nil || is.removed {
		return
	}
	kind := events.NodeUpdated
	if was.removed || was.size == nil {
		kind = events.NodeAdded
	} else if was.size.Equal(*is.size) && *cmp.Or(was.label, new("")) == *cmp.Or(is.label, new("")) {
		return
	}
	if at, ok := n.when(t); ok {
		n.events = append(n.events, infer(n.like, t.by, kind, at, events.Data{Node: n.like.Data.Node, Resources: is.size, Label: is.label}))
	}
}
