package render

import (
	"cmp"
	"math/big"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

// CostFields names the fields of report.Cost, if the answer has them.
func (p *Page) CostFields() string { return If(p.Currency != "", " cost unpriced_seconds") }

// CostColumn shows each line's cost, if the answer has that. It works out a total's from the other lines.
func CostColumn[Row any](p *Page, lines []Summed[Row], cost func(Row) report.Cost) Column {
	total := new(big.Rat)
	return Figures(p.Currency, lines, func(l Summed[Row]) string {
		value, known := new(big.Rat).SetString(string(cost(l.Row).Cost))
		if l.Total {
			value = total
		} else if known {
			total.Add(total, value)
		}
		return decimal.Format(value, *cmp.Or(p.Decimals, new(0)), false)
	}).When(p.Currency != "")
}
