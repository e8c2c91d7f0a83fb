package render

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Queues shows what each queue uses over what it is guaranteed.
var Queues = View[report.Queue]{
	title: "Queues", empty: "No queue that matches has a share or holds anything at this time." + spanHint,
	cluster: queueCluster, table: queuesTable, fields: queueFields,
}

func queueCluster(q report.Queue) string            { return q.Cluster }
func queueUsed(q report.Queue) report.Amounts       { return q.Used }
func queueGuaranteed(q report.Queue) report.Amounts { return q.Guaranteed }

func queuesTable(p *page, result *report.Result[report.Queue]) {
	rows := result.Rows
	columns := []column{
		words("CLUSTER", rows, queueCluster).when(p.cluster == ""),
		words("LABEL", rows, func(q report.Queue) string { return labelName(q.Label) }),
		words("QUEUE", rows, func(q report.Queue) string { return cmp.Or(q.Queue, "<none>") }),
		figures("SHARE", rows, func(q report.Queue) string {
			if share, _ := q.Share.Float64(); share > 0 || q.Configured {
				return percent(share)
			}
			return "-"
		}),
	}
	for _, r := range shownIn(sum(rows, queueUsed), sum(rows, queueGuaranteed)) {
		used := numbers(header(r.unit()), rows, func(q report.Queue) *big.Rat { return r.amount(q.Used) })
		columns = append(columns, used.over(numbers("", rows, func(q report.Queue) *big.Rat {
			if !knowsGuarantee(q) {
				return nil
			}
			return r.amount(q.Guaranteed)
		}).or(unknown)))
	}
	p.table(append(columns,
		figures("OF GUARANTEE", rows, func(q report.Queue) string {
			switch {
			case !knowsGuarantee(q):
				return unknown
			case len(q.Guaranteed) == 0:
				return "-"
			default:
				return wideBar(q.UsedCapacityPercent / 100)
			}
		}),
		figures("OF LABEL", rows, func(q report.Queue) string { return usedPercent(q.AbsoluteUsedCapacityPercent, q.Used) }),
		words("RESERVED", rows, func(q report.Queue) string { return describe(q.Reserved) }).ifAny(),
		words("PENDING", rows, func(q report.Queue) string { return describe(q.Pending) }).ifAny(),
	), nil)
	p.line("\nAmounts are used / guaranteed. A parent queue includes its children.")
}

// knowsGuarantee tells a guarantee of nothing from one whose share or capacity was never reported.
func knowsGuarantee(q report.Queue) bool {
	share, _ := q.Share.Float64()
	if share == 0 {
		return q.Configured
	}
	// A guarantee may be rounded down to nothing, on a label that has capacity.
	return len(q.Guaranteed) > 0 || q.AbsoluteUsedCapacityPercent > 0
}

// usedPercent tells a zero that comes from a zero divisor from one that comes from using nothing.
func usedPercent(value float64, used report.Amounts) string {
	if value == 0 && len(used) > 0 {
		return unknown
	}
	return percent(value / 100)
}

func queueFields(_ *page, rows []report.Queue) []field[report.Queue] {
	return slices.Concat([]field[report.Queue]{
		textField("cluster", queueCluster),
		textField("label", func(q report.Queue) string { return labelName(q.Label) }),
		textField("queue", func(q report.Queue) string { return q.Queue }),
		{"share", func(q report.Queue) string { return q.Share.String() }},
		boolField("configured", func(q report.Queue) bool { return q.Configured }),
		floatField("used_capacity_percent", func(q report.Queue) float64 { return q.UsedCapacityPercent }),
		floatField("absolute_used_capacity_percent", func(q report.Queue) float64 { return q.AbsoluteUsedCapacityPercent }),
	}, amountFields(rows,
		book[report.Queue]{"guaranteed", queueGuaranteed},
		book[report.Queue]{"used", queueUsed},
		book[report.Queue]{"reserved", func(q report.Queue) report.Amounts { return q.Reserved }},
		book[report.Queue]{"pending", func(q report.Queue) report.Amounts { return q.Pending }},
	))
}
