package planning

import (
	"cmp"
	"slices"

	"github.com/allocledger/allocledger/projections/query"
)

// outage is a stretch in which a host that had been present had no active node.
type outage struct {
	cluster, host string
	parts         []lapse // in order, without a gap
	last          string  // the host's node that went, with its port
	wasActive     bool    // it began when a node went out of use, and not with one that joined inactive
}

// lapse is a part of an outage in which the host's label and size stay the same.
type lapse struct {
	label    string
	size     query.Quantity
	removed  bool // rather than inactive
	from, to int64
}

// gone reports whether the host was removed and has not come back.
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

// outagesOf takes one host's spans. While none is active, the host is like the one of its nodes that changed last.
func outagesOf(host string, spans []query.NodeSpan) (outages []*outage) {
	type edge struct {
		at    int64
		count int // 1 where the span begins, and -1 where it ends
		query.NodeSpan
	}
	var edges []edge
	for _, span := range spans {
		edges = append(edges, edge{span.Since, 1, span}, edge{span.Until, -1, span})
	}
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.at, b.at), a.count-b.count, cmp.Compare(a.Node, b.Node))
	})
	var open *outage
	active, wasActive := 0, false
	for i, e := range edges {
		if e.Active {
			active += e.count
		}
		next := int64(query.Forever)
		if i+1 < len(edges) {
			next = edges[i+1].at
		}
		switch {
		case next == e.at:
		case active > 0:
			open, wasActive = nil, true
		default:
			if open == nil {
				open = &outage{cluster: e.Cluster, host: host, last: e.Node, wasActive: wasActive}
				outages = append(outages, open)
			}
			open.parts = append(open.parts, lapse{e.Label, e.Size, e.count < 0, e.at, next})
		}
	}
	return outages
}
