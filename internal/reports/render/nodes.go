package render

import (
	"math/big"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Nodes shows each node on one line, with what is allocated over its capacity.
var Nodes = View[report.Node]{
	title: "Nodes", empty: "No node matches at this time." + spanHint,
	cluster: nodeCluster, table: nodesTable, fields: nodeFields,
}

func nodeCluster(n report.Node) string { return n.Cluster }

func nodeState(n report.Node) string {
	switch {
	case !n.Present:
		return "absent"
	case !n.Active:
		return "inactive"
	default:
		return "active"
	}
}

func nodesTable(p *page, result *report.Result[report.Node]) {
	var total report.Node
	total.Capacity = sum(result.Rows, func(n report.Node) report.Amounts { return n.Capacity })
	total.Allocated = sum(result.Rows, func(n report.Node) report.Amounts { return n.Allocated })
	total.Reserved = sum(result.Rows, func(n report.Node) report.Amounts { return n.Reserved })
	for _, n := range result.Rows {
		total.Containers += n.Containers
	}
	type line = summed[report.Node]
	lines := withTotal(result.Rows, total)
	columns := []column{
		words("CLUSTER", lines, unlessTotal(nodeCluster)).when(p.cluster == ""),
		words("NODE", lines, orTotal(func(n report.Node) string { return n.Node }, "total")),
		words("LABEL", lines, unlessTotal(func(n report.Node) string { return labelName(n.Label) })),
		words("STATE", lines, unlessTotal(nodeState)),
		figures("CONTAINERS", lines, func(l line) string { return count(l.row.Containers) }),
	}
	for _, r := range shownIn(total.Capacity, total.Allocated) {
		allocated := numbers(header(r.unit()), lines, func(l line) *big.Rat { return r.amount(l.row.Allocated) })
		columns = append(columns, allocated.over(numbers("", lines, func(l line) *big.Rat {
			if l.row.Present {
				return r.amount(l.row.Capacity)
			}
			return r.capacity(l.row.Allocated, l.row.Capacity)
		}).or(unknown)))
	}
	p.table(append(columns,
		figures("LOAD", lines, unlessTotal(func(n report.Node) string {
			if n.Present && !n.Active {
				return "-"
			}
			return load(n.Books, wideBar)
		})),
		words("RESERVED", lines, func(l line) string { return describe(l.row.Reserved) }).ifAny(),
		words("OVERCOMMITTED", lines, func(l line) string { return describe(excess(l.row.Books)) }).ifAny(),
	), ruleAbove(len(result.Rows)))
	p.line("\nAmounts are allocated / capacity.")
}

func nodeFields(p *page, rows []report.Node) []field[report.Node] {
	books := func(n report.Node) report.Books { return n.Books }
	size := book[report.Node]{"size", func(n report.Node) report.Amounts { return n.Size }}
	return slices.Concat([]field[report.Node]{
		textField("cluster", nodeCluster),
		textField("node", func(n report.Node) string { return n.Node }),
		textField("label", func(n report.Node) string { return labelName(n.Label) }),
		boolField("present", func(n report.Node) bool { return n.Present }),
		boolField("active", func(n report.Node) bool { return n.Active }),
		timeField(p, "since", func(n report.Node) time.Time { return n.Since }),
		intField("containers", func(n report.Node) int64 { return n.Containers }),
		loadField(books),
	}, amountFields(rows, append(holdingBooks(books), size)...))
}
