package render

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// resource is a resource's name, with the units in which it is shown.
type resource string

var usualResources = []resource{resources.CPU, resources.Memory, resources.GPU}

// resourcesIn lists the resources of any of the amounts: cpu, memory and gpu first, and then the rest by name.
func resourcesIn(amounts ...report.Amounts) []resource {
	seen := map[resource]bool{}
	for _, some := range amounts {
		for name := range some {
			seen[resource(name)] = true
		}
	}
	var found []resource
	for _, usual := range usualResources {
		if seen[usual] {
			found = append(found, usual)
			delete(seen, usual)
		}
	}
	return append(found, slices.Sorted(maps.Keys(seen))...)
}

// shownIn is like resourcesIn, but falls back on cpu and memory, so that a table of zeros still has columns.
func shownIn(amounts ...report.Amounts) []resource {
	if found := resourcesIn(amounts...); len(found) > 0 {
		return found
	}
	return usualResources[:2]
}

func (r resource) inBytes() bool { return resources.InBytes(string(r)) }

// unit names what amount returns.
func (r resource) unit() string {
	switch {
	case r == resources.CPU:
		return "cores"
	case r == resources.GPU:
		return "GPUs"
	case r.inBytes():
		return Escape(string(r)) + " GiB"
	default:
		return Escape(string(r))
	}
}

// hoursUnit names what hours returns.
func (r resource) hoursUnit() string {
	switch r {
	case resources.CPU:
		return "core-hours"
	case resources.GPU:
		return "GPU-hours"
	case resources.Memory:
		return "GiB-hours"
	default:
		return r.unit() + "-hours"
	}
}

// header writes a unit in capitals, apart from GiB.
func header(unit string) string { return strings.ReplaceAll(strings.ToUpper(unit), "GIB", "GiB") }

func (r resource) amount(amounts report.Amounts) *big.Rat {
	value := amounts.Rat(string(r))
	if r.inBytes() {
		value.Quo(value, big.NewRat(1<<30, 1))
	}
	return value
}

func (r resource) hours(seconds report.Amounts) *big.Rat {
	value := r.amount(seconds)
	return value.Quo(value, big.NewRat(3600, 1))
}

// utilisation draws used over capacity. With no capacity to compare with it is unknown, never zero or infinite.
func (r resource) utilisation(used, capacity report.Amounts, width int) string {
	part, whole := r.amount(used), r.amount(capacity)
	switch {
	case whole.Sign() > 0:
		return bar(ratio(part, whole), width)
	case part.Sign() == 0 && len(capacity) > 0:
		return "-"
	default:
		return unknown
	}
}

// capacity returns nil where utilisation is unknown.
func (r resource) capacity(used, capacity report.Amounts) *big.Rat {
	if r.utilisation(used, capacity, 0) == unknown {
		return nil
	}
	return r.amount(capacity)
}

// describe writes amounts in words, such as "2 cores, 512 MiB".
func describe(amounts report.Amounts) string { return describeAll(amounts, false) }

func describeAll(amounts report.Amounts, signed bool) string {
	return strings.Join(mapped(resourcesIn(amounts), func(r resource) string { return r.describe(amounts, signed) }), ", ")
}

func (r resource) describe(amounts report.Amounts, signed bool) string {
	value, unit := amounts.Rat(string(r)), r.unit()
	size := new(big.Rat).Abs(value)
	if !r.inBytes() {
		if slices.Contains(usualResources, r) && size.Cmp(big.NewRat(1, 1)) == 0 {
			unit = strings.TrimSuffix(unit, "s")
		}
		places, _ := value.FloatPrec()
		return formatNumber(value, places, signed) + " " + unit
	}
	unit = "bytes"
	for i, larger := range []string{"KiB", "MiB", "GiB"} {
		if size.Cmp(big.NewRat(1024<<(10*i), 1)) >= 0 {
			value.Quo(value, big.NewRat(1024, 1))
			unit = larger
		}
	}
	if r != resources.Memory {
		unit += " of " + Escape(string(r))
	}
	return formatAlike([]*big.Rat{value}, signed)[0] + " " + unit
}

func describeHours(seconds report.Amounts) string {
	return strings.Join(mapped(resourcesIn(seconds), func(r resource) string {
		hours := formatAlike([]*big.Rat{r.hours(seconds)}, false)[0]
		if hours == "1" {
			return "1 " + strings.TrimSuffix(r.hoursUnit(), "s")
		}
		return hours + " " + r.hoursUnit()
	}), ", ")
}

// sum adds amounts exactly: none is finer than a thousandth of a unit for a millisecond.
func sum[Row any](rows []Row, amounts func(Row) report.Amounts) report.Amounts {
	const places = 6
	totals := map[string]*big.Rat{}
	for _, row := range rows {
		some := amounts(row)
		for name := range some {
			if totals[name] == nil {
				totals[name] = new(big.Rat)
			}
			totals[name].Add(totals[name], some.Rat(name))
		}
	}
	result := report.Amounts{}
	for name, total := range totals {
		if total.Sign() != 0 {
			total.Mul(total, new(big.Rat).SetInt(decimal.Power(places)))
			result[name] = json.Number(decimal.Shift(total.FloatString(0), places))
		}
	}
	return result
}

func labelName(label string) string {
	if label == "" {
		return "<default>"
	}
	return label
}

func exclusivity(exclusive bool) string {
	if exclusive {
		return "exclusive"
	}
	return "non-exclusive"
}

func tagList(tags report.Tags) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(tags)), func(name string) string { return name + "=" + tags[name] }), ",")
}

// tally writes counts by name, such as "2 clamped, 1 conflict".
func tally(counts map[string]int64) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(counts)), func(name string) string {
		return count(counts[name]) + " " + Escape(name)
	}), ", ")
}
