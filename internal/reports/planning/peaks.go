// Package planning holds the reports on whether a window is complete, how large a cluster must be, and what happened.
package planning

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Peaks shows the most that was held at once, and how much was enough for most of the time.
var Peaks = &define.Report[PeakParams, Peak]{
	Name: "peaks", Summary: "Show the most that was held at once, and percentiles over time",
	Example: `  allocledger peaks --month 2026-03 --by label
  allocledger peaks --month 2026-03 --label gpu --above gpu=12
  allocledger peaks --from -24h --book pending --step 30m`,
	Takes: report.Filters + report.Window + "by step book above", Answer: answerPeaks,
	Title: "Peaks", Empty: "Nothing that matches was held in this window." + render.SpanHint, Table: peaksTable,
	Columns: func(p *render.Page, params PeakParams, rows []Peak) []render.Column {
		return slices.Concat(render.Fields(p, rows, "start end"), render.GroupFields(params.By, rows, Peak.group),
			render.Fields(p, rows, "resource peak peak_at p50 p95 p99 mean"+render.If(params.Above != nil, " seconds_above")))
	},
}

// PeakParams are those of Peaks.
type PeakParams struct {
	report.Question
	report.Grouping
	report.Stepping
	Book  string               `param:"book,BOOK,heading" choices:"allocated,reserved,pending,preempted,capacity" help:"allocated (the default), reserved, pending, preempted or capacity"`
	Above *resources.Resources `param:"above,RESOURCES,heading" help:"also show for how long more than this was held, such as cpu=200"`
}

// Peak is a row of peaks: one resource of one group in one step. Amounts are cores, bytes or devices.
type Peak struct {
	Start        time.Time    `json:"start"`
	End          time.Time    `json:"end"`
	Group        report.Group `json:"-"`
	Resource     string       `json:"resource"`
	Peak         json.Number  `json:"peak" doc:"The most that was held after all events of an instant."`
	PeakAt       time.Time    `json:"peak_at" doc:"The first instant at which it was."`
	P50          json.Number  `json:"p50" doc:"The least amount that was not exceeded for half of the time."`
	P95          json.Number  `json:"p95"`
	P99          json.Number  `json:"p99"`
	Mean         json.Number  `json:"mean" doc:"Usage over the length of the time, to nine places."`
	SecondsAbove json.Number  `json:"seconds_above,omitempty" doc:"For how long more was held than above gives for the resource."`

	values []string
}

type peakFields Peak

// MarshalJSON puts the group's keys first.
func (p Peak) MarshalJSON() ([]byte, error) { return report.MarshalGrouped(p.Group, peakFields(p)) }

// UnmarshalJSON is the reverse of MarshalJSON.
func (p *Peak) UnmarshalJSON(text []byte) error {
	return report.UnmarshalGrouped(text, &p.Group, (*peakFields)(p))
}

func (p Peak) group() report.Group { return p.Group }

func answerPeaks(v *query.View, params PeakParams) (*report.Result[Peak], error) {
	limits := map[string]resources.Amount{}
	if params.Above != nil {
		limits = maps.Collect(params.Above.All())
		if len(limits) == 0 {
			return nil, report.Wrong("above", "needs an amount that is more than 0")
		}
	}
	if err := cmp.Or(v.CheckGrouping(params.By), v.CheckResources("above", slices.Sorted(maps.Keys(limits))...)); err != nil {
		return nil, err
	}
	from, to, err := v.DefaultWindow()
	if err != nil {
		return nil, err
	}
	boundaries, err := params.Step.Boundaries(from, to, v.Now)
	result := report.NewResult[Peak](v.FrameOver(from, to), nil)
	if err != nil || boundaries[len(boundaries)-1] == from {
		return result, err
	}
	tally := &peakTally{view: v, keys: params.By, boundaries: boundaries, limits: limits, budget: v.Budget(), result: result}
	err = v.Sweep(query.Sweep{
		Book: ledger.Book(slices.Index(query.BookNames, cmp.Or(params.Book, "allocated"))), Keys: params.By,
		From: from, To: boundaries[len(boundaries)-1], WithTotal: len(params.By) > 0, Watch: tally.watch,
	})
	for _, rows := range [][]Peak{result.Rows, result.Totals} {
		slices.SortFunc(rows, func(a, b Peak) int {
			return cmp.Or(a.Start.Compare(b.Start), slices.Compare(a.values, b.values), report.Resource(a.Resource).Compare(report.Resource(b.Resource)))
		})
	}
	return result, err
}

func peaksTable(p *render.Page, params PeakParams, result *report.Result[Peak]) {
	type line = render.Summed[Peak]
	lines := render.WithTotals(result.Rows, result.Totals...)
	slices.SortStableFunc(lines, func(a, b line) int { return a.Row.Start.Compare(b.Row.Start) })
	amount := func(header string, field func(Peak) json.Number) render.Column {
		return render.Numbers(header, lines, func(l line) *big.Rat {
			return report.Resource(l.Row.Resource).Amount(report.Amounts{l.Row.Resource: field(l.Row)})
		})
	}
	p.Table(slices.Concat(
		[]render.Column{render.StepColumn(p, params.Step, lines, func(l line) time.Time { return l.Row.Start })},
		render.GroupColumns(params.By, lines, Peak.group),
		[]render.Column{
			render.Words("RESOURCE", lines, func(l line) string { return report.Resource(l.Row.Resource).Units().Amount }),
			amount("MEAN", func(p Peak) json.Number { return p.Mean }),
			amount("P50", func(p Peak) json.Number { return p.P50 }),
			amount("P95", func(p Peak) json.Number { return p.P95 }),
			amount("P99", func(p Peak) json.Number { return p.P99 }),
			amount("PEAK", func(p Peak) json.Number { return p.Peak }),
			render.Words("FIRST AT", lines, func(l line) string { return p.Time(l.Row.PeakAt) }),
			render.Figures("ABOVE FOR", lines, func(l line) string { return render.Seconds(l.Row.SecondsAbove) }).IfAny(),
		},
	), func(i int) bool { return lines[i].Total && !lines[i-1].Total })
	if len(lines) > len(result.Rows) {
		p.Line("\nGroups peak at different times, so the total's figures are its own, and not their sum.")
	}
}
