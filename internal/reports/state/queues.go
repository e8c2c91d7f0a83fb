package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Queues shows what each queue uses over what it is guaranteed.
var Queues = &define.Report[Params, Queue]{
	Name: "queues", Summary: "Show each queue's guarantee and use, label by label",
	Example: `  allocledger queues --queue root.batch --minimum-allocation cpu=1,memory=1Gi`,
	Takes:   "cluster label queue at calculator minimum-allocation", Answer: answerQueues, ShowsLastSight: true,
	Title: "Queues", Empty: "No queue that matches has a share or holds anything at this time." + render.SpanHint, Table: queuesTable,
	Columns: func(p *render.Page, _ Params, rows []Queue) []render.Column {
		return render.Fields(p, rows, "cluster label queue share configured used_capacity_percent absolute_used_capacity_percent guaranteed used reserved pending")
	},
}

// Queue is a row of queues: one queue, with its children, on one label.
type Queue struct {
	Cluster    string         `json:"cluster"`
	Label      string         `json:"label"`
	Queue      string         `json:"queue"`
	Share      json.Number    `json:"share" doc:"The guaranteed fraction of the label. Unless configured, the sum of the children's."`
	Configured bool           `json:"configured" doc:"Whether an event gave this queue its share."`
	Guaranteed report.Amounts `json:"guaranteed"`
	Used       report.Amounts `json:"used"`
	Reserved   report.Amounts `json:"reserved"`
	Pending    report.Amounts `json:"pending"`
	// UsedCapacityPercent is used over guaranteed, and AbsoluteUsedCapacityPercent used over the label's capacity.
	UsedCapacityPercent         float64 `json:"used_capacity_percent"`
	AbsoluteUsedCapacityPercent float64 `json:"absolute_used_capacity_percent"`
}

func answerQueues(v *query.View, params Params) (*report.Result[Queue], error) {
	all, err := readLabels(v, params.Arithmetic)
	if err != nil {
		return nil, err
	}
	queues, err := readQueues(v, all.Settings)
	if err != nil {
		return nil, err
	}
	var rows []Queue
	budget := v.Budget()
	for _, label := range slices.Concat(all.matching(v)...) {
		capacity, shares := all.capacity(label), withParents(all.Shares[label])
		capacityBytes := all.held[label][ledger.Capacity].Bytes()
		for _, queue := range slices.SortedFunc(maps.Keys(queues[label]), compareQueues) {
			if v.Queue != "" && !strings.HasPrefix(queue+".", v.Queue+".") {
				continue
			}
			held, share := queues[label][queue], cmp.Or(shares[queue], new(big.Rat))
			if err := budget.Row(len(queue) + held.Bytes() + capacityBytes); err != nil {
				return nil, err
			}
			places, _ := share.FloatPrec()
			used, guaranteed := held[ledger.Allocated].Resources(), all.guarantee(capacity, share)
			rows = append(rows, Queue{
				Cluster: label.Cluster, Label: label.Label, Queue: queue,
				Share: json.Number(share.FloatString(places)), Configured: all.Shares[label][queue] != nil, Guaranteed: report.AmountsOf(guaranteed),
				Used: held[ledger.Allocated].Amounts(), Reserved: held[ledger.Reserved].Amounts(), Pending: held[ledger.Pending].Amounts(),
				UsedCapacityPercent:         100 * all.ratio(label.Cluster, capacity, used, guaranteed),
				AbsoluteUsedCapacityPercent: 100 * all.ratio(label.Cluster, capacity, used, capacity),
			})
		}
	}
	return report.NewResult(v.FrameAt(), rows), nil
}

// readQueues returns, by label, what each queue holds with its descendants, for those that have a share or hold
// something, and their ancestors.
func readQueues(v *query.View, configured *query.Settings) (map[query.Key]map[string]query.Books, error) {
	queues := map[query.Key]map[string]query.Books{}
	budget := v.Budget()
	add := func(label query.Key, queue string, held query.Books) (err error) {
		if queues[label] == nil {
			queues[label] = map[string]query.Books{}
		}
		for _, name := range lineage(queue) {
			sum, known := queues[label][name]
			sum.Add(&held, 1)
			if queues[label][name] = sum; !known {
				err = budget.Row(held.Bytes())
			}
		}
		return err
	}
	for label, shares := range configured.Shares {
		for queue := range shares {
			if err := add(label, queue, query.Books{}); err != nil {
				return nil, err
			}
		}
	}
	holdings, err := v.State(v.Instant(), "cluster", "label", "queue")
	for i := 0; i < len(holdings) && err == nil; i++ {
		if h := holdings[i]; h.Queue != "" && h.Books.Any(func(q query.Quantity) bool { return q.Count() > 0 }) {
			err = add(labelOf(h.Key), h.Queue, h.Books)
		}
	}
	return queues, err
}

// withParents gives each queue that has no share of its own the sum of its children's.
func withParents(own map[string]*big.Rat) map[string]*big.Rat {
	shares := maps.Clone(own)
	for queue, share := range own {
		for _, ancestor := range lineage(queue)[1:] {
			if own[ancestor] != nil { // It stands for all below it.
				break
			}
			shares[ancestor] = new(big.Rat).Add(cmp.Or(shares[ancestor], new(big.Rat)), share)
		}
	}
	return shares
}

// guarantee rounds down in every resource, so that what the memory calculator does not enforce is still shown.
func (l *labelStates) guarantee(capacity resources.Resources, share *big.Rat) resources.Resources {
	return resources.DominantCalculator(capacity).MultiplyAndNormalizeDown(capacity, share, l.MinimumAllocation)
}

// lineage returns a queue and then its ancestors, nearest first.
func lineage(queue string) []string {
	queues := []string{queue}
	for dot := strings.LastIndexByte(queue, '.'); dot > 0; dot = strings.LastIndexByte(queue[:dot], '.') {
		queues = append(queues, queue[:dot])
	}
	return queues
}

// compareQueues puts each queue's descendants straight after it.
func compareQueues(a, b string) int {
	return slices.Compare(strings.Split(a, "."), strings.Split(b, "."))
}

func queuesTable(p *render.Page, _ Params, result *report.Result[Queue]) {
	rows := result.Rows
	columns := []render.Column{
		render.Words("CLUSTER", rows, func(q Queue) string { return q.Cluster }).When(p.Cluster == ""),
		render.Words("LABEL", rows, func(q Queue) string { return render.LabelName(q.Label) }),
		render.Words("QUEUE", rows, func(q Queue) string { return q.Queue }),
		render.Figures("SHARE", rows, func(q Queue) string { return render.If(q.share() > 0 || q.Configured, render.Percent(q.share())) }).Or("-"),
	}
	for _, r := range render.ShownIn(append(report.Map(rows, func(q Queue) report.Amounts { return q.Used }),
		report.Map(rows, func(q Queue) report.Amounts { return q.Guaranteed })...)...) {
		used := render.Numbers(render.Header(r.Units().Amount), rows, func(q Queue) *big.Rat { return r.Amount(q.Used) })
		columns = append(columns, used.Over(render.Numbers("", rows, func(q Queue) *big.Rat {
			if !q.knowsGuarantee() {
				return nil
			}
			return r.Amount(q.Guaranteed)
		}).Or(render.Unknown)))
	}
	p.Table(append(columns,
		render.Figures("OF GUARANTEE", rows, func(q Queue) string {
			return cmp.Or(render.If(!q.knowsGuarantee(), render.Unknown), render.If(len(q.Guaranteed) == 0, "-"), render.Bar(q.UsedCapacityPercent/100, barWidth))
		}),
		render.Figures("OF LABEL", rows, func(q Queue) string { return usedPercent(q.AbsoluteUsedCapacityPercent, q.Used) }),
		render.Words("RESERVED", rows, func(q Queue) string { return q.Reserved.Describe() }).IfAny(),
		render.Words("PENDING", rows, func(q Queue) string { return q.Pending.Describe() }).IfAny(),
	), nil)
	p.Line("\nAmounts are used / guaranteed. A parent queue includes its children.")
}

func (q Queue) share() float64 {
	share, _ := q.Share.Float64()
	return share
}

// knowsGuarantee tells a guarantee of nothing from one whose share or capacity was never reported.
func (q Queue) knowsGuarantee() bool {
	if q.share() == 0 {
		return q.Configured
	}
	// A guarantee may be rounded down to nothing, on a label that has capacity.
	return len(q.Guaranteed) > 0 || q.AbsoluteUsedCapacityPercent > 0
}

// usedPercent tells a zero that comes from a zero divisor from one that comes from using nothing.
func usedPercent(value float64, used report.Amounts) string {
	return cmp.Or(render.If(value == 0 && len(used) > 0, render.Unknown), render.Percent(value/100))
}
