// Package bills holds the reports and the commands about money: bills, statements, budgets and terms.
package bills

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"sort"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/projections/query"
)

// Bills shows what a month comes to, as it is known now.
var Bills = &define.Report[report.Question, Line]{
	Name: "bill", Summary: "Show what each team owes for a month, as it is known now",
	Example: `  allocledger bill --month 2026-03
  allocledger bill --month 2026-03 --team web -o csv`,
	Takes: "month cluster team", InBillingZone: true, ForTeams: true, Answer: answerBill,
	Title: "Bill", Empty: "Nothing that matches is billed in this month.", Table: linesTable, Columns: lineColumns,
}

// Line is a row of a bill or a statement. It lacks the parts that do not apply to its kind.
type Line struct {
	Month      string      `json:"month"`
	Team       string      `json:"team" doc:"Empty if it is unassigned."`
	Kind       string      `json:"kind" enum:"usage,preempted,unpriced,idle,charge"`
	Cluster    string      `json:"cluster,omitempty"`
	Label      *string     `json:"label,omitempty"`
	Resource   string      `json:"resource,omitempty"`
	Price      json.Number `json:"price,omitempty" doc:"Of one unit."`
	Reason     string      `json:"reason,omitempty"`
	Seconds    json.Number `json:"seconds,omitempty" doc:"Resource-seconds, as usage gives them."`
	Quantity   json.Number `json:"quantity,omitempty" doc:"Units, to six places."`
	Unit       string      `json:"unit,omitempty"`
	Amount     json.Number `json:"amount"`
	Adjustment bool        `json:"adjustment,omitempty" doc:"In a statement: it corrects an earlier month."`
}

// billed writes lines as a statement keeps them.
func billed(lines billing.Lines, places int) []events.BillLine {
	return report.Map(lines.Keys(), func(key billing.Key) events.BillLine {
		figures := lines[key]
		line := events.BillLine{
			Month: key.Month, Team: key.Team, Kind: key.Kind, Cluster: key.Cluster, Resource: key.Resource, Price: key.Price, Reason: key.Reason,
			Amount: money(figures.Amount, places),
		}
		if key.Kind != billing.Charge {
			line.Label = &key.Label
			line.Seconds, line.Quantity, line.Unit = measured(key.Resource, figures.Seconds)
		}
		return line
	})
}

// measured writes some resource-seconds, and the same in the unit that has a price.
func measured(resource string, exact *big.Rat) (seconds, quantity json.Number, unit string) {
	return report.Rounded(exact, 9), report.Rounded(billing.Hours(resource, exact), 6), report.Resource(resource).Units().Hours
}

func keyOf(l *events.BillLine) billing.Key {
	return billing.Key{
		Month: l.Month, Team: l.Team, Kind: l.Kind, Cluster: l.Cluster, Label: *cmp.Or(l.Label, new("")), Resource: l.Resource, Price: l.Price, Reason: l.Reason,
	}
}

// money writes an amount that has been rounded.
func money(amount *big.Rat, places int) json.Number { return json.Number(amount.FloatString(places)) }

// ifGiven reads a number that a row may lack.
func ifGiven(text json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(text))
	return value
}

// resultOf gives the lines that the question selects, and their totals.
func resultOf(v *query.View, config *events.Billing, month billing.Month, lines []events.BillLine) *report.Result[Line] {
	result, places := report.NewResult[Line](v.FrameOver(month.From, month.To), nil), config.Places()
	teams := map[string]*big.Rat{}
	for _, l := range lines {
		if amount := billing.Exactly(l.Amount); v.Selects(keyOf(&l)) {
			teams[l.Team] = new(big.Rat).Add(cmp.Or(teams[l.Team], new(big.Rat)), amount)
			result.Rows = append(result.Rows, Line{
				l.Month, l.Team, l.Kind, l.Cluster, l.Label, l.Resource, l.Price, l.Reason, l.Seconds, l.Quantity, l.Unit, money(amount, places), l.Month != month.Name,
			})
		}
	}
	total := new(big.Rat)
	for _, own := range teams {
		total.Add(total, own)
	}
	result.Money = report.Money{
		Month: month.Name, Currency: config.Currency, Decimals: &places, Ended: new(month.To <= v.Now.UnixMilli()), Total: money(total, places),
		Teams: report.Map(slices.Sorted(maps.Keys(teams)), func(team string) report.TeamTotal {
			return report.TeamTotal{Team: team, Total: money(teams[team], places)}
		}),
	}
	return result
}

// monthAsked returns the terms, and the month of the question, which was read in their zone.
func monthAsked(v *query.View) (*billing.Terms, billing.Month, error) {
	terms, err := v.BillingTerms()
	if err != nil {
		return nil, billing.Month{}, err
	} else if v.From.IsZero() {
		return nil, billing.Month{}, report.Wrong("month", "is required")
	}
	return terms, terms.MonthNamed(v.From.Format("2006-01")), nil
}

func answerBill(v *query.View, _ report.Question) (*report.Result[Line], error) {
	terms, month, err := monthAsked(v)
	if err != nil {
		return nil, err
	}
	lines, err := v.Bill(terms, month)
	if err != nil {
		return nil, err
	}
	result := resultOf(v, terms.Config, month, billed(lines, terms.Config.Places()))
	result.Uncovered, err = v.Uncovered(month.From, month.To, false)
	return result, err
}

func lineColumns(p *render.Page, _ report.Question, rows []Line) []render.Column {
	return render.Fields(p, rows, "month team kind cluster label resource price reason seconds quantity unit amount currency adjustment",
		render.Words("currency", rows, func(Line) string { return p.Currency }))
}

func showMoney(p *render.Page, amount json.Number) string {
	return render.If(amount != "", decimal.Format(billing.Exactly(amount), *p.Decimals, false))
}

func linesTable(p *render.Page, _ report.Question, result *report.Result[Line]) {
	type line = render.Summed[Line]
	var lines []line
	rows := slices.SortedStableFunc(slices.Values(result.Rows), func(a, b Line) int { return cmp.Compare(a.Team, b.Team) })
	for _, team := range result.Teams {
		count := sort.Search(len(rows), func(i int) bool { return rows[i].Team > team.Team })
		lines, rows = append(lines, render.WithTotals(rows[:count], Line{Team: team.Team, Kind: "total", Amount: team.Total})...), rows[count:]
	}
	if len(result.Teams) > 1 {
		lines = append(lines, line{Row: Line{Amount: result.Total}, Total: true})
	}
	adjusts := render.Words("ADJUSTS", lines, func(l line) string { return render.If(l.Row.Adjustment, l.Row.Month) }).IfAny()
	p.Table([]render.Column{
		render.Words("TEAM", lines, func(l line) string { return cmp.Or(render.If(l.Row.Kind == "", "total"), render.TeamName(l.Row.Team)) }),
		render.Words("KIND", lines, func(l line) string { return l.Row.Kind }),
		adjusts,
		render.Words("CLUSTER", lines, func(l line) string { return l.Row.Cluster }).IfAny().When(p.Cluster == ""),
		render.Words("LABEL", lines, func(l line) string {
			return render.If(l.Row.Label != nil, render.LabelName(*cmp.Or(l.Row.Label, new(""))))
		}).IfAny(),
		render.Numbers("QUANTITY", lines, func(l line) *big.Rat { return ifGiven(l.Row.Quantity) }),
		render.Words("OF", lines, func(l line) string { return l.Row.Unit + l.Row.Reason }),
		render.Figures("PRICE", lines, func(l line) string { return string(l.Row.Price) }),
		render.Figures(result.Currency, lines, func(l line) string { return showMoney(p, l.Row.Amount) }),
	}, func(i int) bool {
		return i > 0 && (lines[i].Row.Team != lines[i-1].Row.Team || lines[i].Row.Kind == "")
	})
	if !adjusts.Hidden {
		p.Line("\nADJUSTS names an earlier month: the line is what that comes to now, less what was billed for it.")
	}
	if closing := result.Closing; closing != nil && len(closing.Despite) > 0 {
		kinds := map[string]int64{}
		for _, objection := range closing.Despite {
			kinds[objection.Kind]++
		}
		p.Line("\nClosed despite %s: %s", render.Escape(render.Tally(kinds)), render.Escape(closing.Reason))
	}
}
