package state

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Apps shows an application's usage report, once for each cluster that knows its id.
var Apps = &define.Report[AppParams, App]{
	Name: "app", Summary: "Show an application's usage report",
	Example: `  allocledger app application_1772355600000_0042
  allocledger app etl --cluster prod --at '2026-03-10 03:12'`,
	Takes: "app cluster at calculator minimum-allocation cost", Argument: "the application", Answer: answerApp,
	Title: "Application", Empty: "No application matches.", Table: appTable,
	Columns: func(p *render.Page, _ AppParams, rows []App) []render.Column {
		return render.Fields(p, rows, `cluster app user queue labels start end containers used_containers reserved_containers pending_containers
			queue_usage_percent cluster_usage_percent used reserved needed pending `+report.SecondsFields+p.CostFields(), render.Words("labels", rows, App.labels))
	},
}

// AppParams are those of Apps.
type AppParams struct {
	Params
	report.Costing
}

// App is an application's usage report. There is one row for each cluster that knows the id.
type App struct {
	Cluster             string         `json:"cluster"`
	App                 string         `json:"app"`
	User                string         `json:"user"`
	Queue               string         `json:"queue"`
	Labels              []string       `json:"labels" nullable:"false" doc:"The labels that it uses or has used."`
	Start               time.Time      `json:"start"`
	End                 time.Time      `json:"end,omitzero" doc:"When its last container ended, if none is left."`
	Containers          int64          `json:"containers" doc:"How many it has had."`
	UsedContainers      int64          `json:"used_containers"`
	ReservedContainers  int64          `json:"reserved_containers"`
	PendingContainers   int64          `json:"pending_containers"`
	Used                report.Amounts `json:"used"`
	Reserved            report.Amounts `json:"reserved"`
	Needed              report.Amounts `json:"needed" doc:"Used plus reserved."`
	Pending             report.Amounts `json:"pending"`
	QueueUsagePercent   float64        `json:"queue_usage_percent"`
	ClusterUsagePercent float64        `json:"cluster_usage_percent"`
	report.Seconds
	report.Cost
}

func answerApp(v *query.View, params AppParams) (*report.Result[App], error) {
	at := v.Instant()
	labels, err := readLabels(v, params.Arithmetic)
	money, more := v.Priced(params.Cost)
	if err = cmp.Or(err, more); err != nil {
		return nil, err
	}
	lifetimes, err := v.Lifetimes(at)
	if err != nil {
		return nil, err
	}
	if len(lifetimes) == 0 {
		return nil, report.Refuse(report.ErrNotFound, "the application %q had held nothing by %s; `allocledger usage --by app` lists the applications",
			params.App, v.Time(at).Format(time.RFC3339))
	}
	holdings, err := v.State(at, "cluster", "label", "queue")
	if err != nil {
		return nil, err
	}
	used, costs := map[string]query.Books{}, map[string]*billing.Cost{}
	err = v.PricedUsage([]string{"cluster"}, []int64{0, at}, params.Cost, func(cluster []string, _ int, books *query.Books, cost *billing.Cost) error {
		used[cluster[0]], costs[cluster[0]] = *books, cost
		return nil
	})
	result := report.NewResult(v.FrameAt(), report.Map(lifetimes, func(life query.Lifetime) App {
		row := App{
			Cluster: life.Cluster, App: params.App, User: life.User, Queue: life.Queue, Labels: life.Labels,
			Start: v.Time(life.Start), Containers: life.Containers, Seconds: new(used[life.Cluster]).Seconds(),
		}
		if labels.fillApp(&row, holdings); life.End <= at {
			row.End = v.Time(life.End)
		}
		if params.Cost {
			row.Cost = query.CostOf(costs[life.Cluster])
		}
		return row
	}))
	result.Money = money
	return result, err
}

// fillApp adds what the application holds, from its holdings by cluster, label and queue.
func (l *labelStates) fillApp(row *App, holdings []query.Holding) {
	var held query.Books
	var clusterCapacity, labelCapacity, guaranteed resources.Resources
	for label := range l.held {
		if label.Cluster == row.Cluster {
			clusterCapacity = clusterCapacity.Add(l.capacity(label))
		}
	}
	counted := map[query.Key]bool{}
	for _, h := range holdings {
		if h.Cluster != row.Cluster {
			continue
		}
		if held.Add(&h.Books, 1); h.Books[ledger.Allocated].Count() == 0 {
			continue
		}
		label := labelOf(h.Key)
		if guaranteed = guaranteed.Add(l.guarantee(l.capacity(label), cmp.Or(withParents(l.Shares[label])[h.Queue], new(big.Rat)))); !counted[label] {
			counted[label], labelCapacity = true, labelCapacity.Add(l.capacity(label))
		}
	}
	used, reserved := held[ledger.Allocated].Resources(), held[ledger.Reserved].Resources()
	row.UsedContainers, row.ReservedContainers, row.PendingContainers = held[ledger.Allocated].Count(), held[ledger.Reserved].Count(), held[ledger.Pending].Count()
	row.Used, row.Reserved, row.Needed = report.AmountsOf(used), report.AmountsOf(reserved), report.AmountsOf(used.Add(reserved))
	row.Pending = held[ledger.Pending].Amounts()
	row.ClusterUsagePercent = 100 * l.ratio(row.Cluster, clusterCapacity, used, clusterCapacity)
	row.QueueUsagePercent = 100 * l.ratio(row.Cluster, labelCapacity, used, guaranteed)
}

func (a App) labels() string { return strings.Join(report.Map(a.Labels, render.LabelName), ", ") }

func appTable(p *render.Page, _ AppParams, result *report.Result[App]) {
	for i, a := range result.Rows {
		if i > 0 {
			p.Line("")
		}
		p.Fact("Cluster", render.If(p.Cluster == "", a.Cluster))
		p.Fact("User", a.User)
		p.Fact("Queue", a.Queue)
		p.Fact("Labels", a.labels())
		p.Fact("Started", p.Time(a.Start))
		p.Fact("Ended", render.If(!a.End.IsZero(), p.Time(a.End)+", after "+render.Age(a.End.Sub(a.Start))))
		p.Fact("Containers", fmt.Sprintf("%s used, %s reserved, %s pending; %s in all",
			render.Whole(a.UsedContainers), render.Whole(a.ReservedContainers), render.Whole(a.PendingContainers), render.Whole(a.Containers)))
		p.Fact("Of its queue", usedPercent(a.QueueUsagePercent, a.Used))
		p.Fact("Of the cluster", usedPercent(a.ClusterUsagePercent, a.Used))
		if a.Cost.Cost != "" {
			unpriced := strings.Join(report.Strings(report.ResourcesIn(a.Unpriced)), ", ")
			p.Fact("Cost", decimal.Format(billing.Exactly(a.Cost.Cost), *p.Decimals, false)+" "+p.Currency+render.If(unpriced != "", ", with no rate for some "+unpriced))
		}
		now := []render.Column{{Header: "NOW", Cells: []string{"used", "reserved", "needed", "pending"}}}
		soFar := []render.Column{{Header: "SO FAR", Cells: []string{"allocated", "reserved", "pending", "preempted"}}}
		for _, r := range render.ShownIn(a.Needed, a.Pending, a.Allocated, a.Seconds.Reserved, a.Seconds.Pending) {
			now = append(now, render.Numbers(render.Header(r.Units().Amount), []report.Amounts{a.Used, a.Reserved, a.Needed, a.Pending}, r.Amount))
			soFar = append(soFar, render.Numbers(render.Header(r.Units().Hours), []report.Amounts{a.Allocated, a.Seconds.Reserved, a.Seconds.Pending, a.Preempted}, r.Hours))
		}
		for _, columns := range [][]render.Column{now, soFar} {
			p.Line("")
			p.Table(columns, nil)
		}
	}
}
