package render

import (
	"io"
	"math/big"
	"net/url"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// diffLine is one node's or container's change, or a book's net change on one label.
type diffLine struct {
	cluster, label string
	report.Change
	net bool
}

var diffView = View[diffLine]{
	title: "Changes", empty: "Nothing that matches differs between these two instants. `allocledger history` also shows what came and went.",
	cluster: func(l diffLine) string { return l.cluster }, table: diffTable, fields: diffFields,
}

// Diff writes what changed on each label. The CSV has no sums, so that its columns add up.
func Diff(w io.Writer, format Format, result *report.Result[report.Diff], query url.Values) error {
	var lines []diffLine
	for _, d := range result.Rows {
		for _, net := range []report.Change{
			{Book: "capacity", Resources: d.Capacity}, {Book: "allocated", Resources: d.Allocated},
			{Book: "reserved", Resources: d.Reserved}, {Book: "pending", Resources: d.Pending},
		} {
			var parts []diffLine
			for _, change := range d.Changes {
				if change.Book == net.Book {
					parts = append(parts, diffLine{d.Cluster, d.Label, change, false})
					net.Count += change.Count
				}
			}
			if len(parts) > 0 && format == Table {
				lines = append(lines, diffLine{d.Cluster, d.Label, net, true})
			}
			lines = append(lines, parts...)
		}
	}
	return diffView.Write(w, format, &report.Result[diffLine]{Frame: result.Frame, Rows: lines}, query)
}

func diffAmounts(l diffLine) report.Amounts { return l.Resources }

func (l diffLine) what() string {
	if l.net {
		return "net"
	}
	holder := place(l.Container, l.Node)
	switch {
	case l.Count > 0:
		return "  + " + holder
	case l.Count < 0:
		return "  - " + holder
	default:
		return "  ~ " + holder
	}
}

// place names a node, or a container and the node that it is on.
func place(container, node string) string {
	if container == "" || node == "" {
		return container + node
	}
	return container + " on " + node
}

func diffTable(p *page, result *report.Result[diffLine]) {
	lines := result.Rows
	onNet := func(cell func(diffLine) string) func(diffLine) string {
		return func(l diffLine) string {
			if !l.net {
				return ""
			}
			return cell(l)
		}
	}
	columns := []column{
		words("CLUSTER", lines, onNet(func(l diffLine) string { return l.cluster })).when(p.cluster == ""),
		words("LABEL", lines, onNet(func(l diffLine) string { return labelName(l.label) })),
		words("BOOK", lines, onNet(func(l diffLine) string { return l.Book })),
		words("CHANGE", lines, diffLine.what),
		figures("COUNT", lines, onNet(func(l diffLine) string { return formatNumber(big.NewRat(l.Count, 1), 0, true) })),
	}
	for _, r := range shownIn(mapped(lines, diffAmounts)...) {
		columns = append(columns, changes(header(r.unit()), lines, func(l diffLine) *big.Rat { return r.amount(l.Resources) }))
	}
	p.table(columns, nil)
	p.line("\n+ entered the book, - left it, ~ changed size.")
}

func diffFields(_ *page, lines []diffLine) []field[diffLine] {
	return slices.Concat([]field[diffLine]{
		textField("cluster", func(l diffLine) string { return l.cluster }),
		textField("label", func(l diffLine) string { return labelName(l.label) }),
		textField("book", func(l diffLine) string { return l.Book }),
		textField("node", func(l diffLine) string { return l.Node }),
		textField("container", func(l diffLine) string { return l.Container }),
		intField("count", func(l diffLine) int64 { return l.Count }),
	}, amountFields(lines, book[diffLine]{"change", diffAmounts}))
}
