package planning

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/projections/query"
)

// outage is a stretch in which a node was inactive, or removed and not yet back on any port of its host.
type outage struct {
	cluster, host string
	parts         []lapse // in order, without a gap
	node          string  // with its port
	wasActive     bool    // it began when a node went out of use, and not with one that joined inactive
}

// lapse is a part of an outage in which the node's label and size stay the same.
type lapse struct {
	label    string
	size     query.Quantity
	removed  bool // rather than inactive
	from, to int64
}

// gone reports whether the node was removed and has not come back.
func (l lapse) gone() bool { return l.removed && l.to == query.Forever }

func (o *outage) from() int64 { return o.parts[0].from }
func (o *outage) to() int64   { return o.parts[len(o.parts)-1].to }

// eachOutage visits every outage of the question's clusters, as far as it is known now.
func eachOutage(v *query.View, visit func(*outage) error) error {
	var host string
	var spans []query.NodeSpan
	finish := func() error {
		for _, o := range outagesOf(host, spans) {
			if err := visit(o); err != nil {
				return err
			}
		}
		return nil
	}
	err := v.NodeSpans(func(next string, span query.NodeSpan) (err error) {
		if len(spans) > 0 && (next != host || span.Cluster != spans[0].Cluster) {
			err, spans = finish(), nil
		}
		host, spans = next, append(spans, span)
		return err
	})
	if err != nil {
		return err
	}
	return finish()
}

// expiry is longer than a scheduler waits for a silent node. One that restarts on another port is declared lost only after it is back.
const expiry = 15 * time.Minute

// port is what is known of one of a host's nodes.
type port struct {
	active bool
	label  string
	joined int64   // when it was first active, or 0
	spare  bool    // it has taken no other port's place
	down   *outage // nil while it is active, or another has taken its place
}

// hostLife follows a host's ports from instant to instant.
type hostLife struct {
	name    string
	ports   map[string]*port
	spares  []*port   // in the order in which they joined
	open    []*outage // likewise, with some that have ended
	outages []*outage
}

// edge is where a span begins or ends.
type edge struct {
	at     int64
	begins bool
	query.NodeSpan
}

// outagesOf takes the spans of one host's nodes.
func outagesOf(host string, spans []query.NodeSpan) []*outage {
	type place struct {
		at   int64
		node string
	}
	edges := map[place]edge{}
	for _, span := range spans { // They are in order, so a beginning replaces the end before it.
		edges[place{span.Since, span.Node}] = edge{span.Since, true, span}
		if span.Until != query.Forever {
			edges[place{span.Until, span.Node}] = edge{span.Until, false, span}
		}
	}
	h := &hostLife{name: host, ports: map[string]*port{}}
	// In one instant, nodes go, then known ones come back, and then new ones come.
	first := map[string]int64{}
	for _, span := range slices.Backward(spans) {
		if span.Active {
			first[span.Node] = span.Since
		}
	}
	turn := func(e edge) int {
		if !e.begins || !e.Active {
			return 0
		} else if e.at > first[e.Node] {
			return 1
		}
		return 2
	}
	for _, e := range slices.SortedFunc(maps.Values(edges), func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.at, b.at), turn(a)-turn(b), cmp.Compare(a.Node, b.Node))
	}) {
		isNew := h.ports[e.Node] == nil
		if isNew {
			h.ports[e.Node] = new(port)
		}
		if turn(e) == 0 {
			h.goDown(h.ports[e.Node], e, isNew)
		} else {
			h.comeUp(h.ports[e.Node], e, isNew)
		}
	}
	return slices.DeleteFunc(h.outages, func(o *outage) bool { return o.from() == o.to() })
}

func (h *hostLife) goDown(p *port, e edge, isNew bool) {
	wasActive := p.active
	p.active, p.spare = false, false
	if wasActive && h.takeSpare(p, e.at) {
		return
	}
	if wasActive || isNew {
		p.down = &outage{cluster: e.Cluster, host: h.name, node: e.Node, wasActive: wasActive}
		h.open, h.outages = append(h.open, p.down), append(h.outages, p.down)
	}
	if p.down != nil {
		p.down.end(e.at)
		p.down.parts = append(p.down.parts, lapse{e.Label, e.Size, !e.begins, e.at, query.Forever})
	}
}

// takeSpare finds the port on which a node had already come back when it was given up. One that joined with it is a neighbour.
func (h *hostLife) takeSpare(old *port, at int64) bool {
	h.spares = slices.DeleteFunc(h.spares, func(p *port) bool { return !p.spare || at-p.joined > expiry.Milliseconds() })
	for _, p := range h.spares {
		if p.label == old.label && p.joined-old.joined > together.Milliseconds() {
			p.spare = false
			return true
		}
	}
	return false
}

func (h *hostLife) comeUp(p *port, e edge, isNew bool) {
	p.active, p.label, p.joined = true, e.Label, cmp.Or(p.joined, e.at)
	ended := p.down
	h.open = slices.DeleteFunc(h.open, func(o *outage) bool { return o.to() != query.Forever })
	if isNew && len(h.open) == 0 {
		p.spare, h.spares = true, append(h.spares, p)
	} else if isNew {
		ended = h.open[max(0, slices.IndexFunc(h.open, func(o *outage) bool { return o.parts[len(o.parts)-1].label == e.Label }))]
	}
	if ended != nil {
		ended.end(e.at)
		h.ports[ended.node].down = nil
	}
}

func (o *outage) end(at int64) {
	if len(o.parts) > 0 {
		o.parts[len(o.parts)-1].to = at
	}
}
