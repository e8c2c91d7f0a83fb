package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// classKey groups by the class of billing that an account is in.
const classKey = "class"

// classing narrows a view to the accounts of some classes.
type classing struct {
	of       []int64 // by account: its class's place from 1, or 0 if it is left out
	accounts []int64
}

// usageByClass is like Usage, but also cuts and groups by what the terms say. It gives each part's start, rather than its step.
// Classes with the same cuts are read together, so that one term in the middle of a month costs only what it bears on.
func (v *View) usageByClass(
	classifier *billing.Classifier, cutsOf func(*billing.Class) []int64, keys []string, boundaries []int64,
	visit func(class *billing.Class, values []string, from int64, used *Books) error,
) error {
	accounts, err := v.accounts()
	if err != nil {
		return err
	}
	classOf := byAccount(accounts, func(a *storedAccount) int64 {
		if !v.sees(a.Cluster) {
			return 0
		}
		return int64(classifier.Classify(&a.Account)) + 1
	})
	batchOf, batches := make([]string, len(classifier.Classes)+1), map[string][]int64{}
	for i, class := range classifier.Classes {
		if cuts := cutsOf(class); slices.ContainsFunc(class.Pieces, func(p billing.Piece) bool { return v.HasTeam(p.Team) }) {
			batchOf[i+1] = fmt.Sprint(cuts)
			batches[batchOf[i+1]] = cuts
		}
	}
	for batch, cuts := range batches {
		only := *v
		only.Team, only.VisibleTeams, only.classes = "", nil, &classing{of: make([]int64, len(classOf))}
		for i, class := range classOf {
			if batchOf[class] == batch {
				only.classes.of[i], only.classes.accounts = class, append(only.classes.accounts, int64(i+1))
			}
		}
		edges := slices.Compact(slices.Sorted(slices.Values(slices.Concat(boundaries, cuts))))
		if len(edges) < 2 {
			return nil
		}
		err := only.plainUsage(append([]string{classKey}, keys...), edges, func(values []string, step int, used *Books) error {
			place, _ := strconv.Atoi(values[0])
			if class := classifier.Classes[place-1]; v.HasTeam(class.At(edges[step]).Team) {
				return visit(class, values[1:], edges[step], used)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// PricedUsage is like Usage, and if it is to be priced, also gives what each group's step costs.
func (v *View) PricedUsage(keys []string, boundaries []int64, priced bool, visit func(values []string, step int, used *Books, cost *billing.Cost) error) error {
	teamAt := slices.Index(keys, report.TeamKey)
	if !priced && teamAt < 0 && !v.ByTeam() {
		return v.plainUsage(keys, boundaries, func(values []string, step int, used *Books) error { return visit(values, step, used, nil) })
	}
	terms, err := v.Terms()
	if err != nil {
		return err
	}
	type cell struct {
		values []string
		step   int
		used   Books
		cost   billing.Cost
	}
	cells, budget := map[string]*cell{}, v.Budget()
	classifier := terms.Classifier(boundaries[0], boundaries[len(boundaries)-1], priced)
	others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == report.TeamKey })
	err = v.usageByClass(classifier, (*billing.Class).Cuts, others, boundaries, func(class *billing.Class, values []string, from int64, used *Books) error {
		piece := class.At(from)
		if teamAt >= 0 {
			values = slices.Insert(slices.Clone(values), teamAt, piece.Team)
		}
		if v.ByTeam() {
			used[ledger.Capacity], used[ledger.Inactive] = nil, nil
		}
		next, _ := slices.BinarySearch(boundaries, from+1)
		key := fmt.Sprint(next, "\x00", strings.Join(values, "\x00"))
		if cells[key] == nil {
			if cells[key] = (&cell{values: values, step: next - 1}); budget.Row(len(key)+used.Bytes()) != nil {
				return budget.Bytes(0)
			}
		}
		if cells[key].used.Add(used, 1); priced {
			cells[key].cost.Add(piece, used[ledger.Allocated], used[ledger.Preempted])
		}
		return nil
	})
	for _, c := range slices.SortedFunc(maps.Values(cells), func(a, b *cell) int { return cmp.Or(slices.Compare(a.values, b.values), a.step-b.step) }) {
		if err == nil {
			err = visit(c.values, c.step, &c.used, &c.cost)
		}
	}
	return err
}

// Bill returns the lines of a window up to now under some terms, for the question's clusters and whatever its other filters.
func (v *View) Bill(terms *billing.Terms, month billing.Month) (billing.Lines, error) {
	end := max(month.From, min(month.To, v.Now.UnixMilli()))
	bill, whole := terms.NewBill(month.Name, month.From, end), v.WholeClusters()
	whole.VisibleTeams, whole.billedOnly = nil, true
	err := whole.usageByClass(bill.Classifier, bill.Cuts, nil, []int64{month.From, end}, func(class *billing.Class, _ []string, from int64, used *Books) error {
		bill.Add(class, from, used[ledger.Allocated], used[ledger.Preempted], used[ledger.Capacity])
		return nil
	})
	return bill.Lines(), err
}

// Selects reports whether a line passes the filters on clusters and teams, and is one that the caller may see. A charge is of no cluster.
func (v *View) Selects(line billing.Key) bool { return v.HasTeam(line.Team) && v.sees(line.Cluster) }
