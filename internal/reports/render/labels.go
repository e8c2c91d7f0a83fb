package render

import (
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Labels shows each label with a line for each of its resources.
var Labels = View[report.Label]{
	title: "Labels", empty: "No label matches at this time." + spanHint,
	cluster: labelCluster, table: labelsTable, fields: labelFields,
}

func labelCluster(l report.Label) string { return l.Cluster }

type labelLine struct {
	summed[report.Label]
	resource resource
	first    bool
}

func labelsTable(p *page, result *report.Result[report.Label]) {
	var lines []labelLine
	for _, label := range withClusterSums(result.Rows, result.Clusters, labelCluster) {
		for i, r := range shownIn(label.row.Capacity, label.row.Allocated, label.row.Reserved, label.row.Pending) {
			lines = append(lines, labelLine{label, r, i == 0})
		}
	}
	once := func(cell func(summed[report.Label]) string) func(labelLine) string {
		return func(line labelLine) string {
			if !line.first {
				return ""
			}
			return cell(line.summed)
		}
	}
	book := func(header string, amounts func(report.Label) report.Amounts) column {
		return numbers(header, lines, func(line labelLine) *big.Rat { return line.resource.amount(amounts(line.row)) })
	}
	// Where no node was ever recorded, everything would be an excess, which says nothing.
	anyCapacity := slices.ContainsFunc(result.Rows, func(l report.Label) bool { return len(l.Capacity) > 0 })
	p.table(alike([]column{
		words("CLUSTER", lines, once(func(l summed[report.Label]) string { return l.row.Cluster })).when(p.cluster == ""),
		words("LABEL", lines, once(orTotal(func(l report.Label) string { return labelName(l.Label) }, "total"))),
		words("TYPE", lines, once(unlessTotal(func(l report.Label) string { return exclusivity(l.Exclusive) }))),
		figures("NODES", lines, once(func(l summed[report.Label]) string { return count(l.row.ActiveNodes) })),
		figures("LOAD", lines, once(func(l summed[report.Label]) string { return load(l.row.Books, percent) })),
		words("RESOURCE", lines, func(line labelLine) string { return line.resource.unit() }),
		book("CAPACITY", func(l report.Label) report.Amounts { return l.Capacity }),
		book("ALLOCATED", func(l report.Label) report.Amounts { return l.Allocated }),
		book("RESERVED", func(l report.Label) report.Amounts { return l.Reserved }).ifAny(),
		book("PENDING", func(l report.Label) report.Amounts { return l.Pending }).ifAny(),
		book("AVAILABLE", func(l report.Label) report.Amounts { return l.Available }),
		book("OVERCOMMITTED", func(l report.Label) report.Amounts { return l.Overcommitted }).ifAny().when(anyCapacity),
		figures("UTILISATION", lines, func(l labelLine) string { return l.resource.utilisation(l.row.Allocated, l.row.Capacity, 10) }),
	}), func(i int) bool { return lines[i].total && lines[i].first })
}

func load(books report.Books, format func(float64) string) string {
	if len(books.Capacity) == 0 {
		return unknown
	}
	return format(books.Load)
}

// excess is what is allocated beyond capacity, which says nothing where no capacity is known.
func excess(books report.Books) report.Amounts {
	if len(books.Capacity) == 0 {
		return nil
	}
	return books.Overcommitted
}

func labelFields(_ *page, rows []report.Label) []field[report.Label] {
	books := func(l report.Label) report.Books { return l.Books }
	pending := book[report.Label]{"pending", func(l report.Label) report.Amounts { return l.Pending }}
	return slices.Concat([]field[report.Label]{
		textField("cluster", labelCluster),
		textField("label", func(l report.Label) string { return labelName(l.Label) }),
		boolField("exclusive", func(l report.Label) bool { return l.Exclusive }),
		intField("active_nodes", func(l report.Label) int64 { return l.ActiveNodes }),
		loadField(books),
	}, amountFields(rows, append(holdingBooks(books), pending)...))
}
