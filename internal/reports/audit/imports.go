package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Imports shows what each import sent.
var Imports = &define.Report[report.Question, report.Import]{
	OfRecords: true, Name: "imports", Summary: "List past imports", Example: `  allocledger imports --cluster prod`,
	Takes: "cluster import",
	Answer: func(v *query.View, _ report.Question) (*report.Result[report.Import], error) {
		rows, err := v.Imports()
		return report.NewResult(v.Frame(), rows), err
	},
	Title: "Imports", Empty: "No import matches.", Table: importsTable,
	Columns: func(p *render.Page, _ report.Question, rows []report.Import) []render.Column {
		return render.Fields(p, rows, "import cluster sources sender recorded_at first_sequence last_sequence first_time last_time records outcomes voided open_anomalies",
			render.Words("files", rows, fileNames), render.Words("settings", rows, settingFlags))
	},
}

func fileNames(i report.Import) string {
	const most = 3
	names := report.Map(i.Files[:min(len(i.Files), most)], func(f report.ImportFile) string { return f.Name })
	return strings.Join(names, ", ") + render.If(len(i.Files) > most, fmt.Sprintf(" and %d more", len(i.Files)-most))
}

func settingFlags(i report.Import) string {
	flags := slices.DeleteFunc(slices.Sorted(maps.Keys(i.Settings)), func(flag string) bool { return flag == "cluster" })
	return strings.Join(report.Map(flags, func(flag string) string { return flag + "=" + i.Settings[flag] }), " ")
}

func importsTable(p *render.Page, params report.Question, result *report.Result[report.Import]) {
	rows := result.Rows
	p.Table([]render.Column{
		render.Words("IMPORT", rows, func(i report.Import) string { return i.Import }),
		render.Words("CLUSTER", rows, func(i report.Import) string { return i.Cluster }).When(p.Cluster == ""),
		render.Words("STATE", rows, func(i report.Import) string { return i.State }).IfAny(),
		render.Words("RECORDED", rows, func(i report.Import) string { return p.Time(i.RecordedAt.Truncate(time.Second)) }),
		render.Words("SENDER", rows, func(i report.Import) string { return i.Sender }).IfAny(),
		render.Words("SOURCES", rows, func(i report.Import) string { return strings.Join(i.Sources, ", ") }),
		render.Words("FIRST EVENT", rows, func(i report.Import) string { return p.Time(i.FirstTime) }),
		render.Words("LAST EVENT", rows, func(i report.Import) string { return p.Time(i.LastTime) }),
		render.Words("TAKEN", rows, func(i report.Import) string { return p.Time(i.TakenAt) }).IfAny(),
		render.Words("RECORDS", rows, func(i report.Import) string { return render.Tally(i.Outcomes) }).Or("none new"),
		render.Figures("VOIDED", rows, func(i report.Import) string { return render.Whole(i.Voided) }).IfAny(),
		render.Words("OPEN ANOMALIES", rows, func(i report.Import) string { return render.Tally(i.OpenAnomalies) }).IfAny(),
		render.Words("FILES", rows, fileNames).IfAny(),
		render.Words("SETTINGS", rows, settingFlags).IfAny(),
	}, nil)
	for _, i := range rows {
		for _, file := range i.Files {
			if params.Import != "" {
				p.Line("%s (%s) has the SHA-256 %s.%s", render.Escape(file.Name), render.Escape(file.Format), render.Escape(file.SHA256),
					render.If(file.Invalid > 0, " Lines left out: "+render.Escape(file.Skipped)+"."))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(i.Unplaced)) {
			if share := i.Unplaced[name]; share > 0 {
				p.Line("%s of its %s in %s have no known node or capacity.", render.Percent(share), render.Escape(report.Resource(name).Units().Hours), render.Escape(i.Cluster))
			}
		}
	}
}
