package resources

import (
	"math"
	"math/big"
)

// Multiply returns r times factor, rounded down to held units. A negative or nil factor counts as zero.
func (r Resources) Multiply(factor *big.Rat) Resources {
	return scale(r, factor, Resources{}, down)
}

// rounding is a way to turn a fraction into a whole number.
type rounding uint8

const (
	down rounding = iota
	nearest
	up
)

var one = big.NewRat(1, 1)

// scale multiplies each resource and rounds it to its step.
func scale(r Resources, factor *big.Rat, step Resources, direction rounding) Resources {
	if factor == nil || factor.Sign() <= 0 {
		return Resources{}
	}
	return combine(r, step, func(_ string, amount, step Amount) Amount {
		if step.IsZero() {
			step = Units(1)
		}
		count, divisor := amount.BigInt(), step.BigInt()
		count.Mul(count, factor.Num())
		divisor.Mul(divisor, factor.Denom())
		switch direction {
		case down:
		case nearest:
			count.Add(count, new(big.Int).Rsh(divisor, 1))
		case up:
			count.Add(count, divisor).Sub(count, big.NewInt(1))
		}
		result, _ := AmountOf(count.Quo(count, divisor).Mul(count, step.BigInt()))
		return result
	})
}

func normalize(r, minimum, maximum, step Resources) Resources {
	lacking, _ := minimum.Remove(r)
	rounded := scale(r.Add(lacking), one, step, up)
	excess, _ := rounded.Remove(maximum)
	capped, _ := rounded.Remove(excess)
	return capped
}

func countFits(available, request Resources) int64 {
	fewest := int64(math.MaxInt64)
	for name, needed := range request.All() {
		count := available.Get(name).BigInt()
		if count.Quo(count, needed.BigInt()).IsInt64() {
			fewest = min(fewest, count.Int64())
		}
	}
	return fewest
}

// fraction is a over b, or zero if b is.
func fraction(a, b Amount) *big.Rat {
	if b.IsZero() {
		return new(big.Rat)
	}
	return new(big.Rat).SetFrac(a.BigInt(), b.BigInt())
}

func toFloat(value *big.Rat) float64 {
	float, _ := value.Float64()
	return float
}
