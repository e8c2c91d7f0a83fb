package model

import (
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
)

// labels returns those that have been named, or have held something, by the query's instant.
func (b *books) labels(q Query) []string {
	known := map[string]bool{}
	for _, s := range b.until(q.At) {
		for label := range s.exclusive {
			known[label] = true
		}
		for _, h := range s.holdings {
			known[h.label] = true
		}
	}
	var labels []string
	for _, label := range sortedKeys(known) {
		if q.hasLabel(label) {
			labels = append(labels, label)
		}
	}
	return labels
}

func booksRow(sums map[string]total, calculator string) state.Books {
	size, used := sums[capacity].size, sums[allocated].size
	return state.Books{
		Capacity: size.units(), Allocated: used.units(), Reserved: sums[reserved].size.units(),
		Available: new(size.beyond(used).units()), Overcommitted: used.beyond(size).units(), Load: divide(calculator, size, used, size),
	}
}

// free is what a label's nodes have left, which is unknown while something on no known node may be on one of them.
func (s *moment) free(label string) (left amounts, shown state.Free) {
	for _, h := range s.holdings {
		if h.book == allocated && len(h.size) > 0 && !s.nodes[h.node].present &&
			(h.label == label || h.label == "" || len(s.onLabel(h.label)[capacity].size) == 0) {
			return nil, nil
		}
	}
	for name, n := range s.nodes {
		if n.active && n.label == label {
			left = left.plus(n.size.beyond(s.onNode(name)[allocated].size))
		}
	}
	return left, new(left.units())
}

// Labels is the labels report.
func (l *Ledger) Labels(q Query) []state.Label {
	var rows []state.Label
	for _, cluster := range l.clusters(q) {
		s := l.booksOf(cluster).at(q.At)
		for _, label := range l.booksOf(cluster).labels(q) {
			sums := s.onLabel(label)
			row := state.Label{
				Cluster: cluster, Label: label, Exclusive: s.isExclusive(label), ActiveNodes: sums[capacity].count,
				Books: booksRow(sums, q.calculatorOf(s)), Pending: sums[pending].size.units(),
			}
			_, row.Available = s.free(label)
			rows = append(rows, row)
		}
	}
	return rows
}

// Nodes is the nodes report.
func (l *Ledger) Nodes(q Query) []state.Node {
	var rows []state.Node
	for _, cluster := range l.clusters(q) {
		s := l.booksOf(cluster).at(q.At)
		listed := map[string]bool{}
		for name, n := range s.nodes {
			listed[name] = n.present
		}
		for _, h := range s.holdings {
			listed[h.node] = h.node != ""
		}
		for _, name := range sortedKeys(listed) {
			n, sums := s.nodes[name], s.onNode(name)
			if !listed[name] || !q.hasNode(name) || !q.hasLabel(n.label) {
				continue
			}
			row := state.Node{
				Cluster: cluster, Node: name, Label: n.label, Present: n.present, Active: n.active, Size: n.size.units(),
				Containers: sums[allocated].count, Books: booksRow(sums, q.calculatorOf(s)),
			}
			if n.present {
				row.Since = n.changed
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// Containers is the containers report at an instant, without names.
func (l *Ledger) Containers(q Query) []usage.Container {
	var rows []usage.Container
	for _, cluster := range l.clusters(q) {
		s := l.booksOf(cluster).at(q.At)
		for _, id := range sortedKeys(s.containers) {
			for _, h := range s.holdings {
				isOld := q.OlderThan == 0 || q.At.Sub(s.containers[id].entered) > q.OlderThan
				if h.container == id && h.book != preempted && q.matches(h) && passes(q.State, h.book) && isOld {
					rows = append(rows, s.containerRow(cluster, id))
				}
			}
		}
	}
	return rows
}

func (s *moment) containerRow(cluster, id string) usage.Container {
	c := s.containers[id]
	return usage.Container{
		Cluster: cluster, Container: id, State: c.stage, Start: c.entered, Since: c.changed, Node: c.node, Label: s.labelOf(c),
		Owner: c.owner, OwnLabel: c.label != nil, Resources: c.size.units(),
	}
}

// Diff is the diff report. It has the labels on which a node or container differs.
func (l *Ledger) Diff(q Query) []audit.Diff {
	var rows []audit.Diff
	for _, cluster := range l.clusters(q) {
		b := l.booksOf(cluster)
		for _, label := range b.labels(Query{At: q.To}) {
			row := diffOf(b.at(q.From), b.at(q.To), func(h holding) bool { return h.label == label && h.book != preempted && q.matches(h) })
			if row.Cluster, row.Label = cluster, label; len(row.Changes) > 0 {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func diffOf(from, to *moment, matches func(holding) bool) audit.Diff {
	sums, changes := map[string]total{}, postings{}
	for sign, s := range map[int64]*moment{-1: from, 1: to} {
		for _, h := range s.holdings {
			if matches(h) {
				sums[h.book] = sums[h.book].plus(sign, h.size.times(sign))
				changes.add(account{book: h.book, node: h.node, container: h.container}, report.Owner{}, sign, h.size.times(sign))
			}
		}
	}
	row := audit.Diff{
		ActiveNodes: sums[capacity].count, Capacity: sums[capacity].size.units(), Allocated: sums[allocated].size.units(),
		Reserved: sums[reserved].size.units(), Pending: sums[pending].size.units(),
	}
	for _, p := range changes.rows() {
		row.Changes = append(row.Changes, audit.Change{Book: p.Book, Node: p.Node, Container: p.Container, Count: p.Count, Resources: p.Resources})
	}
	return row
}
