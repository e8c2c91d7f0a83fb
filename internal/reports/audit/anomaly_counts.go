package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// anomalyCounts is Anomalies where they are grouped.
var anomalyCounts = &define.Report[AnomalyParams, AnomalyCount]{
	OfRecords: true, Name: "anomalies", Title: "Anomalies", Empty: noAnomaly, Answer: countAnomalies,
	Columns: func(p *render.Page, params AnomalyParams, rows []AnomalyCount) []render.Column {
		return render.Fields(p, rows, strings.Join(params.By, " ")+" count first last")
	},
	Table: func(p *render.Page, params AnomalyParams, result *report.Result[AnomalyCount]) {
		columns := render.Fields(p, result.Rows, strings.Join(params.By, " "))
		for i, c := range columns {
			columns[i] = c.Or(report.None)
			columns[i].Header = strings.ToUpper(c.Header)
		}
		p.Table(append(columns,
			render.Figures("COUNT", result.Rows, func(c AnomalyCount) string { return render.Whole(c.Count) }),
			render.Words("FIRST", result.Rows, func(c AnomalyCount) string { return p.Time(c.First) }),
			render.Words("LAST", result.Rows, func(c AnomalyCount) string { return p.Time(c.Last) }),
		), nil)
	},
}

// AnomalyCount is a row of anomalies with by. It has only the keys that were asked for.
type AnomalyCount struct {
	Cluster   *string   `json:"cluster,omitempty"`
	Kind      *string   `json:"kind,omitempty"`
	Node      *string   `json:"node,omitempty"`
	Container *string   `json:"container,omitempty"`
	Source    *string   `json:"source,omitempty"`
	Count     int64     `json:"count"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
}

func countAnomalies(v *query.View, params AnomalyParams) (*report.Result[AnomalyCount], error) {
	for _, key := range params.By {
		if !slices.Contains(query.AnomalyKeys, key) {
			return nil, report.Wrong("by", "%q is not one of %s", key, strings.Join(query.AnomalyKeys, ", "))
		}
	}
	counts, err := v.CountAnomalies(params.AnomalyFilter, params.By...)
	return report.NewResult(v.FrameAsAsked(), report.Map(counts, func(c query.AnomalyCount) AnomalyCount {
		value := func(key string) *string {
			if at := slices.Index(params.By, key); at >= 0 {
				return &c.Values[at]
			}
			return nil
		}
		return AnomalyCount{value("cluster"), value("kind"), value("node"), value("container"), value("source"), c.Count, c.First, c.Last}
	})), err
}
