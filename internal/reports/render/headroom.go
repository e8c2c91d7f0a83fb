package render

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Headroom shows each label's demand and what it has left.
var Headroom = View[report.Headroom]{
	title: "Headroom", empty: "No label matches at this time." + spanHint,
	cluster: headroomCluster, table: headroomTable, fields: headroomFields,
}

func headroomCluster(h report.Headroom) string           { return h.Cluster }
func headroomAvailable(h report.Headroom) report.Amounts { return h.Available }

var fitCounts = []struct {
	header, name string
	count        func(report.Headroom) *int64
}{
	{"FITS", "fits", func(h report.Headroom) *int64 { return h.Fits }},
	{"IF POOLED", "fits_pooled", func(h report.Headroom) *int64 { return h.FitsPooled }},
	{"BORROWED", "fits_borrowed", func(h report.Headroom) *int64 { return h.FitsBorrowed }},
}

func headroomTable(p *page, result *report.Result[report.Headroom]) {
	type line = summed[report.Headroom]
	lines := withClusterSums(result.Rows, result.Clusters, headroomCluster)
	columns := []column{
		words("CLUSTER", lines, func(l line) string { return l.row.Cluster }).when(p.cluster == ""),
		words("LABEL", lines, orTotal(func(h report.Headroom) string { return labelName(h.Label) }, "total")),
		words("TYPE", lines, unlessTotal(func(h report.Headroom) string { return exclusivity(h.Exclusive) })),
		figures("PENDING", lines, func(l line) string { return count(l.row.PendingContainers) }),
		numbers("NORMALISED", lines, func(l line) *big.Rat { return exactly(plainFloat(l.row.NormalizedPending)) }).when(p.query.Has("multiplier")),
		numbers("ACTIVE CORES", lines, func(l line) *big.Rat { return exactly(l.row.ActiveCores.String()) }),
	}
	for _, r := range shownIn(mapped(result.Rows, headroomAvailable)...) {
		columns = append(columns, numbers("FREE "+header(r.unit()), lines, func(l line) *big.Rat { return r.amount(l.row.Available) }))
	}
	for _, fit := range fitCounts {
		counted := slices.ContainsFunc(result.Rows, func(h report.Headroom) bool { return fit.count(h) != nil })
		columns = append(columns, figures(fit.header, lines, func(l line) string { return optional(fit.count(l.row), count) }).when(counted))
	}
	p.table(columns, func(i int) bool { return lines[i].total })
	if p.query.Has("request") {
		p.line("\nFITS is counted node by node, and IF POOLED as if all that is free were on one node.")
	}
	if slices.ContainsFunc(result.Rows, func(h report.Headroom) bool { return h.FitsBorrowed != nil }) {
		p.line("BORROWED is how many more unlabelled requests fit on the non-exclusive labels.")
	}
}

func exactly(number string) *big.Rat {
	value, _ := new(big.Rat).SetString(number)
	return value
}

func optional(n *int64, format func(int64) string) string {
	if n == nil {
		return ""
	}
	return format(*n)
}

func headroomFields(p *page, rows []report.Headroom) []field[report.Headroom] {
	fields := slices.Concat([]field[report.Headroom]{
		textField("cluster", headroomCluster),
		textField("label", func(h report.Headroom) string { return labelName(h.Label) }),
		boolField("exclusive", func(h report.Headroom) bool { return h.Exclusive }),
		intField("pending_containers", func(h report.Headroom) int64 { return h.PendingContainers }),
		floatField("normalized_pending", func(h report.Headroom) float64 { return h.NormalizedPending }),
		{"active_cores", func(h report.Headroom) string { return h.ActiveCores.String() }},
	}, amountFields(rows, book[report.Headroom]{"available", headroomAvailable}))
	if !p.query.Has("request") {
		return fields
	}
	for _, fit := range fitCounts {
		fields = append(fields, field[report.Headroom]{fit.name, func(h report.Headroom) string {
			return optional(fit.count(h), func(n int64) string { return strconv.FormatInt(n, 10) })
		}})
	}
	return fields
}
