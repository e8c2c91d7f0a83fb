package bills

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

const lineTakes = "month team cluster label kind resource price since"

// LineTerms shows the terms that gave some lines of a bill their team and their price.
var LineTerms = &define.Report[LineParams, Term]{
	Name: "bill/terms", Summary: "Show the terms behind a bill's lines",
	Example: `  allocledger bill terms --month 2026-03 --team web --resource gpu`,
	Takes:   lineTakes + " reason", InBillingZone: true, ForTeams: true, Answer: answerLineTerms,
	Title: "Terms of the bill", Empty: "No term is behind the lines that match.",
	Columns: func(p *render.Page, params LineParams, rows []Term) []render.Column {
		return append(termColumns(p, params.Question, rows), render.Fields(p, rows, "change")...)
	},
	Table: func(p *render.Page, _ LineParams, result *report.Result[Term]) {
		writeTerms(p, result.Rows, render.Words("CHANGE", result.Rows, func(t Term) string { return t.Change }).IfAny())
	},
}

// LineParams select some lines of a month's bill.
type LineParams struct {
	report.Question
	Kind     string `param:"kind,KIND,heading" choices:"usage,preempted,unpriced,idle,charge" help:"only lines of this kind"`
	Resource string `param:"resource,RESOURCE,heading" help:"only lines of this resource"`
	Price    string `param:"price,PRICE,heading" help:"only lines with this price"`
	Reason   string `param:"reason,TEXT,heading" help:"only charges with this reason"`
	Since    *int64 `param:"since,SEQUENCE,heading" help:"show what has changed since this sequence, which explains an adjustment"`
}

var aPrice = regexp.MustCompile(`^\d{1,18}(\.\d{1,18})?$`)

func (p LineParams) selects(v *query.View, line billing.Key) bool {
	return v.Selects(line) && (v.Label == nil || (line.Kind != billing.Charge && line.Label == *v.Label)) &&
		cmp.Or(p.Kind, line.Kind) == line.Kind && cmp.Or(p.Reason, line.Reason) == line.Reason &&
		(p.Resource == "" || resources.CanonicalName(p.Resource) == line.Resource) &&
		(p.Price == "" || (line.Price != "" && billing.Exactly(json.Number(p.Price)).Cmp(billing.Exactly(line.Price)) == 0))
}

// eachSide reads the month as of since, if that is given, with the sign -1, and then as of the view with the sign 1.
func eachSide[Row any](v *query.View, p LineParams, read func(*query.View, *billing.Terms, billing.Month, int64) error) (*report.Result[Row], error) {
	if p.Price != "" && !aPrice.MatchString(p.Price) {
		return nil, report.Wrong("price", "%q is not a price, such as 0.04", p.Price)
	} else if err := v.CheckResources("resource", resources.CanonicalName(p.Resource)); err != nil {
		return nil, err
	}
	side := func(v *query.View, sign int64) (*report.Result[Row], error) {
		terms, month, err := monthAsked(v)
		if err != nil {
			return nil, err
		}
		result := report.NewResult[Row](v.FrameOver(month.From, month.To), nil)
		result.Since, result.Money = p.Since, report.Money{Month: month.Name, Currency: terms.Config.Currency, Decimals: new(terms.Config.Places())}
		return result, read(v, terms, month, sign)
	}
	if p.Since != nil {
		earlier, err := v.Earlier("since", *p.Since)
		if err == nil {
			_, err = side(earlier, -1)
		}
		if err != nil {
			return nil, err
		}
	}
	return side(v, 1)
}

func answerLineTerms(v *query.View, params LineParams) (*report.Result[Term], error) {
	rows := map[int64]Term{}
	result, err := eachSide[Term](v, params, func(v *query.View, terms *billing.Terms, month billing.Month, sign int64) error {
		found, err := params.termsBehind(v, terms, month)
		for sequence, term := range found {
			row := visibleTerm(v, termOf(term, terms.Zone))
			if _, before := rows[sequence]; sign < 0 {
				row.Change = "gone"
			} else if !before && params.Since != nil {
				row.Change = "new"
			}
			rows[sequence] = row
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Rows = slices.AppendSeq(result.Rows, maps.Values(rows))
	slices.SortFunc(result.Rows, func(a, b Term) int { return cmp.Or(byType(a, b), cmp.Compare(a.Sequence, b.Sequence)) })
	return result, nil
}

// termsBehind starts from the lines that the caller may see, so that it tells of no term that bears only on others.
func (p LineParams) termsBehind(v *query.View, terms *billing.Terms, month billing.Month) (map[int64]billing.Term, error) {
	found, ofContainers := map[int64]billing.Term{}, false
	add := func(some []billing.Term) {
		for _, term := range some {
			found[term.Sequence] = term
		}
	}
	lines, err := v.Bill(terms, month)
	for line := range lines {
		switch {
		case !p.selects(v, line):
		case line.Kind == billing.Idle || line.Kind == billing.Charge:
			add(terms.Behind(line, month.From, min(month.To, v.Now.UnixMilli())))
		default:
			ofContainers = true
		}
	}
	if err != nil || !ofContainers {
		return found, err
	}
	return found, v.BilledParts(terms, month, func(part query.BilledPart) error {
		if p.selects(v, part.Line) {
			add(part.Ruling.Behind(part.Line.Resource))
		}
		return nil
	})
}

// visibleTerm leaves out what a team may not learn: who else pays for idle capacity, and an admin's own words.
func visibleTerm(v *query.View, row Term) Term {
	if v.VisibleTeams != nil {
		row.Source, row.ID, row.Reason = "", "", render.If(row.Type == events.ChargeAdded, row.Reason)
		row.Team = render.If(slices.Contains(v.VisibleTeams, row.Team), row.Team)
	}
	return row
}
