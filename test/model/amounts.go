package model

import (
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// amounts maps resources to signed counts of held units. It has no zeros and is never changed in place.
type amounts map[string]*big.Int

func amountsOf(given *resources.Resources) amounts {
	held := amounts{}
	if given != nil {
		for name, amount := range given.All() {
			held[name] = amount.BigInt()
		}
	}
	return held
}

func (a amounts) get(name string) *big.Int {
	if value, ok := a[name]; ok {
		return value
	}
	return new(big.Int)
}

// combine applies an operation to each resource that either side has.
func (a amounts) combine(b amounts, operation func(result, x, y *big.Int) *big.Int) amounts {
	result := amounts{}
	for _, side := range []amounts{a, b} {
		for name := range side {
			if value := operation(new(big.Int), a.get(name), b.get(name)); value.Sign() != 0 {
				result[name] = value
			}
		}
	}
	return result
}

func (a amounts) each(operation func(result, x *big.Int) *big.Int) amounts {
	return a.combine(nil, func(result, x, _ *big.Int) *big.Int { return operation(result, x) })
}

func (a amounts) plus(b amounts) amounts  { return a.combine(b, (*big.Int).Add) }
func (a amounts) minus(b amounts) amounts { return a.combine(b, (*big.Int).Sub) }

func (a amounts) equal(b amounts) bool {
	return maps.EqualFunc(a, b, func(x, y *big.Int) bool { return x.Cmp(y) == 0 })
}

func (a amounts) times(factor int64) amounts {
	return a.each(func(result, x *big.Int) *big.Int { return result.Mul(x, big.NewInt(factor)) })
}

// beyond is max(0, a - b) in each resource.
func (a amounts) beyond(b amounts) amounts {
	return a.combine(b, func(result, x, y *big.Int) *big.Int {
		if x.Cmp(y) > 0 {
			result.Sub(x, y)
		}
		return result
	})
}

// capped stops each resource at the most that one holder may have.
func (a amounts) capped() amounts {
	return a.each(func(result, x *big.Int) *big.Int {
		if x.IsInt64() {
			return x
		}
		return result.SetInt64(math.MaxInt64)
	})
}

// judged keeps the resources that a calculator looks at.
func (a amounts) judged(calculator string) amounts {
	if calculator != events.CalculatorMemory {
		return a
	}
	return amounts{"memory": a.get("memory")}.plus(nil)
}

// units converts held units to cores, bytes and devices.
func (a amounts) units() report.Amounts { return a.divided(1) }

// seconds converts held units times milliseconds to resource-seconds.
func (a amounts) seconds() report.Amounts { return a.divided(1000) }

func (a amounts) divided(divisor int64) report.Amounts {
	numbers := report.Amounts{}
	for name, value := range a {
		perUnit := int64(1000)
		if name == "memory" || name == "storage" || name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-") {
			perUnit = 1
		}
		numbers[name] = number(new(big.Rat).SetFrac(value, big.NewInt(perUnit*divisor)))
	}
	return numbers
}

// number writes a value that has at most 18 decimal places.
func number(value *big.Rat) json.Number {
	return json.Number(strings.TrimSuffix(strings.TrimRight(value.FloatString(18), "0"), "."))
}

// fractions is part over whole, in each resource that the whole has.
func fractions(part, whole amounts) report.Fractions {
	ratios := report.Fractions{}
	for name, total := range whole {
		ratios[name], _ = new(big.Rat).SetFrac(part.get(name), total).Float64()
	}
	return ratios
}

// divide is the scheduler's ratio of two amounts on a capacity, and 0 where the divisor is.
func divide(calculator string, capacity, dividend, divisor amounts) float64 {
	if calculator == events.CalculatorMemory {
		return fractions(dividend, divisor)["memory"]
	}
	dominant := func(held amounts) (largest float64) {
		for _, share := range fractions(held, capacity) {
			largest = max(largest, share)
		}
		return largest
	}
	if dominant(divisor) == 0 {
		return 0
	}
	return dominant(dividend) / dominant(divisor)
}
