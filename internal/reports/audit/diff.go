package audit

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// Diffs shows the state at the window's end, less that at its start. The CSV has no sums, so that its columns add up.
var Diffs = &define.Report[report.Question, Diff]{
	Name: "diff", Summary: "Show what changed between two instants, and which nodes and containers did it",
	Example: `  allocledger diff --from '2026-03-10 03:00' --to '2026-03-10 03:15'`,
	Takes:   report.Filters + report.Window, Answer: answerDiff,
	Title: "Changes", Table: diffTable,
	Empty: "Nothing that matches differs between these two instants. `allocledger history` also shows what came and went.",
	Columns: func(p *render.Page, _ report.Question, rows []Diff) []render.Column {
		lines := slices.DeleteFunc(diffLines(rows), func(l diffLine) bool { return l.net })
		return render.Fields(p, lines, "cluster label book node container count change=resources")
	},
}

// Diff is a row of diff: how a label's books changed between two instants, and through whom.
type Diff struct {
	Cluster     string         `json:"cluster"`
	Label       string         `json:"label"`
	ActiveNodes int64          `json:"active_nodes"`
	Capacity    report.Amounts `json:"capacity"`
	Allocated   report.Amounts `json:"allocated"`
	Reserved    report.Amounts `json:"reserved"`
	Pending     report.Amounts `json:"pending"`
	Changes     []Change       `json:"changes" nullable:"false"`
}

// Change is one node's or container's signed part in a Diff.
type Change struct {
	Book      string         `json:"book"`
	Node      string         `json:"node"`
	Container string         `json:"container"`
	Count     int64          `json:"count" doc:"1 if it entered the book, -1 if it left, 0 if it was resized."`
	Resources report.Amounts `json:"resources"`
}

func answerDiff(v *query.View, _ report.Question) (*report.Result[Diff], error) {
	if v.From.IsZero() {
		return nil, report.Wrong("from", "is required")
	}
	from, to := v.Bounds(0)
	changes := map[query.Key]query.Books{}
	for sign, at := range map[int64]int64{-1: from, 1: to} {
		holdings, err := v.State(at, "cluster", "label", "container", "node")
		if err != nil {
			return nil, err
		}
		for _, h := range holdings {
			sum := changes[h.Key]
			sum.Add(&h.Books, sign)
			changes[h.Key] = sum
		}
	}
	var rows []Diff
	var total query.Books
	for _, holder := range slices.SortedFunc(maps.Keys(changes), query.Key.Compare) {
		for _, book := range []ledger.Book{ledger.Capacity, ledger.Allocated, ledger.Reserved, ledger.Pending} {
			change := changes[holder][book]
			if len(change) == 0 {
				continue
			}
			if last := len(rows) - 1; last < 0 || rows[last].Cluster != holder.Cluster || rows[last].Label != holder.Label {
				rows, total = append(rows, Diff{Cluster: holder.Cluster, Label: holder.Label}), query.Books{}
			}
			total[book].Add(change, 1)
			row := &rows[len(rows)-1]
			row.Changes = append(row.Changes, Change{query.BookNames[book], holder.Node, holder.Container, change.Count(), change.Amounts()})
			row.ActiveNodes, row.Capacity, row.Allocated = total[ledger.Capacity].Count(), total[ledger.Capacity].Amounts(), total[ledger.Allocated].Amounts()
			row.Reserved, row.Pending = total[ledger.Reserved].Amounts(), total[ledger.Pending].Amounts()
		}
	}
	return report.NewResult(v.FrameOver(from, to), rows), nil
}

// diffLine is one node's or container's change, or a book's net change on one label.
type diffLine struct {
	Cluster string `json:"cluster"`
	Label   string `json:"label"`
	Change
	net bool
}

func diffLines(rows []Diff) (lines []diffLine) {
	for _, d := range rows {
		for _, net := range []Change{
			{Book: "capacity", Resources: d.Capacity}, {Book: "allocated", Resources: d.Allocated},
			{Book: "reserved", Resources: d.Reserved}, {Book: "pending", Resources: d.Pending},
		} {
			var parts []diffLine
			for _, change := range d.Changes {
				if change.Book == net.Book {
					parts, net.Count = append(parts, diffLine{d.Cluster, d.Label, change, false}), net.Count+change.Count
				}
			}
			if len(parts) > 0 {
				lines = append(append(lines, diffLine{d.Cluster, d.Label, net, true}), parts...)
			}
		}
	}
	return lines
}

func (l diffLine) what() string {
	mark := map[int]string{1: "  + ", -1: "  - ", 0: "  ~ "}[cmp.Compare(l.Count, 0)]
	return cmp.Or(render.If(l.net, "net"), mark+place(l.Container, l.Node))
}

func diffTable(p *render.Page, _ report.Question, result *report.Result[Diff]) {
	lines := diffLines(result.Rows)
	columns := []render.Column{
		render.Words("CLUSTER", lines, func(l diffLine) string { return render.If(l.net, l.Cluster) }).When(p.Cluster == ""),
		render.Words("LABEL", lines, func(l diffLine) string { return render.If(l.net, render.LabelName(l.Label)) }),
		render.Words("BOOK", lines, func(l diffLine) string { return render.If(l.net, l.Book) }),
		render.Words("CHANGE", lines, diffLine.what),
		render.Figures("COUNT", lines, func(l diffLine) string { return render.If(l.net, decimal.Format(big.NewRat(l.Count, 1), 0, true)) }),
	}
	for _, r := range render.ShownIn(report.Map(lines, func(l diffLine) report.Amounts { return l.Resources })...) {
		columns = append(columns, render.Numbers(render.Header(r.Units().Amount), lines, func(l diffLine) *big.Rat { return r.Amount(l.Resources) }).Signed())
	}
	p.Table(columns, nil)
	p.Line("\n+ entered the book, - left it, ~ changed size.")
}
