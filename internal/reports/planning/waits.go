package planning

import (
	"cmp"
	"encoding/json"
	"math/big"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Waits shows how long containers were pending or reserved before they started.
var Waits = &define.Report[WaitParams, Wait]{
	Name: "waits", Summary: "Show how long containers waited to start",
	Example: `  allocledger waits --month 2026-03 --by queue
  allocledger waits --month 2026-03 --by label --per app`,
	Takes: report.Filters + report.Window + "by per", Answer: answerWaits,
	Title: "Waits", Empty: "Nothing that matches waited or started in this window." + render.SpanHint, Table: waitsTable,
	Columns: func(p *render.Page, params WaitParams, rows []Wait) []render.Column {
		return append(render.GroupFields(params.By, rows, Wait.group), render.Fields(p, rows, "started p50 p95 max mean abandoned waiting unknown")...)
	},
}

// WaitParams are those of Waits.
type WaitParams struct {
	report.Question
	report.Grouping
	Per string `param:"per,UNIT,heading" choices:"container,app" help:"container (the default), or app to count an application once, from its first request to its first start"`
}

// Wait is a row of waits. Its times are seconds, and are left out if none started.
type Wait struct {
	Group     report.Group `json:"-"`
	Started   int64        `json:"started" doc:"How many started in the window after they were seen waiting."`
	P50       json.Number  `json:"p50,omitempty"`
	P95       json.Number  `json:"p95,omitempty"`
	Max       json.Number  `json:"max,omitempty"`
	Mean      json.Number  `json:"mean,omitempty"`
	Abandoned int64        `json:"abandoned" doc:"How many were released in the window without starting."`
	Waiting   int64        `json:"waiting" doc:"How many still wait at the window's end."`
	Unknown   int64        `json:"unknown" doc:"How many started in the window and were never seen waiting."`
}

type waitFields Wait

// MarshalJSON puts the group's keys first.
func (w Wait) MarshalJSON() ([]byte, error) { return report.MarshalGrouped(w.Group, waitFields(w)) }

// UnmarshalJSON is the reverse of MarshalJSON.
func (w *Wait) UnmarshalJSON(text []byte) error {
	return report.UnmarshalGrouped(text, &w.Group, (*waitFields)(w))
}

func (w Wait) group() report.Group { return w.Group }

func answerWaits(v *query.View, params WaitParams) (*report.Result[Wait], error) {
	from, to, err := v.DefaultWindow()
	if err = cmp.Or(err, v.CheckGrouping(params.By)); err != nil {
		return nil, err
	}
	result, end := report.NewResult[Wait](v.FrameOver(from, to), nil), min(to, v.Now.UnixMilli())
	if !v.HasWindow() {
		end++ // The window ends at the last event, which may be the end of a wait.
	}
	if from >= end {
		return result, nil
	}
	groups, err := v.Waits(params.By, from, end, params.Per == "app")
	for _, g := range groups {
		row := Wait{Group: report.NewGroup(params.By, g.Values), Started: g.Started, Abandoned: g.Abandoned, Waiting: g.Waiting, Unknown: g.Unseen}
		if g.Started > 0 {
			row.P50, row.P95, row.Max = secondsOf(g.P50), secondsOf(g.P95), secondsOf(g.Max)
			row.Mean = report.Rounded(new(big.Rat).SetFrac(g.Sum, big.NewInt(1000*g.Started)), 9)
		}
		switch {
		case g.Started+g.Abandoned+g.Waiting+g.Unseen == 0:
		case g.Values == nil && len(params.By) > 0:
			result.Totals = append(result.Totals, row)
		default:
			result.Rows = append(result.Rows, row)
		}
	}
	return result, err
}

func waitsTable(p *render.Page, params WaitParams, result *report.Result[Wait]) {
	type line = render.Summed[Wait]
	lines := render.WithTotals(result.Rows, result.Totals...)
	count := func(header string, field func(Wait) int64) render.Column {
		return render.Figures(header, lines, func(l line) string { return render.Whole(field(l.Row)) })
	}
	length := func(header string, field func(Wait) json.Number) render.Column {
		return render.Figures(header, lines, func(l line) string { return render.Seconds(field(l.Row)) }).Or("-")
	}
	unknown := count("UNKNOWN", func(w Wait) int64 { return w.Unknown }).IfAny()
	p.Table(append(render.GroupColumns(params.By, lines, Wait.group),
		count("STARTED", func(w Wait) int64 { return w.Started }),
		length("MEAN", func(w Wait) json.Number { return w.Mean }),
		length("P50", func(w Wait) json.Number { return w.P50 }),
		length("P95", func(w Wait) json.Number { return w.P95 }),
		length("MAX", func(w Wait) json.Number { return w.Max }),
		count("ABANDONED", func(w Wait) int64 { return w.Abandoned }),
		count("WAITING", func(w Wait) int64 { return w.Waiting }),
		unknown,
	), render.RuleAbove(len(result.Rows)))
	if !unknown.Hidden {
		p.Line("\nUNKNOWN counts those that started and were never seen waiting.%s",
			render.If(params.Per != "app", " A job on several nodes waits as one container: --per app counts it once."))
	}
}
