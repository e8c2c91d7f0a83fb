package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// Resource is a resource's name, with the units in which people read it.
type Resource string

var usualResources = []Resource{resources.CPU, resources.Memory, resources.GPU}

// ResourcesIn lists the resources of any of the amounts: cpu, memory and gpu first, and then the rest by name.
func ResourcesIn(amounts ...Amounts) []Resource {
	seen := map[Resource]bool{}
	for _, some := range amounts {
		for name := range some {
			seen[Resource(name)] = true
		}
	}
	return slices.SortedFunc(maps.Keys(seen), Resource.Compare)
}

// Compare orders resources as ResourcesIn does.
func (r Resource) Compare(other Resource) int {
	return cmp.Or(cmp.Compare(uint(slices.Index(usualResources, r)), uint(slices.Index(usualResources, other))), cmp.Compare(r, other))
}

// Rounded writes a number with at most so many decimal places. Halves go away from zero.
func Rounded(value *big.Rat, places int) json.Number {
	return json.Number(decimal.Shift(decimal.Scaled(value, places).String(), places))
}

// Units names a resource's units: those of Amount, those of Hours, and the one of exact amounts.
type Units struct{ Amount, Hours, Exact string }

// Units returns the names of its units.
func (r Resource) Units() Units {
	switch name := string(r); {
	case r == resources.CPU:
		return Units{"cores", "core-hours", "core"}
	case r == resources.GPU:
		return Units{"GPUs", "GPU-hours", "device"}
	case r == resources.Memory:
		return Units{"memory GiB", "GiB-hours", "byte"}
	case resources.InBytes(name):
		return Units{name + " GiB", name + " GiB-hours", "byte"}
	default:
		return Units{name, name + "-hours", "unit"}
	}
}

// Amount returns the resource's part of some amounts, with bytes as GiB.
func (r Resource) Amount(amounts Amounts) *big.Rat {
	value := amounts.Rat(string(r))
	if resources.InBytes(string(r)) {
		value.Quo(value, big.NewRat(1<<30, 1))
	}
	return value
}

// Hours is like Amount, for resource-seconds.
func (r Resource) Hours(seconds Amounts) *big.Rat {
	value := r.Amount(seconds)
	return value.Quo(value, big.NewRat(3600, 1))
}

// Describe writes amounts in words, such as "2 cores, 512 MiB".
func (a Amounts) Describe() string { return a.describe(false, nil) }

// DescribeChange is like Describe, with a sign on every amount.
func (a Amounts) DescribeChange() string { return a.describe(true, nil) }

// describe takes enough places for a difference to show, if one is given.
func (a Amounts) describe(signed bool, difference Amounts) string {
	return strings.Join(Map(ResourcesIn(a), func(r Resource) string { return r.describe(a.Rat(string(r)), difference.Rat(string(r)), signed) }), ", ")
}

func (r Resource) describe(value, difference *big.Rat, signed bool) string {
	size, unit := new(big.Rat).Abs(value), r.Units().Amount
	if !resources.InBytes(string(r)) {
		if slices.Contains(usualResources, r) && size.Cmp(big.NewRat(1, 1)) == 0 {
			unit = strings.TrimSuffix(unit, "s")
		}
		places, _ := value.FloatPrec()
		return decimal.Format(value, places, signed) + " " + unit
	}
	unit = "bytes"
	for i, larger := range []string{"KiB", "MiB", "GiB"} {
		if size.Cmp(big.NewRat(1024<<(10*i), 1)) >= 0 {
			value.Quo(value, big.NewRat(1024, 1))
			difference.Quo(difference, big.NewRat(1024, 1))
			unit = larger
		}
	}
	if r != resources.Memory {
		unit += " of " + string(r)
	}
	places := decimal.PlacesFor(value)
	for exact, _ := value.FloatPrec(); places < exact && difference.Sign() > 0 && difference.Cmp(new(big.Rat).SetFrac(big.NewInt(1), decimal.Power(places))) < 0; {
		places++
	}
	return decimal.Format(value, places, signed) + " " + unit
}

// Sum adds the amounts of some rows exactly: none is finer than a thousandth of a unit for a millisecond.
func Sum[Row any](rows []Row, amounts func(Row) Amounts) Amounts {
	const places = 6
	all, sums := Map(rows, amounts), Amounts{}
	for _, r := range ResourcesIn(all...) {
		total := new(big.Rat)
		for _, some := range all {
			total.Add(total, some.Rat(string(r)))
		}
		if total.Sign() != 0 {
			sums[string(r)] = Rounded(total, places)
		}
	}
	return sums
}
