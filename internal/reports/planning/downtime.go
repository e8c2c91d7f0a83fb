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
	"github.com/allocledger/allocledger/projections/query"
)

// Downtimes shows the capacity that was lost to nodes being inactive or away.
var Downtimes = &define.Report[DowntimeParams, Downtime]{
	Name: "downtime", Summary: "Show how long nodes were inactive or away, and the capacity that was lost",
	Example: `  allocledger downtime --month 2026-03
  allocledger downtime --month 2026-03 --by label`,
	Takes: "cluster label node " + report.Window + "by", Answer: answerDowntime,
	Title: "Downtime", Empty: "No node that matches was inactive or removed in this window.", Table: downtimeTable,
	Columns: func(p *render.Page, _ DowntimeParams, rows []Downtime) []render.Column {
		return render.Fields(p, rows, "cluster label node outages seconds capacity_seconds gone since")
	},
}

// DowntimeParams are those of Downtimes.
type DowntimeParams struct {
	report.Question
	By string `param:"by,KEY" choices:"node,label" help:"a row for each node (the default) or label"`
}

// Downtime is a row of downtime. Those of nodes that are gone come last, and count in no other.
type Downtime struct {
	Cluster         string         `json:"cluster"`
	Label           string         `json:"label"`
	Node            string         `json:"node,omitempty" doc:"The host, without a port."`
	Outages         int64          `json:"outages"`
	Seconds         json.Number    `json:"seconds" doc:"For a label, the sum over its nodes."`
	CapacitySeconds report.Amounts `json:"capacity_seconds"`
	Gone            bool           `json:"gone" doc:"The node was removed in the window, and has not come back."`
	Since           time.Time      `json:"since,omitzero" doc:"When a node that is gone was removed."`
}

type downtimeSum struct {
	outages, milliseconds int64
	lost                  query.Quantity
	last                  *outage
}

func answerDowntime(v *query.View, params DowntimeParams) (*report.Result[Downtime], error) {
	from, to, err := v.DefaultWindow()
	if err != nil {
		return nil, err
	}
	sums, end, budget := map[query.Key]*downtimeSum{}, min(to, v.Now.UnixMilli()), v.Budget()
	var gone []Downtime
	err = eachOutage(v, func(o *outage) error {
		for _, part := range o.parts {
			length := min(part.to, end) - max(part.from, from)
			switch key := (query.Key{Cluster: o.cluster, Label: part.label, Node: render.If(params.By != "label", o.host)}); {
			case v.Label != nil && part.label != *v.Label:
			case part.gone():
				// A window that was not given ends at the last event, which may be this one.
				if part.from >= from && (length > 0 || (!v.HasWindow() && part.from == end)) {
					gone = append(gone, Downtime{Cluster: o.cluster, Label: part.label, Node: o.host, Seconds: "0", Gone: true, Since: v.Time(part.from)})
				}
			case length > 0:
				sum := cmp.Or(sums[key], new(downtimeSum))
				if sums[key] = sum; sum.last != o {
					sum.outages, sum.last = sum.outages+1, o
				}
				sum.milliseconds += length
				sum.lost.Add(part.size, length)
			}
		}
		if len(sums)+len(gone) > query.MaxRows {
			return query.ErrTooManyRows
		}
		return budget.Bytes(0)
	})
	rows := report.Map(slices.SortedFunc(maps.Keys(sums), query.Key.Compare), func(key query.Key) Downtime {
		sum := sums[key]
		return Downtime{
			Cluster: key.Cluster, Label: key.Label, Node: key.Node, Outages: sum.outages, Seconds: secondsOf(sum.milliseconds), CapacitySeconds: sum.lost.Seconds(),
		}
	})
	return report.NewResult(v.FrameOver(from, to), append(rows, gone...)), err
}

func downtimeTable(p *render.Page, _ DowntimeParams, result *report.Result[Downtime]) {
	names := func(rows []Downtime) []render.Column {
		return []render.Column{
			render.Words("CLUSTER", rows, func(d Downtime) string { return d.Cluster }).When(p.Cluster == ""),
			render.Words("LABEL", rows, func(d Downtime) string { return render.LabelName(d.Label) }),
			render.Words("NODE", rows, func(d Downtime) string { return d.Node }).IfAny(),
		}
	}
	rows := slices.DeleteFunc(slices.Clone(result.Rows), func(d Downtime) bool { return d.Gone })
	columns := append(names(rows),
		render.Figures("OUTAGES", rows, func(d Downtime) string { return render.Whole(d.Outages) }),
		render.Figures("DOWN FOR", rows, func(d Downtime) string { return render.Seconds(d.Seconds) }))
	for _, r := range render.ShownIn(report.Map(rows, func(d Downtime) report.Amounts { return d.CapacitySeconds })...) {
		columns = append(columns, render.Numbers("LOST "+render.Header(r.Units().Hours), rows, func(d Downtime) *big.Rat { return r.Hours(d.CapacitySeconds) }))
	}
	if len(rows) > 0 {
		p.Table(columns, nil)
	}
	if gone := result.Rows[len(rows):]; len(gone) > 0 {
		p.Line("%sThese are gone: they were removed, and have not come back.\n", render.If(len(rows) > 0, "\n"))
		p.Table(append(names(gone), render.Words("SINCE", gone, func(d Downtime) string { return p.Time(d.Since) })), nil)
	}
}
