package state

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// Labels shows each label with a line for each of its resources.
var Labels = &define.Report[Params, Label]{
	Name: "labels", Summary: "Show each label's capacity, allocation and load",
	Example: `  allocledger labels
  allocledger labels --cluster prod --at '2026-03-10 03:12' --tz Europe/Berlin`,
	Takes: "cluster label at calculator", Answer: answerLabels, ShowsLastSight: true,
	Title: "Labels", Empty: "No label matches at this time." + render.SpanHint, Table: labelsTable,
	Columns: func(p *render.Page, _ Params, rows []Label) []render.Column {
		return sayUnknown(render.Fields(p, rows, "cluster label exclusive active_nodes load capacity allocated reserved available overcommitted pending",
			render.Figures("load", rows, Label.exactLoad)), rows, func(l Label) Free { return l.Available })
	},
}

// Label is a row of labels.
type Label struct {
	Cluster     string `json:"cluster"`
	Label       string `json:"label"`
	Exclusive   bool   `json:"exclusive"`
	ActiveNodes int64  `json:"active_nodes"`
	Books
	Pending report.Amounts `json:"pending"`
}

func answerLabels(v *query.View, params Params) (*report.Result[Label], error) {
	all, err := readLabels(v, params.Arithmetic)
	if err != nil {
		return nil, err
	}
	free, err := all.readFreedom(v)
	if err != nil {
		return nil, err
	}
	sum := func(labels ...query.Key) Label {
		cluster, total := labels[0].Cluster, all.balance(labels)
		row := Label{
			Cluster: cluster, ActiveNodes: total.Books[ledger.Capacity].Count(),
			Books: all.books(cluster, total), Pending: total.Books[ledger.Pending].Amounts(),
		}
		_, row.Available = free.available(labels)
		return row
	}
	answer := report.NewResult[Label](v.FrameAt(), nil)
	for _, labels := range all.matching(v) {
		for _, label := range labels {
			row := sum(label)
			row.Label, row.Exclusive = label.Label, !all.Shared[label]
			answer.Rows = append(answer.Rows, row)
		}
		answer.Clusters = append(answer.Clusters, sum(labels...))
	}
	return answer, nil
}

func labelsTable(p *render.Page, _ Params, result *report.Result[Label]) {
	type label = render.Summed[Label]
	type line struct {
		label
		resource report.Resource
		first    bool
	}
	var lines []line
	for _, l := range withClusterSums(result, func(l Label) string { return l.Cluster }) {
		for i, r := range render.ShownIn(l.Row.Capacity, l.Row.Allocated, l.Row.Reserved, l.Row.Pending) {
			lines = append(lines, line{l, r, i == 0})
		}
	}
	once := func(cell func(label) string) func(line) string {
		return func(l line) string { return render.If(l.first, cell(l.label)) }
	}
	book := func(header string, amounts func(Label) report.Amounts) render.Column {
		return render.Numbers(header, lines, func(l line) *big.Rat { return l.resource.Amount(amounts(l.Row)) })
	}
	// Where no node was ever recorded, everything would be an excess, which says nothing.
	anyCapacity := slices.ContainsFunc(result.Rows, func(l Label) bool { return len(l.Capacity) > 0 })
	p.Table(sayUnknown(render.Alike(
		render.Words("CLUSTER", lines, once(func(l label) string { return l.Row.Cluster })).When(p.Cluster == ""),
		render.Words("LABEL", lines, once(render.OrTotal(func(l Label) string { return render.LabelName(l.Label) }, "total"))),
		render.Words("TYPE", lines, once(render.OrTotal(func(l Label) string { return exclusivity(l.Exclusive) }, ""))),
		render.Figures("NODES", lines, once(func(l label) string { return render.Whole(l.Row.ActiveNodes) })),
		render.Figures("LOAD", lines, once(func(l label) string { return l.Row.ifLoadKnown(render.Percent(l.Row.Load)) })),
		render.Words("RESOURCE", lines, func(l line) string { return l.resource.Units().Amount }),
		book("CAPACITY", func(l Label) report.Amounts { return l.Capacity }),
		book("ALLOCATED", func(l Label) report.Amounts { return l.Allocated }),
		book("RESERVED", func(l Label) report.Amounts { return l.Reserved }).IfAny(),
		book("PENDING", func(l Label) report.Amounts { return l.Pending }).IfAny(),
		book("AVAILABLE", func(l Label) report.Amounts { return Known(l.Available) }),
		book("OVERCOMMITTED", func(l Label) report.Amounts { return l.Overcommitted }).IfAny().When(anyCapacity),
		render.Figures("UTILISATION", lines, func(l line) string { return render.Utilisation(l.resource, l.Row.Allocated, l.Row.Capacity, barWidth) }),
	), lines, func(l line) Free { return l.Row.Available }), func(i int) bool { return lines[i].Total && lines[i].first })
}

const barWidth = 10

func (b Books) ifLoadKnown(load string) string {
	return cmp.Or(render.If(len(b.Capacity) > 0, load), render.Unknown)
}
