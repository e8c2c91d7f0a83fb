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

func (c *classing) few() bool { return len(c.accounts) <= 200 }

// sparse reports whether looking up each account is quicker than reading all.
func (c *classing) sparse() bool { return c.few() || len(c.accounts) <= len(c.of)/4 }

// classOf is an account's class, or 0 or null. Where few have one, it spares the statement the list of all.
func (s *statement) classOf(account string) string {
	c := s.classes
	if c.few() {
		return s.element(report.Map(c.accounts, func(id int64) int64 { return c.of[id-1] }), `array_position(`+numbers(c.accounts)+`, `+account+`)`)
	}
	s.arguments[classKey] = numbersText(c.of) // One name, so that it is sent once.
	return "(@" + classKey + "::bigint[])[" + account + "]"
}

// usageByClass is like Usage, but also cuts and groups by what the terms say. It gives each part's start, rather than its step.
// Each cut is read for just the classes that have it, so that a term in the middle of a month costs only what it bears on.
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
	wanted, cutting := map[int64]bool{}, map[int64]map[int64]bool{}
	for i, class := range classifier.Classes {
		if wanted[int64(i+1)] = slices.ContainsFunc(class.Pieces, func(p billing.Piece) bool { return v.HasTeam(p.Team) }); !wanted[int64(i+1)] {
			continue
		}
		for _, cut := range cutsOf(class) {
			if cutting[cut] == nil {
				cutting[cut] = map[int64]bool{}
			}
			cutting[cut][int64(i+1)] = true
		}
	}
	keys = append([]string{classKey}, keys...)
	type place struct {
		group string
		cut   int64
	}
	before, budget := map[place]Books{}, v.Budget() // what a group used from the start of a cut's step until the cut
	for cut, classes := range cutting {
		next, isBoundary := slices.BinarySearch(boundaries, cut)
		if isBoundary {
			continue
		}
		err := v.ofClasses(classOf, classes).plainUsage(keys, []int64{boundaries[next-1], cut}, func(values []string, _ int, used *Books) error {
			before[place{strings.Join(values, "\x00"), cut}] = *used
			return budget.Row(used.Bytes())
		})
		if err != nil {
			return err
		}
	}
	return v.ofClasses(classOf, wanted).plainUsage(keys, boundaries, func(values []string, step int, whole *Books) error {
		index, _ := strconv.Atoi(values[0])
		class, from, end := classifier.Classes[index-1], boundaries[step], boundaries[step+1]
		var earlier Books
		for _, to := range append(slices.DeleteFunc(cutsOf(class), func(cut int64) bool { return cut <= from || cut >= end }), end) {
			sum, used := *whole, *whole // Nothing needs the last sum afterwards, so it is not copied.
			if to != end {
				sum, used = before[place{strings.Join(values, "\x00"), to}], Books{}
				used.Add(&sum, 1)
			}
			if used.Add(&earlier, -1); v.HasTeam(class.At(from).Team) {
				if err := visit(class, values[1:], from, &used); err != nil {
					return err
				}
			}
			from, earlier = to, sum
		}
		return nil
	})
}

// ofClasses returns the view of the accounts in some classes, whichever teams they are.
func (v View) ofClasses(classOf []int64, classes map[int64]bool) *View {
	v.Team, v.VisibleTeams, v.classes = "", nil, &classing{of: make([]int64, len(classOf))}
	if v.billedOnly {
		v.Clusters, v.Visible = nil, nil // The accounts of other clusters have no class.
	}
	for i, class := range classOf {
		if classes[class] {
			v.classes.of[i], v.classes.accounts = class, append(v.classes.accounts, int64(i+1))
		}
	}
	return &v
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
