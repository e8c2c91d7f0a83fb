package render

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// App shows an application's usage report, once for each cluster that knows its id.
var App = View[report.App]{
	title: "Application", empty: "No application matches.",
	cluster: func(a report.App) string { return a.Cluster }, table: appTable, fields: appFields,
}

var (
	appBooks = []book[report.App]{
		{"used", func(a report.App) report.Amounts { return a.Used }},
		{"reserved", func(a report.App) report.Amounts { return a.Reserved }},
		{"needed", func(a report.App) report.Amounts { return a.Needed }},
		{"pending", func(a report.App) report.Amounts { return a.Pending }},
	}
	appSecondsBooks = secondsBooks("", func(a report.App) *report.Seconds { return &a.Seconds })
)

func appLabels(a report.App) string { return strings.Join(mapped(a.Labels, labelName), ", ") }

func appTable(p *page, result *report.Result[report.App]) {
	for i, a := range result.Rows {
		if i > 0 {
			p.line("")
		}
		if p.cluster == "" {
			p.fact("Cluster", Escape(a.Cluster))
		}
		p.fact("User", Escape(a.User))
		p.fact("Queue", Escape(a.Queue))
		p.fact("Labels", Escape(appLabels(a)))
		p.fact("Started", p.time(a.Start))
		if !a.End.IsZero() {
			p.fact("Ended", p.time(a.End)+", after "+age(a.End.Sub(a.Start)))
		}
		p.fact("Containers", fmt.Sprintf("%s used, %s reserved, %s pending; %s in all",
			count(a.UsedContainers), count(a.ReservedContainers), count(a.PendingContainers), count(a.Containers)))
		p.fact("Of its queue", usedPercent(a.QueueUsagePercent, a.Used))
		p.fact("Of the cluster", usedPercent(a.ClusterUsagePercent, a.Used))
		shown := shownIn(a.Needed, a.Pending, a.Allocated, a.Seconds.Reserved, a.Seconds.Pending)
		appBooksTable(p, a, "NOW", appBooks, shown, resource.unit, resource.amount)
		appBooksTable(p, a, "SO FAR", appSecondsBooks, shown, resource.hoursUnit, resource.hours)
	}
}

func appBooksTable(p *page, a report.App, title string, books []book[report.App], shown []resource,
	unit func(resource) string, value func(resource, report.Amounts) *big.Rat,
) {
	columns := []column{words(title, books, func(b book[report.App]) string { return b.name })}
	for _, r := range shown {
		columns = append(columns, numbers(header(unit(r)), books, func(b book[report.App]) *big.Rat { return value(r, b.amounts(a)) }))
	}
	p.line("")
	p.table(columns, nil)
}

func appFields(p *page, rows []report.App) []field[report.App] {
	return slices.Concat([]field[report.App]{
		textField("cluster", func(a report.App) string { return a.Cluster }),
		textField("app", func(a report.App) string { return a.App }),
		textField("user", func(a report.App) string { return a.User }),
		textField("queue", func(a report.App) string { return a.Queue }),
		textField("labels", appLabels),
		timeField(p, "start", func(a report.App) time.Time { return a.Start }),
		timeField(p, "end", func(a report.App) time.Time { return a.End }),
		intField("containers", func(a report.App) int64 { return a.Containers }),
		intField("used_containers", func(a report.App) int64 { return a.UsedContainers }),
		intField("reserved_containers", func(a report.App) int64 { return a.ReservedContainers }),
		intField("pending_containers", func(a report.App) int64 { return a.PendingContainers }),
		floatField("queue_usage_percent", func(a report.App) float64 { return a.QueueUsagePercent }),
		floatField("cluster_usage_percent", func(a report.App) float64 { return a.ClusterUsagePercent }),
	}, amountFields(rows, appBooks...), secondsFields(rows, appSecondsBooks...))
}
