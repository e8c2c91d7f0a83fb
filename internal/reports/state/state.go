// Package state holds the reports on what labels, nodes, queues and applications hold at an instant.
package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Params are those of most reports on an instant.
type Params struct {
	report.Question
	Arithmetic
}

// Arithmetic holds the parameters that say how resources are compared and rounded.
type Arithmetic struct {
	Calculator        string              `param:"calculator,NAME,heading" choices:"dominant,memory" help:"dominant or memory, in place of the cluster's calculator"`
	MinimumAllocation resources.Resources `param:"minimum-allocation,RESOURCES,heading" help:"round guarantees down to multiples of this, such as cpu=1,memory=1Gi"`
}

// settings is the configuration in force, with the arithmetic that was asked for.
type settings struct {
	*query.Settings
	Arithmetic
}

func (s settings) calculatorName(cluster string) string {
	return cmp.Or(s.Calculator, s.Calculators[cluster], events.CalculatorDominant)
}

func (s settings) calculator(cluster string, capacity resources.Resources) resources.Calculator {
	if s.calculatorName(cluster) == events.CalculatorMemory {
		return resources.MemoryCalculator()
	}
	return resources.DominantCalculator(capacity)
}

// ratio compares two parts of a capacity by the cluster's calculator.
func (s settings) ratio(cluster string, capacity, part, whole resources.Resources) float64 {
	return s.calculator(cluster, capacity).Divide(capacity, part, whole)
}

// labelStates is every label that exists at an instant, in the question's clusters, whatever its other filters.
type labelStates struct {
	settings
	held map[query.Key]query.Books
}

func labelOf(key query.Key) query.Key { return query.Key{Cluster: key.Cluster, Label: key.Label} }

func readLabels(v *query.View, arithmetic Arithmetic) (*labelStates, error) {
	configured, err := v.Settings(v.Instant())
	if err = cmp.Or(err, checkResources(v, "minimum-allocation", arithmetic.MinimumAllocation)); err != nil {
		return nil, err
	}
	labels := &labelStates{settings{configured, arithmetic}, map[query.Key]query.Books{}}
	for label := range configured.Named {
		labels.held[label] = query.Books{}
	}
	holdings, err := v.WholeClusters().State(v.Instant(), "cluster", "label")
	for _, h := range holdings {
		if h.Posted {
			labels.held[h.Key] = h.Books
		}
	}
	return labels, err
}

func checkResources(v *query.View, param string, size resources.Resources) error {
	return v.CheckResources(param, slices.Sorted(maps.Keys(maps.Collect(size.All())))...)
}

func (l *labelStates) capacity(label query.Key) resources.Resources {
	return l.held[label][ledger.Capacity].Resources()
}

// matching lists, cluster by cluster, the labels that pass the filter. One that is asked for and that no cluster knows
// is listed all the same.
func (l *labelStates) matching(v *query.View) [][]query.Key {
	labels := slices.Collect(maps.Keys(l.held))
	if v.Label != nil {
		if len(labels) == 0 {
			labels = report.Map(v.Clusters, func(cluster string) query.Key { return query.Key{Cluster: cluster} })
		}
		if known := slices.DeleteFunc(slices.Clone(labels), func(k query.Key) bool { return k.Label != *v.Label }); len(known) > 0 {
			labels = known
		}
		labels = report.Map(labels, func(k query.Key) query.Key { return query.Key{Cluster: k.Cluster, Label: *v.Label} })
	}
	slices.SortFunc(labels, query.Key.Compare)
	return runs(slices.Compact(labels), func(k query.Key) string { return k.Cluster })
}

// runs cuts a list where its items' key changes.
func runs[Item any, Key comparable](items []Item, key func(Item) Key) (all [][]Item) {
	for start, end := 0, 1; end <= len(items); end++ {
		if end == len(items) || key(items[end]) != key(items[start]) {
			all, start = append(all, items[start:end]), end
		}
	}
	return all
}

// balance is one or more labels' or nodes' books. What is available and overcommitted is worked out for each, and then summed.
type balance struct {
	query.Books
	available, overcommitted resources.Resources
}

func balanceOf(all ...query.Books) (sum balance) {
	var available, overcommitted query.Quantity
	for _, held := range all {
		var left query.Quantity
		left.Add(held[ledger.Capacity], 1)
		left.Add(held[ledger.Allocated], -1)
		for resource, amount := range left {
			if amount.Sign() > 0 {
				available.Add(query.Quantity{resource: amount}, 1)
			} else {
				overcommitted.Add(query.Quantity{resource: amount}, -1)
			}
		}
		sum.Add(&held, 1)
	}
	sum.available, sum.overcommitted = available.Resources(), overcommitted.Resources()
	return sum
}

func (l *labelStates) balance(labels []query.Key) balance {
	return balanceOf(report.Map(labels, func(label query.Key) query.Books { return l.held[label] })...)
}

// Books is what a label or node holds at an instant.
type Books struct {
	Capacity      report.Amounts `json:"capacity"`
	Allocated     report.Amounts `json:"allocated"`
	Reserved      report.Amounts `json:"reserved"`
	Available     Free           `json:"available" nullable:"true" doc:"What is free on the nodes. Null if allocations on no known node make that unknown."`
	Overcommitted report.Amounts `json:"overcommitted"`
	// Load is allocated over capacity by the cluster's calculator, and 0 with no capacity.
	Load float64 `json:"load"`
}

func (s settings) books(cluster string, b balance) Books {
	capacity, allocated := b.Books[ledger.Capacity], b.Books[ledger.Allocated]
	return Books{
		Capacity: capacity.Amounts(), Allocated: allocated.Amounts(), Reserved: b.Books[ledger.Reserved].Amounts(),
		Available: new(report.AmountsOf(b.available)), Overcommitted: report.AmountsOf(b.overcommitted),
		Load: s.ratio(cluster, capacity.Resources(), allocated.Resources(), capacity.Resources()),
	}
}

// exactLoad is empty where there is no capacity to compare with.
func (b Books) exactLoad() string { return render.If(len(b.Capacity) > 0, render.Float(b.Load)) }

// withClusterSums puts each cluster's sum after its rows, unless it has only one.
func withClusterSums[Row any](result *report.Result[Row], cluster func(Row) string) (lines []render.Summed[Row]) {
	for i, rows := range runs(result.Rows, cluster) {
		lines = append(lines, render.WithTotals(rows, result.Clusters[i])...)
	}
	return lines
}

func exclusivity(exclusive bool) string {
	if exclusive {
		return "exclusive"
	}
	return "non-exclusive"
}
