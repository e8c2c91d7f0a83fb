package render

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

// Column is one column of a table or a CSV file, with a cell for each row.
type Column struct {
	Header string
	Cells  []string
	Hidden bool

	figures bool       // it is set to the right, and holds no user's text
	values  []*big.Rat // behind the cells, in a column of numbers
	signed  bool
}

// Words returns a column of text, which is made safe as it is written.
func Words[Row any](header string, rows []Row, cell func(Row) string) Column {
	return Column{Header: header, Cells: report.Map(rows, cell)}
}

// Figures returns a column that is set to the right.
func Figures[Row any](header string, rows []Row, cell func(Row) string) Column {
	return Column{Header: header, Cells: report.Map(rows, cell), figures: true}
}

// Numbers gives all cells the same decimal places, so that they line up. A nil value is left blank.
func Numbers[Row any](header string, rows []Row, cell func(Row) *big.Rat) Column {
	return Alike(Column{Header: header, Cells: make([]string, len(rows)), figures: true, values: report.Map(rows, cell)})[0]
}

// Signed puts a sign on every cell of a column of numbers.
func (c Column) Signed() Column {
	c.signed = true
	return Alike(c)[0]
}

// Alike gives the same decimal places to columns whose numbers are compared with each other.
func Alike(columns ...Column) []Column {
	places := decimal.PlacesFor(slices.Concat(report.Map(columns, func(c Column) []*big.Rat { return c.values })...)...)
	for _, c := range columns {
		for i, value := range c.values {
			c.Cells[i] = decimal.Format(value, places, c.signed)
		}
	}
	return columns
}

// When hides a column unless it is to be shown.
func (c Column) When(shown bool) Column {
	c.Hidden = c.Hidden || !shown
	return c
}

// IfAny hides a column that has nothing to say.
func (c Column) IfAny() Column {
	return c.When(slices.ContainsFunc(c.Cells, func(cell string) bool { return cell != "" && (cell != "0" || !c.figures) }))
}

// Or fills the blank cells.
func (c Column) Or(text string) Column {
	c.Cells = report.Map(c.Cells, func(cell string) string { return cmp.Or(cell, text) })
	return c
}

// Over joins two columns of numbers as "part / whole".
func (c Column) Over(whole Column) Column {
	width := whole.width()
	for i, cell := range whole.Cells {
		if cell != "" {
			c.Cells[i] += " / " + pad(cell, width, true)
		}
	}
	return c
}

func (c Column) width() int {
	return slices.Max(append(report.Map(c.Cells, uniseg.StringWidth), uniseg.StringWidth(c.Header)))
}

func pad(text string, width int, right bool) string {
	space := strings.Repeat(" ", width-uniseg.StringWidth(text))
	if right {
		return space + text
	}
	return text + space
}

// Table writes the columns, with a rule above each row for which ruled, if given, is true.
func (p *Page) Table(columns []Column, ruled func(row int) bool) {
	columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Hidden })
	for i, c := range columns {
		columns[i].Header, columns[i].Cells = Escape(c.Header), report.Map(c.Cells, Escape)
	}
	widths := report.Map(columns, Column.width)
	write := func(cell func(index int, c Column) string) {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = pad(cell(i, c), widths[i], c.figures)
		}
		p.Line("%s", strings.TrimRight(strings.Join(parts, "  "), " "))
	}
	write(func(_ int, c Column) string { return c.Header })
	for row := range columns[0].Cells {
		if ruled != nil && ruled(row) {
			write(func(i int, _ Column) string { return strings.Repeat("─", widths[i]) })
		}
		write(func(_ int, c Column) string { return c.Cells[row] })
	}
}

// RuleAbove asks Table for one rule.
func RuleAbove(row int) func(int) bool { return func(other int) bool { return other == row } }

// Summed is a row of a table in which some rows are totals.
type Summed[Row any] struct {
	Row   Row
	Total bool
}

// WithTotals puts some totals after the rows, unless there is only one row.
func WithTotals[Row any](rows []Row, totals ...Row) []Summed[Row] {
	lines := report.Map(rows, func(row Row) Summed[Row] { return Summed[Row]{Row: row} })
	if len(rows) == 1 {
		return lines
	}
	return append(lines, report.Map(totals, func(total Row) Summed[Row] { return Summed[Row]{total, true} })...)
}

// OrTotal gives the cells of a column that has some fixed text, or none, in the totals.
func OrTotal[Row any](cell func(Row) string, total string) func(Summed[Row]) string {
	return func(s Summed[Row]) string {
		if s.Total {
			return total
		}
		return cell(s.Row)
	}
}
