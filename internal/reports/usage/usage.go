// Package usage holds the reports on what was held over a window, and by which containers.
package usage

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

const noUsage = "Nothing that matches was held in this window." + render.SpanHint

// Totals shows allocated resource-hours, a row for each group and step.
var Totals = &define.Report[Params, Usage]{
	Name: "usage", Summary: "Add up resource-seconds over a window",
	Example: `  allocledger usage --month 2026-03 --by queue
  allocledger usage --from -7d --to now --by label --step day --tz Europe/Berlin
  allocledger usage --month 2026-03 --by tag.team --as-of 81234 -o csv
  allocledger usage --month 2026-03 --by tag.team --since 81234`,
	Takes: report.Filters + report.Window + "by step top rank-by since cost", ForTeams: true, Answer: answerUsage,
	Title: "Usage", Empty: noUsage, Table: usageTable, Columns: usageColumns,
}

// Params are those of Totals.
type Params struct {
	report.Question
	report.Grouping
	report.Stepping
	report.Costing
	Top    int64  `param:"top,N,positive" help:"keep the N largest groups and sum the rest in one row"`
	RankBy string `param:"rank-by,RESOURCE" help:"the resource that top ranks by (default cpu, or memory if there is none)"`
	Since  *int64 `param:"since,SEQUENCE" help:"also show what was reported as of this sequence, and the adjustment"`
}

// hasCapacity reports whether the question is one that capacity applies to: capacity has no owner.
func (p *Params) hasCapacity() bool {
	return !p.OnlyContainers() && !slices.ContainsFunc(p.By, func(key string) bool { return key != "cluster" && key != "label" && key != "node" })
}

// Usage is a row of usage: one group in one step.
type Usage struct {
	Start time.Time    `json:"start"`
	End   time.Time    `json:"end"`
	Group report.Group `json:"-"`
	Other bool         `json:"other,omitempty" doc:"The row sums the groups that top leaves out."`
	report.Seconds
	CapacitySeconds report.Amounts   `json:"capacity_seconds,omitzero"`
	Utilization     report.Fractions `json:"utilization,omitempty" doc:"Allocated over capacity seconds, where there was capacity."`
	Share           report.Fractions `json:"share,omitempty" doc:"The group's part of the step's allocated seconds."`
	Change
	report.Cost
}

type usageFields Usage

// MarshalJSON puts the group's keys first.
func (u Usage) MarshalJSON() ([]byte, error) { return report.MarshalGrouped(u.Group, usageFields(u)) }

// UnmarshalJSON is the reverse of MarshalJSON.
func (u *Usage) UnmarshalJSON(text []byte) error {
	return report.UnmarshalGrouped(text, &u.Group, (*usageFields)(u))
}

// otherGroup is each key's value in the row that sums the groups which top leaves out.
const otherGroup = "<other>"

// group is one group's usage, by step.
type group struct {
	values []string
	other  bool
	steps  map[int]*cell
}

type cell struct {
	current, reported query.Books
	cost              billing.Cost
}

func (g *group) cell(step int) *cell {
	if g.steps[step] == nil {
		g.steps[step] = new(cell)
	}
	return g.steps[step]
}

// tally gathers a usage report.
type tally struct {
	Params
	boundaries []int64
	groups     map[string]*group
	cells      int
}

func answerUsage(v *query.View, params Params) (*report.Result[Usage], error) {
	if params.VisibleTeams = v.VisibleTeams; params.Top > 0 && len(params.By) == 0 {
		return nil, report.Wrong("top", "needs groups to rank; give by")
	}
	resource := resources.CanonicalName(params.RankBy)
	if err := cmp.Or(v.CheckGrouping(params.By), v.CheckResources("rank-by", resource)); err != nil {
		return nil, err
	}
	from, to, err := v.DefaultWindow()
	if err != nil {
		return nil, err
	}
	boundaries, err := params.Step.Boundaries(from, to, v.Now)
	if err != nil {
		return nil, err
	}
	t := tally{Params: params, boundaries: boundaries, groups: map[string]*group{}}
	money, err := v.Priced(params.Cost)
	if err == nil {
		err = t.load(v)
	}
	if err != nil {
		return nil, err
	}
	groups := slices.SortedFunc(maps.Values(t.groups), func(a, b *group) int { return slices.Compare(a.values, b.values) })
	if params.Top > 0 {
		groups = keepTop(groups, params.Top, resource)
	}
	rows, err := t.rows(groups, v.Budget())
	if err != nil {
		return nil, err
	}
	result := report.NewResult(v.FrameOver(from, to), rows)
	result.Since, result.Money = params.Since, money
	result.Uncovered, err = v.Uncovered(from, to, false)
	return result, err
}

func (t *tally) group(values []string) *group {
	key := strings.Join(values, "\x00")
	if t.groups[key] == nil {
		t.groups[key] = &group{values: values, steps: map[int]*cell{}}
	}
	return t.groups[key]
}

func (t *tally) load(v *query.View) error {
	for step := 0; len(t.By) == 0 && step < len(t.boundaries)-1; step++ {
		t.group(nil).cell(step)
	}
	if t.Since != nil {
		earlier, err := v.Earlier("since", *t.Since)
		if err == nil {
			err = t.loadSide(earlier, false, func(c *cell) *query.Books { return &c.reported })
		}
		if err != nil {
			return err
		}
	}
	return t.loadSide(v, t.Cost, func(c *cell) *query.Books { return &c.current })
}

func (t *tally) loadSide(v *query.View, priced bool, side func(*cell) *query.Books) error {
	return v.PricedUsage(t.By, t.boundaries, priced, func(values []string, step int, used *query.Books, cost *billing.Cost) error {
		if !t.hasCapacity() {
			used[ledger.Capacity] = nil
		}
		if !used.Any(query.Quantity.HasResources) {
			return nil
		}
		if t.cells++; t.cells > query.MaxRows {
			return query.ErrTooManyRows
		}
		c := t.group(values).cell(step)
		*side(c) = *used
		c.cost.Include(cost)
		return nil
	})
}

// keepTop orders groups by what they were allocated over the whole window, and sums all but the first few.
func keepTop(groups []*group, top int64, resource string) []*group {
	totals := map[*group]query.Quantity{}
	var all query.Quantity
	for _, g := range groups {
		var total query.Quantity
		for _, c := range g.steps {
			total.Add(c.current[ledger.Allocated], 1)
		}
		totals[g] = total
		all.Add(total, 1)
	}
	if resource == "" {
		if resource = resources.Memory; all[resources.CPU] != nil {
			resource = resources.CPU
		}
	}
	used := func(g *group) *big.Int { return totals[g].Get(resource) }
	slices.SortStableFunc(groups, func(a, b *group) int { return used(b).Cmp(used(a)) })
	if int64(len(groups)) <= top {
		return groups
	}
	other := &group{values: slices.Repeat([]string{otherGroup}, len(groups[0].values)), other: true, steps: map[int]*cell{}}
	for _, g := range groups[top:] {
		for step, c := range g.steps {
			other.cell(step).current.Add(&c.current, 1)
			other.cell(step).reported.Add(&c.reported, 1)
			other.cell(step).cost.Include(&c.cost)
		}
	}
	return append(groups[:top], other)
}

// rows come step by step, with the groups in their order.
func (t *tally) rows(groups []*group, budget *query.Budget) (rows []Usage, err error) {
	totals := make([]query.Quantity, len(t.boundaries))
	for _, g := range groups {
		for step, c := range g.steps {
			totals[step].Add(c.current[ledger.Allocated], 1)
		}
	}
	for _, g := range groups {
		for step, c := range g.steps { // A row has a share of every resource that any group has.
			if err := budget.Bytes(c.current.Bytes() + 2*c.reported.Bytes() + totals[step].Bytes()); err != nil {
				return nil, err
			}
		}
	}
	for _, g := range groups {
		values := report.NewGroup(t.By, g.values)
		for step, c := range g.steps {
			allocated := c.current[ledger.Allocated]
			row := Usage{
				Start: t.Time(t.boundaries[step]), End: t.Time(t.boundaries[step+1]), Group: values, Other: g.other,
				Seconds: c.current.Seconds(), Share: allocated.Over(totals[step]),
			}
			if capacity := c.current[ledger.Capacity]; t.hasCapacity() {
				row.CapacitySeconds, row.Utilization = capacity.Seconds(), allocated.Over(capacity)
			}
			if t.Since != nil {
				row.Change = changeOf(&c.current, &c.reported)
			}
			if t.Cost {
				row.Cost = query.CostOf(&c.cost)
			}
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b Usage) int { return a.Start.Compare(b.Start) })
	return rows, nil
}
