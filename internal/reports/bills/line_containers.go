package bills

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// LineContainers shows what each container adds to some lines of a bill.
var LineContainers = &define.Report[LineParams, Part]{
	Name: "bill/containers", Summary: "Show what each container adds to a bill's lines",
	Example: `  allocledger bill containers --month 2026-03 --team web --resource gpu --price 1.50
  allocledger bill containers --month 2026-03 --team web --since 81234`,
	Takes: lineTakes, InBillingZone: true, ForTeams: true, Answer: answerLineContainers,
	Title: "Containers of the bill", Empty: "No container adds to the lines that match. Idle capacity and charges have none.", Table: partsTable,
	Columns: func(p *render.Page, _ LineParams, rows []Part) []render.Column {
		return render.Fields(p, rows, "cluster container name app user queue team kind label resource price seconds quantity unit amount")
	},
}

// Part is a row of bill containers. With since, its figures are what the container adds now, less what it added then.
type Part struct {
	Cluster   string      `json:"cluster"`
	Container string      `json:"container"`
	Name      string      `json:"name"`
	App       string      `json:"app"`
	User      string      `json:"user"`
	Queue     string      `json:"queue"`
	Team      string      `json:"team"`
	Kind      string      `json:"kind" enum:"usage,preempted,unpriced"`
	Label     string      `json:"label"`
	Resource  string      `json:"resource"`
	Price     json.Number `json:"price,omitempty"`
	Seconds   json.Number `json:"seconds" doc:"Resource-seconds, which add up to the line's exactly."`
	Quantity  json.Number `json:"quantity" doc:"Units, to six places."`
	Unit      string      `json:"unit"`
	Amount    json.Number `json:"amount" doc:"To nine places, since only a bill's lines are rounded."`
}

func answerLineContainers(v *query.View, params LineParams) (*report.Result[Part], error) {
	type key struct {
		billing.Key
		container string
	}
	type sum struct {
		Part
		used big.Int
	}
	sums, budget := map[key]*sum{}, v.Budget()
	result, err := eachSide[Part](v, params, func(v *query.View, terms *billing.Terms, month billing.Month, sign int64) error {
		return v.BilledParts(terms, month, func(part query.BilledPart) (err error) {
			span, line := part.Span, part.Line
			if !params.selects(v, line) {
				return nil
			}
			k := key{line, span.Container}
			if sums[k] == nil {
				sums[k], err = &sum{Part: Part{
					Cluster: span.Cluster, Container: span.Container, Name: span.Name, App: span.App, User: span.User, Queue: span.Queue,
					Team: line.Team, Kind: line.Kind, Label: line.Label, Resource: line.Resource, Price: line.Price,
				}}, budget.Row(span.Bytes)
			}
			sums[k].used.Add(&sums[k].used, new(big.Int).Mul(part.Used, big.NewInt(sign)))
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	total := new(big.Rat)
	for k, s := range sums {
		if figures := billing.Unrounded(k.Key, &s.used); s.used.Sign() != 0 {
			s.Seconds, s.Quantity, s.Unit = measured(k.Resource, figures.Seconds)
			s.Amount = report.Rounded(figures.Amount, 9)
			total.Add(total, billing.Exactly(s.Amount))
			result.Rows = append(result.Rows, s.Part)
		}
	}
	slices.SortFunc(result.Rows, func(a, b Part) int { return slices.Compare(a.names(), b.names()) })
	result.Total = report.Rounded(total, 9)
	return result, nil
}

func (p *Part) names() []string {
	return []string{p.Team, p.Cluster, p.Container, p.Kind, p.Label, p.Resource, string(p.Price)}
}

func partsTable(p *render.Page, params LineParams, result *report.Result[Part]) {
	type line = render.Summed[Part]
	lines := render.WithTotals(result.Rows, Part{Container: "total", Amount: result.Total})
	p.Table([]render.Column{
		render.Words("CONTAINER", lines, func(l line) string { return l.Row.Container }),
		render.Words("CLUSTER", lines, func(l line) string { return l.Row.Cluster }).When(p.Cluster == ""),
		render.Words("USER", lines, func(l line) string { return l.Row.User }).IfAny(),
		render.Words("TEAM", lines, render.OrTotal(func(r Part) string { return render.TeamName(r.Team) }, "")).When(params.Team == ""),
		render.Words("KIND", lines, func(l line) string { return l.Row.Kind }),
		render.Words("LABEL", lines, render.OrTotal(func(r Part) string { return render.LabelName(r.Label) }, "")),
		render.Numbers("QUANTITY", lines, func(l line) *big.Rat { return ifGiven(l.Row.Quantity) }),
		render.Words("OF", lines, func(l line) string { return l.Row.Unit }),
		render.Figures("PRICE", lines, func(l line) string { return string(l.Row.Price) }),
		render.Figures(result.Currency, lines, func(l line) string { return showMoney(p, l.Row.Amount) }),
	}, render.RuleAbove(len(result.Rows)))
}
