package usage

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

type usageLine = render.Summed[Usage]

func (u Usage) group() report.Group { return u.Group }

// orZero lets a row that has no seconds count as zeros.
func orZero(seconds *report.Seconds) *report.Seconds { return cmp.Or(seconds, new(report.Seconds)) }

func sumSeconds[Row any](rows []Row, seconds func(Row) *report.Seconds) *report.Seconds {
	all := report.Map(report.Map(rows, seconds), orZero)
	return &report.Seconds{
		Allocated: report.Sum(all, func(s *report.Seconds) report.Amounts { return s.Allocated }),
		Reserved:  report.Sum(all, func(s *report.Seconds) report.Amounts { return s.Reserved }),
		Pending:   report.Sum(all, func(s *report.Seconds) report.Amounts { return s.Pending }),
		Preempted: report.Sum(all, func(s *report.Seconds) report.Amounts { return s.Preempted }),
	}
}

func usageTable(p *render.Page, params Params, result *report.Result[Usage]) {
	rows := result.Rows
	total := Usage{
		Seconds:         *sumSeconds(rows, func(u Usage) *report.Seconds { return &u.Seconds }),
		CapacitySeconds: report.Sum(rows, func(u Usage) report.Amounts { return u.CapacitySeconds }),
		Change:          sumChanges(rows, func(u Usage) Change { return u.Change }),
	}
	if len(report.ResourcesIn(total.Allocated, total.Reserved, total.Pending, total.CapacitySeconds)) == 0 && p.Since == nil {
		p.Nothing(noUsage)
		return
	}
	compared := total
	if anyClusterLacksCapacity(rows) {
		compared.CapacitySeconds = nil
	}
	lines := render.WithTotals(rows, compared)
	columns := keyColumns(p, params, lines)
	for _, r := range render.ShownIn(total.Allocated, total.CapacitySeconds, total.Reported.Allocated) {
		columns = append(columns, resourceColumns(p, params, lines, r)...)
	}
	p.Table(append(columns, render.CostColumn(p, lines, func(u Usage) report.Cost { return u.Cost })), render.RuleAbove(len(rows)))
	otherBooks(p, total.CapacitySeconds, &total.Seconds, report.Sum(rows, func(u Usage) report.Amounts { return u.Unpriced }))
	if p.Since != nil {
		p.Line("\nREPORTED is the allocated usage as of sequence %d, and ADJUSTMENT what has changed since.", *p.Since)
	}
}

// anyClusterLacksCapacity reports whether a total would set one cluster's usage against only the others' capacity.
func anyClusterLacksCapacity(rows []Usage) bool {
	reported := map[string]bool{}
	for _, u := range rows {
		if len(u.CapacitySeconds) > 0 {
			reported[u.Group["cluster"]] = true
		}
	}
	return slices.ContainsFunc(rows, func(u Usage) bool { return !u.Other && len(u.Allocated) > 0 && !reported[u.Group["cluster"]] })
}

func keyColumns(p *render.Page, params Params, lines []usageLine) []render.Column {
	columns := render.GroupColumns(params.By, lines, Usage.group)
	for _, c := range columns {
		for i, l := range lines {
			if c.Cells[i] == otherGroup && !l.Row.Other {
				c.Cells[i] = strconv.Quote(otherGroup)
			} else if l.Total && params.Step != "" {
				c.Cells[i] = ""
			}
		}
	}
	return append([]render.Column{render.StepColumn(p, params.Step, lines, func(l usageLine) time.Time { return l.Row.Start }).Or("total")}, columns...)
}

func resourceColumns(p *render.Page, params Params, lines []usageLine, r report.Resource) []render.Column {
	hours := render.Numbers(render.Header(r.Units().Hours), lines, func(l usageLine) *big.Rat { return r.Hours(l.Row.Allocated) })
	if params.Since != nil {
		return withChanges(p, hours, r, lines, func(l usageLine) Change { return l.Row.Change })
	}
	share := func(u Usage) string {
		return cmp.Or(render.If(u.Share[string(r)] > 0, render.Percent(u.Share[string(r)])), "-")
	}
	utilisation := func(l usageLine) string { return render.Utilisation(r, l.Row.Allocated, l.Row.CapacitySeconds, 6) }
	return []render.Column{
		hours,
		render.Figures("SHARE", lines, render.OrTotal(share, "")).When(len(params.By) > 0),
		render.Figures("UTILISATION", lines, utilisation).When(params.hasCapacity()),
	}
}

// otherBooks states the totals of the books that a table of allocated usage has no columns for.
func otherBooks(p *render.Page, capacity report.Amounts, total *report.Seconds, unpriced report.Amounts) {
	if len(unpriced)+len(capacity)+len(total.Reserved)+len(total.Pending)+len(total.Preempted) > 0 {
		p.Line("")
	}
	p.Fact("Capacity", describeHours(capacity))
	p.Fact("Also reserved", describeHours(total.Reserved))
	p.Fact("Also pending", describeHours(total.Pending))
	p.Fact("Preempted", describeHours(total.Preempted))
	p.Fact("With no rate", describeHours(unpriced))
}

func describeHours(seconds report.Amounts) string {
	return strings.Join(report.Map(report.ResourcesIn(seconds), func(r report.Resource) string {
		hours := decimal.Format(r.Hours(seconds), decimal.PlacesFor(r.Hours(seconds)), false)
		return hours + " " + strings.TrimSuffix(r.Units().Hours, render.If(hours == "1", "s"))
	}), ", ")
}

func usageColumns(p *render.Page, params Params, rows []Usage) []render.Column {
	columns := append(render.Fields(p, rows, "start end"), render.GroupFields(params.By, rows, Usage.group)...)
	for _, c := range render.Fields(p, rows, render.Join(" ",
		render.If(params.Top > 0, "other"), report.SecondsFields,
		render.If(params.Since != nil, changeFields),
		render.If(params.hasCapacity(), "capacity_seconds utilization"), render.If(len(params.By) > 0, "share"), p.CostFields(),
	)) {
		if strings.HasPrefix(c.Header, "share_") {
			c = c.Or("0")
		}
		for i, u := range rows { // A capacity that was never reported is not 0.
			c.Cells[i] = render.If(len(u.CapacitySeconds) > 0 || !strings.HasPrefix(c.Header, "capacity_"), c.Cells[i])
		}
		columns = append(columns, c)
	}
	// Spreadsheets keep a time with an offset as text, and take this one as a date.
	return append(columns, render.Words("local_start", rows, func(u Usage) string { return p.WallTime(u.Start) }))
}
