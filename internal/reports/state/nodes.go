package state

import (
	"cmp"
	"math/big"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// Nodes shows each node on one line, with what is allocated over its capacity.
var Nodes = &define.Report[Params, Node]{
	Name: "nodes", Summary: "Show each node's capacity and allocation",
	Example: `  allocledger nodes --label gpu
  allocledger nodes --node worker7 --at -24h`,
	Takes: "cluster label node exact at calculator", Answer: answerNodes, ShowsLastSight: true,
	Title: "Nodes", Empty: "No node matches at this time." + render.SpanHint, Table: nodesTable,
	Columns: func(p *render.Page, _ Params, rows []Node) []render.Column {
		return render.Fields(p, rows, "cluster node label present active since containers load capacity allocated reserved available overcommitted size",
			render.Figures("load", rows, Node.exactLoad))
	},
}

// Node is a row of nodes: one that is present, or that has containers though it is not.
type Node struct {
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Label   string `json:"label"`
	Present bool   `json:"present"`
	Active  bool   `json:"active"`
	// Size is the capacity that the node has when it is active.
	Size       report.Amounts `json:"size"`
	Since      time.Time      `json:"since,omitzero" doc:"When its label, size or activity last changed."`
	Containers int64          `json:"containers" doc:"How many are allocated on it."`
	Books
}

func nodeOf(h query.Holding) query.Key { return query.Key{Cluster: h.Cluster, Node: h.Node} }
func isActive(h query.Holding) bool    { return h.Books[ledger.Capacity].Count() > 0 }
func isPresent(h query.Holding) bool   { return isActive(h) || h.Books[ledger.Inactive].Count() > 0 }

// nodesIn returns the nodes that are present or have containers, from a state by cluster, node and label.
func nodesIn(holdings []query.Holding) (nodes []query.Holding) {
	for _, parts := range runs(holdings, nodeOf) {
		node := query.Holding{Key: nodeOf(parts[0])}
		for _, part := range parts {
			if node.Books.Add(&part.Books, 1); isPresent(part) {
				node.Label = part.Label
			}
		}
		if node.Node != "" && (isPresent(node) || node.Books[ledger.Allocated].Count()+node.Books[ledger.Reserved].Count() > 0) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func answerNodes(v *query.View, params Params) (*report.Result[Node], error) {
	configured, err := v.Settings(v.Instant())
	if err != nil {
		return nil, err
	}
	anyLabel := *v // A node's containers count on it whatever label they have.
	anyLabel.Label = nil
	holdings, err := anyLabel.State(v.Instant(), "cluster", "node", "label")
	if err != nil {
		return nil, err
	}
	nodes := nodesIn(holdings)
	absentLabels, err := v.NodeLabels(report.Map(slices.DeleteFunc(slices.Clone(nodes), isPresent), nodeOf), v.Instant())
	if err != nil {
		return nil, err
	}
	changed, err := v.NodesChanged(v.Instant())
	var rows []Node
	for _, node := range nodes {
		label := cmp.Or(node.Label, absentLabels[nodeOf(node)])
		if v.Label != nil && label != *v.Label {
			continue
		}
		var size query.Quantity
		size.Add(node.Books[ledger.Capacity], 1)
		size.Add(node.Books[ledger.Inactive], 1)
		rows = append(rows, Node{
			Cluster: node.Cluster, Node: node.Node, Label: label, Present: isPresent(node), Active: isActive(node), Size: size.Amounts(),
			Since: changed[nodeOf(node)], Containers: node.Books[ledger.Allocated].Count(),
			Books: settings{configured, params.Arithmetic}.books(node.Cluster, balanceOf(node.Books)),
		})
	}
	return report.NewResult(v.FrameAt(), rows), err
}

func (n Node) state() string {
	return cmp.Or(render.If(!n.Present, "absent"), render.If(!n.Active, "inactive"), "active")
}

func nodesTable(p *render.Page, _ Params, result *report.Result[Node]) {
	var total Node
	total.Capacity = report.Sum(result.Rows, func(n Node) report.Amounts { return n.Capacity })
	total.Allocated = report.Sum(result.Rows, func(n Node) report.Amounts { return n.Allocated })
	total.Reserved = report.Sum(result.Rows, func(n Node) report.Amounts { return n.Reserved })
	for _, n := range result.Rows {
		total.Containers += n.Containers
	}
	type line = render.Summed[Node]
	lines := render.WithTotals(result.Rows, total)
	columns := []render.Column{
		render.Words("CLUSTER", lines, func(l line) string { return l.Row.Cluster }).When(p.Cluster == ""),
		render.Words("NODE", lines, render.OrTotal(func(n Node) string { return n.Node }, "total")),
		render.Words("LABEL", lines, render.OrTotal(func(n Node) string { return render.LabelName(n.Label) }, "")),
		render.Words("STATE", lines, render.OrTotal(Node.state, "")),
		render.Figures("CONTAINERS", lines, func(l line) string { return render.Whole(l.Row.Containers) }),
	}
	for _, r := range render.ShownIn(total.Capacity, total.Allocated) {
		allocated := render.Numbers(render.Header(r.Units().Amount), lines, func(l line) *big.Rat { return r.Amount(l.Row.Allocated) })
		columns = append(columns, allocated.Over(render.Numbers("", lines, func(l line) *big.Rat {
			if !l.Row.Present && render.Utilisation(r, l.Row.Allocated, l.Row.Capacity, 0) == render.Unknown {
				return nil
			}
			return r.Amount(l.Row.Capacity)
		}).Or(render.Unknown)))
	}
	p.Table(append(columns,
		render.Figures("LOAD", lines, render.OrTotal(func(n Node) string {
			return cmp.Or(render.If(n.state() == "inactive", "-"), n.ifLoadKnown(render.Bar(n.Load, barWidth)))
		}, "")),
		render.Words("RESERVED", lines, func(l line) string { return l.Row.Reserved.Describe() }).IfAny(),
		// An excess says nothing where no capacity is known.
		render.Words("OVERCOMMITTED", lines, func(l line) string { return render.If(len(l.Row.Capacity) > 0, l.Row.Overcommitted.Describe()) }).IfAny(),
	), render.RuleAbove(len(result.Rows)))
	p.Line("\nAmounts are allocated / capacity.")
}
