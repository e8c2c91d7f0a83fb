package planning

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// peakTally gathers the rows of peaks.
type peakTally struct {
	view       *query.View
	keys       []string
	boundaries []int64
	limits     map[string]resources.Amount
	budget     *query.Budget
	result     *report.Result[Peak]
}

func (t *peakTally) watch(values []string, resource string) (query.Watcher, error) {
	if resource == query.Holders {
		return nil, nil //nolint:nilnil // Their number is not watched.
	}
	return &levels{peakTally: t, values: values, resource: resource, small: map[int64]int64{}}, t.budget.Bytes(8 * levelBytes)
}

// levelBytes is about what one entry of a map of levels takes.
const levelBytes = 48

// levels holds for how long one group has held each amount of one resource, in the step that the sweep has come to.
type levels struct {
	*peakTally
	values   []string
	resource string
	step     int
	small    map[int64]int64 // The amounts that fit are kept apart, since such a map is twice as fast.
	large    map[resources.Amount]int64
	peak     resources.Amount
	peakAt   int64
}

// Held implements query.Watcher.
func (l *levels) Held(amount resources.Amount, from, to int64) error {
	for from < to {
		end, known := min(to, l.boundaries[l.step+1]), l.count()
		if known == 0 || amount.Compare(l.peak) > 0 {
			l.peak, l.peakAt = amount, from
		}
		if l.add(amount, end-from); l.count() > known {
			if err := l.budget.Bytes(levelBytes); err != nil {
				return err
			}
		}
		if from = end; end < l.boundaries[l.step+1] {
			break
		}
		if err := l.endStep(); err != nil {
			return err
		}
		if amount.IsZero() && len(l.values) > 0 { // A group has no row for a step in which it held nothing.
			next, _ := slices.BinarySearch(l.boundaries, to+1)
			l.step, from = next-1, l.boundaries[next-1]
		}
	}
	return nil
}

func (l *levels) count() int { return len(l.small) + len(l.large) }

func (l *levels) add(amount resources.Amount, length int64) {
	if units, fits := amount.Int64(); fits {
		l.small[units] += length
	} else if l.large == nil {
		l.large = map[resources.Amount]int64{amount: length}
	} else {
		l.large[amount] += length
	}
}

// each visits the amounts in rising order, each with how long it was held.
func (l *levels) each(visit func(amount resources.Amount, length int64)) {
	for _, units := range slices.Sorted(maps.Keys(l.small)) {
		visit(resources.Units(units), l.small[units])
	}
	for _, amount := range slices.SortedFunc(maps.Keys(l.large), resources.Amount.Compare) {
		visit(amount, l.large[amount])
	}
}

func (l *levels) endStep() error {
	bytes := -levelBytes * l.count()
	defer func() {
		l.step, l.large = l.step+1, nil
		clear(l.small)
	}()
	switch {
	case l.peak.IsZero() && (len(l.keys) > 0 || len(l.boundaries) == 2):
		return l.budget.Bytes(bytes)
	case l.values == nil:
		l.result.Totals = append(l.result.Totals, l.row())
	default:
		l.result.Rows = append(l.result.Rows, l.row())
	}
	return l.budget.Row(bytes + 8*levelBytes + len(strings.Join(l.values, l.resource)))
}

func (l *levels) row() Peak {
	start, end, places := l.boundaries[l.step], l.boundaries[l.step+1], report.Places(l.resource)
	exactly := func(amount resources.Amount) json.Number { return json.Number(decimal.Shift(amount.String(), places)) }
	row := Peak{
		Start: l.view.Time(start), End: l.view.Time(end), Group: report.NewGroup(l.keys, l.values), values: l.values,
		Resource: l.resource, Peak: exactly(l.peak), PeakAt: l.view.Time(l.peakAt),
	}
	limit, isLimited := l.limits[l.resource]
	var elapsed, above int64
	used := new(big.Int)
	l.each(func(amount resources.Amount, length int64) {
		elapsed += length
		for _, p := range [...]struct {
			percent int64
			field   *json.Number
		}{{50, &row.P50}, {95, &row.P95}, {99, &row.P99}} {
			if *p.field == "" && 100*elapsed >= p.percent*(end-start) {
				*p.field = exactly(amount)
			}
		}
		if used.Add(used, new(big.Int).Mul(amount.BigInt(), big.NewInt(length))); amount.Compare(limit) > 0 {
			above += length
		}
	})
	row.Mean = report.Rounded(new(big.Rat).SetFrac(used, new(big.Int).Mul(big.NewInt(end-start), decimal.Power(places))), 9)
	if isLimited {
		row.SecondsAbove = secondsOf(above)
	}
	return row
}

func secondsOf(milliseconds int64) json.Number {
	return report.Rounded(big.NewRat(milliseconds, 1000), 3)
}
