package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Anomalies shows each anomaly as a sentence.
var Anomalies = &define.Report[AnomalyParams, report.Anomaly]{
	OfRecords: true, Name: "anomalies", Summary: "List the open anomalies",
	Example: `  allocledger anomalies
  allocledger anomalies --kind clamped --all
  allocledger anomalies --month 2026-03 --unacknowledged --by kind,node`,
	Takes: report.Filters + report.Window + "import record kind all unacknowledged by",
	Answer: func(v *query.View, params AnomalyParams) (*report.Result[report.Anomaly], error) {
		rows, err := v.Anomalies(params.AnomalyFilter)
		return report.NewResult(v.FrameAsAsked(), rows), err
	},
	Variant: func(args report.Args) define.Entry {
		if args["by"] == nil {
			return nil
		}
		return anomalyCounts
	},
	Title: "Anomalies", Empty: noAnomaly, Table: anomaliesTable,
	Columns: func(p *render.Page, _ AnomalyParams, rows []report.Anomaly) []render.Column {
		return render.Fields(p, rows, `id cluster kind time resolved node container cause_source cause_id cause_sequence
			raised_sequence resolved_sequence reason requested applied shortfall lost`+
			render.If(slices.ContainsFunc(rows, func(a report.Anomaly) bool { return a.Acknowledged }), " acknowledged"))
	},
}

// AnomalyParams are those of Anomalies.
type AnomalyParams struct {
	report.Question
	query.AnomalyFilter
	By []string `param:"by,KEYS,list" choices:"cluster,kind,node,container,source" help:"count them by any of cluster,kind,node,container,source"`
}

const noAnomaly = "No anomaly matches."

func anomaliesTable(p *render.Page, _ AnomalyParams, result *report.Result[report.Anomaly]) {
	rows := result.Rows
	p.Table([]render.Column{
		render.Words("TIME", rows, func(a report.Anomaly) string { return p.Time(a.Time) }),
		render.Words("CLUSTER", rows, func(a report.Anomaly) string { return a.Cluster }).When(p.Cluster == ""),
		render.Words("KIND", rows, func(a report.Anomaly) string { return a.Kind }),
		render.Figures("CAUSE", rows, func(a report.Anomaly) string { return fmt.Sprint(a.Cause.Sequence) }),
		render.Figures("RESOLVED BY", rows, func(a report.Anomaly) string { return render.If(a.Resolved, fmt.Sprint(a.ResolvedSequence)) }).IfAny().Or("open"),
		render.Words("SEEN", rows, func(a report.Anomaly) string { return render.If(a.Acknowledged, "yes") }).IfAny(),
		render.Words("WHAT HAPPENED", rows, func(a report.Anomaly) string { return a.Sentence }),
	}, nil)
	counts, _ := byKind(rows)
	p.Line("\n%s. `allocledger history --sequence CAUSE` shows the event behind one.", render.Escape(render.Tally(counts)))
}

// byKind counts the anomalies of each kind, and gives the first one's sentence.
func byKind(rows []report.Anomaly) (counts map[string]int64, first map[string]string) {
	counts, first = map[string]int64{}, map[string]string{}
	for _, a := range slices.Backward(rows) {
		counts[a.Kind], first[a.Kind] = counts[a.Kind]+1, a.Sentence
	}
	return counts, first
}

// AnomalyKinds is Anomalies with a table of how many there are of each kind.
var AnomalyKinds = &define.Report[AnomalyParams, report.Anomaly]{
	Name: Anomalies.Name, Title: "Open anomalies", Empty: "None.",
	Table: func(p *render.Page, _ AnomalyParams, result *report.Result[report.Anomaly]) {
		counts, first := byKind(result.Rows)
		kinds := slices.Sorted(maps.Keys(counts))
		p.Table([]render.Column{
			{Header: "KIND", Cells: kinds},
			render.Figures("OPEN", kinds, func(kind string) string { return render.Whole(counts[kind]) }),
			render.Words("FOR EXAMPLE", kinds, func(kind string) string { return first[kind] }),
		}, nil)
	},
}
