package render

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Imports shows what each import sent.
var Imports = View[report.Import]{
	title: "Imports", empty: "No import matches.",
	cluster: importCluster, table: importsTable, fields: importFields,
}

func importCluster(i report.Import) string   { return i.Cluster }
func importSources(i report.Import) string   { return strings.Join(i.Sources, ", ") }
func importAnomalies(i report.Import) string { return tally(i.OpenAnomalies) }

func importsTable(p *page, result *report.Result[report.Import]) {
	rows := result.Rows
	p.table([]column{
		words("IMPORT", rows, func(i report.Import) string { return i.Import }),
		words("CLUSTER", rows, importCluster).when(p.cluster == ""),
		words("RECORDED", rows, func(i report.Import) string { return p.time(i.RecordedAt.Truncate(time.Second)) }),
		words("SENDER", rows, func(i report.Import) string { return i.Sender }).ifAny(),
		words("SOURCES", rows, importSources),
		words("FIRST EVENT", rows, func(i report.Import) string { return p.time(i.FirstTime) }),
		words("LAST EVENT", rows, func(i report.Import) string { return p.time(i.LastTime) }),
		words("RECORDS", rows, func(i report.Import) string { return tally(i.Outcomes) }),
		figures("VOIDED", rows, func(i report.Import) string { return count(i.Voided) }).ifAny(),
		words("OPEN ANOMALIES", rows, importAnomalies).ifAny(),
	}, nil)
	for _, i := range rows {
		for _, name := range slices.Sorted(maps.Keys(i.Unplaced)) {
			if share := i.Unplaced[name]; share > 0 {
				p.line("%s of its %s in %s have no known node or capacity.", percent(share), resource(name).hoursUnit(), Escape(i.Cluster))
			}
		}
	}
}

func importFields(p *page, _ []report.Import) []field[report.Import] {
	return []field[report.Import]{
		textField("import", func(i report.Import) string { return i.Import }),
		textField("cluster", importCluster),
		textField("sources", importSources),
		textField("sender", func(i report.Import) string { return i.Sender }),
		timeField(p, "recorded_at", func(i report.Import) time.Time { return i.RecordedAt }),
		intField("first_sequence", func(i report.Import) int64 { return i.FirstSequence }),
		intField("last_sequence", func(i report.Import) int64 { return i.LastSequence }),
		timeField(p, "first_time", func(i report.Import) time.Time { return i.FirstTime }),
		timeField(p, "last_time", func(i report.Import) time.Time { return i.LastTime }),
		intField("records", func(i report.Import) int64 { return i.Records }),
		textField("outcomes", func(i report.Import) string { return tally(i.Outcomes) }),
		intField("voided", func(i report.Import) int64 { return i.Voided }),
		textField("open_anomalies", importAnomalies),
	}
}
