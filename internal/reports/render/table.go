package render

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// column is one column of a table, with a cell for each row.
type column struct {
	header string
	cells  []string
	right  bool
	hidden bool

	values []*big.Rat // behind the cells, in a column of numbers
	signed bool
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func words[Row any](header string, rows []Row, cell func(Row) string) column {
	return column{header: header, cells: mapped(rows, func(row Row) string { return Escape(cell(row)) })}
}

func figures[Row any](header string, rows []Row, cell func(Row) string) column {
	return column{header: header, cells: mapped(rows, cell), right: true}
}

// numbers gives all cells the same decimal places, so that they line up. A nil value is left blank.
func numbers[Row any](header string, rows []Row, cell func(Row) *big.Rat) column {
	return numeric(header, mapped(rows, cell), false)
}

// changes is like numbers, with a sign on every cell.
func changes[Row any](header string, rows []Row, cell func(Row) *big.Rat) column {
	return numeric(header, mapped(rows, cell), true)
}

func numeric(header string, values []*big.Rat, signed bool) column {
	return column{header: header, cells: formatAlike(values, signed), right: true, values: values, signed: signed}
}

// alike gives the same decimal places to columns whose numbers are compared with each other.
func alike(columns []column) []column {
	places := placesFor(slices.Concat(mapped(columns, func(c column) []*big.Rat { return c.values })...))
	for _, c := range columns {
		for i, value := range c.values {
			if value != nil {
				c.cells[i] = formatNumber(value, places, c.signed)
			}
		}
	}
	return columns
}

func (c column) when(shown bool) column {
	c.hidden = c.hidden || !shown
	return c
}

// ifAny hides a column that has nothing to say.
func (c column) ifAny() column {
	return c.when(slices.ContainsFunc(c.cells, func(cell string) bool { return cell != "" && (cell != "0" || !c.right) }))
}

// over joins two columns of numbers as "part / whole".
func (c column) over(whole column) column {
	width := whole.width()
	for i, cell := range whole.cells {
		if cell != "" {
			c.cells[i] += " / " + pad(cell, width, true)
		}
	}
	return c
}

func (c column) width() int {
	width := uniseg.StringWidth(c.header)
	for _, cell := range c.cells {
		width = max(width, uniseg.StringWidth(cell))
	}
	return width
}

func pad(text string, width int, right bool) string {
	space := strings.Repeat(" ", width-uniseg.StringWidth(text))
	if right {
		return space + text
	}
	return text + space
}

// table writes the columns, with a rule above each row for which ruled, if given, is true.
func (p *page) table(columns []column, ruled func(row int) bool) {
	columns = slices.DeleteFunc(columns, func(c column) bool { return c.hidden })
	widths := mapped(columns, column.width)
	write := func(cell func(index int, c column) string) {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = pad(cell(i, c), widths[i], c.right)
		}
		p.line("%s", strings.TrimRight(strings.Join(parts, "  "), " "))
	}
	write(func(_ int, c column) string { return c.header })
	for row := range columns[0].cells {
		if ruled != nil && ruled(row) {
			write(func(i int, _ column) string { return strings.Repeat("─", widths[i]) })
		}
		write(func(_ int, c column) string { return c.cells[row] })
	}
}

func ruleAbove(row int) func(int) bool { return func(other int) bool { return other == row } }

// summed is a row of a table in which some rows are totals.
type summed[Row any] struct {
	row   Row
	total bool
}

func unsummed[Row any](rows []Row) []summed[Row] {
	return mapped(rows, func(row Row) summed[Row] { return summed[Row]{row: row} })
}

// withClusterSums puts each cluster's sum after its rows, unless it has only one.
func withClusterSums[Row any](rows, sums []Row, cluster func(Row) string) []summed[Row] {
	var all []summed[Row]
	for len(rows) > 0 {
		name, count := cluster(rows[0]), 1
		for count < len(rows) && cluster(rows[count]) == name {
			count++
		}
		all, rows = append(all, unsummed(rows[:count])...), rows[count:]
		if at := slices.IndexFunc(sums, func(sum Row) bool { return cluster(sum) == name }); at >= 0 && count > 1 {
			all = append(all, summed[Row]{sums[at], true})
		}
	}
	return all
}

// unlessTotal leaves a cell blank in the totals.
func unlessTotal[Row any](cell func(Row) string) func(summed[Row]) string { return orTotal(cell, "") }

func orTotal[Row any](cell func(Row) string, total string) func(summed[Row]) string {
	return func(s summed[Row]) string {
		if s.total {
			return total
		}
		return cell(s.row)
	}
}

// or fills the blank cells.
func (c column) or(text string) column {
	c.cells = mapped(c.cells, func(cell string) string { return cmp.Or(cell, text) })
	return c
}

// withTotal puts a total after the rows, unless there is only one.
func withTotal[Row any](rows []Row, total Row) []summed[Row] {
	if len(rows) == 1 {
		return unsummed(rows)
	}
	return append(unsummed(rows), summed[Row]{total, true})
}
