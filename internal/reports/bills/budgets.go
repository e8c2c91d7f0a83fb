package bills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Budgets shows how much of each has been spent.
var Budgets = &define.Report[BudgetParams, Budget]{
	Name: "budgets", Summary: "Show what each team has spent of its budgets, and a forecast",
	Example: `  allocledger budgets
  allocledger budgets --team web --fail-above 90%`,
	Takes: "month team fail-above", InBillingZone: true, ForTeams: true, Answer: answerBudgets,
	Title: "Budgets", Empty: "No budget that matches covers this month.", Table: budgetsTable,
	Columns: func(p *render.Page, _ BudgetParams, rows []Budget) []render.Column {
		return render.Fields(p, rows, "team cluster resource unit first_month last_month amount spent remaining share forecast runs_out")
	},
}

// BudgetParams are those of Budgets.
type BudgetParams struct {
	report.Question
	FailAbove string `param:"fail-above,SHARE" help:"exit with 1 if more than this share of one is spent, such as 90% or 0.9"`
}

// Budget is a row of budgets. Its figures are in its unit.
type Budget struct {
	Team       string      `json:"team"`
	Cluster    string      `json:"cluster,omitempty" doc:"If it counts only one cluster's lines."`
	Resource   string      `json:"resource,omitempty"`
	Unit       string      `json:"unit" doc:"The currency, or the resource's unit-hours."`
	FirstMonth string      `json:"first_month"`
	LastMonth  string      `json:"last_month"`
	Amount     json.Number `json:"amount"`
	Spent      json.Number `json:"spent"`
	Remaining  json.Number `json:"remaining"`
	Share      *float64    `json:"share,omitempty" doc:"Spent over the amount, unless that is 0."`
	Forecast   json.Number `json:"forecast" doc:"What will have been spent by its end, at the pace of the last seven days."`
	RunsOut    string      `json:"runs_out,omitempty" doc:"The day on which it would, if that is still to come and before its end."`
}

// spending reads each bill once.
type spending struct {
	*query.View
	terms *billing.Terms
	bills map[billing.Month]billing.Lines
}

// of returns what counts against a budget in a window.
func (s *spending) of(term billing.Term, window billing.Month, withCharges bool) (_ *big.Rat, err error) {
	if s.bills[window] == nil {
		if s.bills[window], err = s.Bill(s.terms, window); err != nil {
			return nil, err
		}
	}
	budget, sum := term.Event.Fact.(*events.Budget), new(big.Rat)
	for key, figures := range s.bills[window] {
		switch {
		case key.Team != budget.Team || (term.Event.Cluster != events.AllClusters && term.Event.Cluster != key.Cluster):
		case budget.Resource == "" && (withCharges || key.Kind != billing.Charge):
			sum.Add(sum, figures.Amount)
		case budget.Resource != "" && budget.Resource == key.Resource && key.Kind != billing.Idle:
			sum.Add(sum, billing.Hours(key.Resource, figures.Seconds))
		}
	}
	return sum, nil
}

func (s *spending) row(term billing.Term, first, last billing.Month) (Budget, error) {
	const week = 7 * 24 * 60 * 60 * 1000
	budget, now, spent := term.Event.Fact.(*events.Budget), s.Now.UnixMilli(), new(big.Rat)
	for _, month := range s.terms.Months(first.From, min(last.To, now)) {
		part, err := s.of(term, month, true)
		if err != nil {
			return Budget{}, err
		}
		spent.Add(spent, part)
	}
	row := Budget{Team: budget.Team, Resource: budget.Resource, Unit: s.terms.Config.Currency, FirstMonth: first.Name, LastMonth: last.Name}
	places, amount := s.terms.Config.Places(), billing.Exactly(budget.Amount)
	if row.Cluster = render.If(term.Event.Cluster != events.AllClusters, term.Event.Cluster); budget.Resource != "" {
		row.Unit, places = report.Resource(budget.Resource).Units().Hours, 6
	}
	remaining, forecast := new(big.Rat).Sub(amount, spent), new(big.Rat).Set(spent)
	if begins := max(now, first.From); begins < last.To {
		lately, err := s.of(term, billing.Month{From: now - week, To: now}, false)
		if err != nil {
			return Budget{}, err
		}
		forecast.Add(forecast, new(big.Rat).Mul(lately, big.NewRat(last.To-begins, week)))
		if remaining.Sign() >= 0 && forecast.Cmp(amount) > 0 {
			weeks, _ := new(big.Rat).Quo(remaining, lately).Float64()
			row.RunsOut = s.Time(begins + int64(weeks*week)).Format(time.DateOnly)
		}
	}
	row.Amount, row.Spent, row.Remaining, row.Forecast = budget.Amount, report.Rounded(spent, places), report.Rounded(remaining, places), report.Rounded(forecast, places)
	if amount.Sign() > 0 {
		share, _ := spent.Quo(spent, amount).Float64()
		row.Share = &share
	}
	return row, nil
}

// parseShare takes a bare number above 2 as a percentage, since nobody waits for a budget to be spent three times over.
func parseShare(text string) (*big.Rat, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(number >= 0 && number < 1e6) {
		return nil, report.Wrong("fail-above", "%q is not a share, such as 90%% or 0.9", text)
	}
	share := billing.Exactly(json.Number(render.Float(number)))
	if isPercent || number > 2 {
		share.Quo(share, big.NewRat(100, 1))
	}
	return share, nil
}

func answerBudgets(v *query.View, params BudgetParams) (*report.Result[Budget], error) {
	limit, err := parseShare(cmp.Or(params.FailAbove, "0"))
	terms, more := v.BillingTerms()
	if err = cmp.Or(err, more); err != nil {
		return nil, err
	}
	month := terms.MonthAt(cmp.Or(v.From, v.Now).UnixMilli())
	s, result := &spending{v, terms, map[billing.Month]billing.Lines{}}, report.NewResult[Budget](v.FrameOver(month.From, month.To), nil)
	result.Month, result.Currency, result.Decimals = month.Name, terms.Config.Currency, new(terms.Config.Places())
	var over []string
	taken := map[[3]string]bool{}
	for _, term := range terms.Budgets { // Of rivals, the one with the latest start comes first.
		budget := term.Event.Fact.(*events.Budget)
		if !billing.Overlaps(term, month.From, month.To) || !v.Selects(billing.Key{Team: budget.Team, Cluster: term.Event.Cluster}) {
			continue
		}
		first, last, contest := month, month, [3]string{budget.Team, budget.Resource, term.Event.Cluster}
		if from, to := billing.Period(term); to != billing.Forever {
			first, last = terms.MonthAt(from), terms.MonthAt(to-1)
		} else if taken[contest] {
			continue
		} else {
			taken[contest] = true
		}
		row, err := s.row(term, first, last)
		if err != nil {
			return nil, err
		}
		if result.Rows = append(result.Rows, row); billing.Exactly(row.Spent).Cmp(new(big.Rat).Mul(limit, billing.Exactly(row.Amount))) > 0 {
			over = append(over, row.Team)
		}
	}
	slices.SortStableFunc(result.Rows, func(a, b Budget) int { return cmp.Or(cmp.Compare(a.Team, b.Team), cmp.Compare(a.Resource, b.Resource)) })
	if params.FailAbove != "" && len(over) > 0 {
		result.Failure = fmt.Sprintf("more than %s of a budget is spent by %s", params.FailAbove, strings.Join(slices.Compact(slices.Sorted(slices.Values(over))), ", "))
	}
	return result, nil
}

func budgetsTable(p *render.Page, _ BudgetParams, result *report.Result[Budget]) {
	rows := result.Rows
	figure := func(header string, field func(Budget) json.Number) render.Column {
		return render.Figures(header, rows, func(b Budget) string { return showMoney(p, field(b)) })
	}
	p.Table([]render.Column{
		render.Words("TEAM", rows, func(b Budget) string { return b.Team }),
		render.Words("CLUSTER", rows, func(b Budget) string { return b.Cluster }).IfAny().When(p.Cluster == ""),
		render.Words("MONTHS", rows, func(b Budget) string {
			return b.FirstMonth + render.If(b.LastMonth != b.FirstMonth, " to "+b.LastMonth)
		}),
		render.Words("IN", rows, func(b Budget) string { return b.Unit }),
		figure("BUDGET", func(b Budget) json.Number { return b.Amount }),
		figure("SPENT", func(b Budget) json.Number { return b.Spent }),
		figure("REMAINING", func(b Budget) json.Number { return b.Remaining }),
		render.Figures("SHARE", rows, func(b Budget) string { return render.If(b.Share != nil, render.Percent(*cmp.Or(b.Share, new(0.0)))) }),
		figure("FORECAST", func(b Budget) json.Number { return b.Forecast }),
		render.Words("RUNS OUT", rows, func(b Budget) string {
			return cmp.Or(b.RunsOut, render.If(billing.Exactly(b.Remaining).Sign() < 0, "has"))
		}).IfAny(),
	}, nil)
}
