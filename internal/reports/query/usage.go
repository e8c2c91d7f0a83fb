package query

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// otherGroup is each key's value in the row that sums the groups which top leaves out.
const otherGroup = "<other>"

// usageGroup is one group's usage, by step.
type usageGroup struct {
	values []string
	other  bool
	steps  map[int]*usageCell
}

type usageCell struct{ current, reported books }

func (g *usageGroup) cell(step int) *usageCell {
	if g.steps[step] == nil {
		g.steps[step] = new(usageCell)
	}
	return g.steps[step]
}

// usageTable gathers a usage report.
type usageTable struct {
	keys         []string
	boundaries   []int64
	withCapacity bool
	groups       map[string]*usageGroup
	cells        int
}

// Usage answers report.Usages.
func Usage(q *Question) (*report.Result[report.Usage], error) {
	from, to, err := q.usageWindow()
	if err != nil {
		return nil, err
	}
	table := usageTable{keys: q.list("by"), groups: map[string]*usageGroup{}, withCapacity: !q.filter.onlyContainers()}
	for _, key := range table.keys {
		if !report.IsGroupKey(key) {
			q.fail("by", "%q is not one of %s or tag.NAME", key, strings.Join(report.GroupKeys, ", "))
		}
		table.withCapacity = table.withCapacity && (key == "cluster" || key == "label" || key == "node")
	}
	var fits bool
	if table.boundaries, fits = stepBoundaries(from, to, choice(q.Params, "step", "hour", "day", "week", "month"), q.zone); !fits {
		q.fail("step", "the window has more than %d of them; take a longer step or a shorter window", maxSteps)
	}
	top := q.count("top", 1)
	if top > 0 && len(table.keys) == 0 {
		q.fail("top", "needs groups to rank; give by")
	}
	earlier := *q
	if earlier.asOf = q.sequence("since"); earlier.asOf > q.asOf {
		q.fail("since", "%d is after the sequence that the report is as of, %d", earlier.asOf, q.asOf)
	}
	if q.err != nil {
		return nil, q.err
	}

	frame := q.frameOver(from, to)
	if err := table.load(q, func(cell *usageCell) *books { return &cell.current }); err != nil {
		return nil, err
	}
	if q.has("since") {
		frame.Since = &earlier.asOf
		if err := table.load(&earlier, func(cell *usageCell) *books { return &cell.reported }); err != nil {
			return nil, err
		}
	}
	groups := slices.SortedFunc(maps.Values(table.groups), func(a, b *usageGroup) int { return slices.Compare(a.values, b.values) })
	if top > 0 {
		resource := resources.CanonicalName(q.Text("rank-by"))
		if err := q.checkRankResource(resource); err != nil {
			return nil, err
		}
		groups = keepTop(groups, top, resource)
	}
	return result(frame, table.rows(q, groups)), nil
}

// usageWindow runs from the first event until now, unless told otherwise.
func (q *Question) usageWindow() (from, to int64, err error) {
	first := q.now.UnixMilli()
	if !q.has("from") && !q.has("month") {
		s := q.statement()
		err = q.snapshot.Tx.QueryRow(q.ctx, `SELECT least(min(first_time), `+number(first)+`) FROM origins
			WHERE first_sequence <= `+number(q.asOf)+` AND `+s.inCluster("cluster"), s.arguments).Scan(&first)
	}
	from, to = q.window(first, q.now.UnixMilli())
	return from, to, err
}

// untilNow moves boundaries that lie ahead back to now, since what still runs counts only that far.
func (q *Question) untilNow(boundaries ...int64) []int64 {
	clamped := make([]int64, len(boundaries))
	for i, boundary := range boundaries {
		clamped[i] = min(boundary, q.now.UnixMilli())
	}
	return clamped
}

func (t *usageTable) group(values []string) *usageGroup {
	key := strings.Join(values, "\x00")
	if t.groups[key] == nil {
		t.groups[key] = &usageGroup{values: values, steps: map[int]*usageCell{}}
	}
	return t.groups[key]
}

func (t *usageTable) load(q *Question, side func(*usageCell) *books) error {
	boundaries := q.untilNow(t.boundaries...)
	groups, err := q.sums(t.keys, boundaries)
	if err != nil {
		return err
	}
	for _, g := range groups {
		err := g.eachUsage(boundaries, func(step int, used *books) error {
			if !t.withCapacity {
				used[capacityBook] = nil
			}
			if !used.any(quantity.hasResources) {
				return nil
			}
			if t.cells++; t.cells > maxRows {
				return errTooManyRows
			}
			*side(t.group(g.values).cell(step)) = *used
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(t.keys) == 0 {
		for step := range len(boundaries) - 1 {
			t.group(nil).cell(step)
		}
	}
	return nil
}

// checkRankResource catches a misspelt name, by which every group would tie.
func (q *Question) checkRankResource(resource string) error {
	if slices.Contains([]string{"", resources.CPU, resources.Memory, resources.GPU}, resource) {
		return nil
	}
	s := q.statement()
	sizes, err := column[int64](s, `SELECT id FROM sizes WHERE others ? `+s.text(resource)+` LIMIT 1`)
	if err == nil && len(sizes) == 0 {
		return report.Invalid(fmt.Sprintf("rank-by: no node or container has ever had %q; try cpu, memory or gpu", resource))
	}
	return err
}

// keepTop orders groups by what they were allocated over the whole window, and sums all but the first few.
func keepTop(groups []*usageGroup, top int64, resource string) []*usageGroup {
	totals := map[*usageGroup]quantity{}
	var all quantity
	for _, g := range groups {
		var total quantity
		for _, cell := range g.steps {
			total.add(cell.current[allocatedBook], 1)
		}
		totals[g] = total
		all.add(total, 1)
	}
	if resource == "" {
		if resource = resources.Memory; all[resources.CPU] != nil {
			resource = resources.CPU
		}
	}
	used := func(g *usageGroup) *big.Int { return totals[g].get(resource) }
	slices.SortStableFunc(groups, func(a, b *usageGroup) int { return used(b).Cmp(used(a)) })
	if int64(len(groups)) <= top {
		return groups
	}
	other := &usageGroup{values: slices.Repeat([]string{otherGroup}, len(groups[0].values)), other: true, steps: map[int]*usageCell{}}
	for _, g := range groups[top:] {
		for step, cell := range g.steps {
			other.cell(step).current.add(&cell.current, 1)
			other.cell(step).reported.add(&cell.reported, 1)
		}
	}
	return append(groups[:top], other)
}

// rows come step by step, with the groups in their order.
func (t *usageTable) rows(q *Question, groups []*usageGroup) (rows []report.Usage) {
	totals := make([]quantity, len(t.boundaries))
	for _, g := range groups {
		for step, cell := range g.steps {
			totals[step].add(cell.current[allocatedBook], 1)
		}
	}
	for _, g := range groups {
		values := map[string]string{}
		for i, key := range t.keys {
			values[key] = g.values[i]
		}
		for step, cell := range g.steps {
			allocated := cell.current[allocatedBook]
			row := report.Usage{
				Start: q.time(t.boundaries[step]), End: q.time(t.boundaries[step+1]), Group: values, Other: g.other,
				Seconds: cell.current.seconds(), Share: allocated.over(totals[step]),
			}
			if capacity := cell.current[capacityBook]; t.withCapacity {
				row.CapacitySeconds, row.Utilization = capacity.seconds(), allocated.over(capacity)
			}
			if q.has("since") {
				var adjustment books
				adjustment.add(&cell.current, 1)
				adjustment.add(&cell.reported, -1)
				row.Reported, row.Adjustment = new(cell.reported.seconds()), new(adjustment.seconds())
			}
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b report.Usage) int { return cmp.Compare(a.Start.UnixMilli(), b.Start.UnixMilli()) })
	return rows
}
