package resources

import (
	"math/big"
	"slices"
)

// DominantCalculator returns the calculator that counts cpu, memory and whatever else the cluster has capacity of,
// like YARN's DominantResourceCalculator configured with those resource types.
// Only the names in cluster matter here: the methods that need a total, of the cluster or of one label, take it.
func DominantCalculator(cluster Resources) Calculator {
	counted := []string{CPU, Memory}
	for name := range cluster.All() {
		if name != CPU && name != Memory {
			counted = append(counted, name)
		}
	}
	return &dominantCalculator{counted}
}

type dominantCalculator struct{ counted []string }

// shares returns r over total in each counted resource, largest first.
func (c *dominantCalculator) shares(r, total Resources) []*big.Rat {
	shares := make([]*big.Rat, len(c.counted))
	for i, name := range c.counted {
		shares[i] = fraction(r.Get(name), total.Get(name))
	}
	slices.SortFunc(shares, func(a, b *big.Rat) int { return b.Cmp(a) })
	return shares
}

func (c *dominantCalculator) Compare(cluster, a, b Resources, singleType bool) int {
	if !c.exceeds(cluster, Resources{}) {
		return c.compareAmounts(a, b)
	}
	left, right := c.shares(a, cluster), c.shares(b, cluster)
	if singleType {
		return left[0].Cmp(right[0])
	}
	return slices.CompareFunc(left, right, (*big.Rat).Cmp)
}

func (c *dominantCalculator) compareAmounts(a, b Resources) int {
	switch larger, smaller := c.exceeds(a, b), c.exceeds(b, a); {
	case larger == smaller:
		return 0
	case larger:
		return 1
	default:
		return -1
	}
}

// exceeds reports whether a has more than b of any counted resource.
func (c *dominantCalculator) exceeds(a, b Resources) bool {
	return slices.ContainsFunc(c.counted, func(name string) bool { return a.Get(name).Compare(b.Get(name)) > 0 })
}

func (c *dominantCalculator) Divide(cluster, numerator, denominator Resources) float64 {
	divisor := c.shares(denominator, cluster)[0]
	if divisor.Sign() == 0 {
		return 0
	}
	return toFloat(divisor.Quo(c.shares(numerator, cluster)[0], divisor))
}

func (c *dominantCalculator) Ratio(a, b Resources) float64 { return toFloat(c.shares(a, b)[0]) }

func (c *dominantCalculator) IsInvalidDivisor(r Resources) bool { return c.IsAnyMajorResourceZero(r) }

func (c *dominantCalculator) IsAnyMajorResourceZero(r Resources) bool {
	return slices.ContainsFunc(c.counted, func(name string) bool { return r.Get(name).IsZero() })
}

func (*dominantCalculator) FitsIn(request, available Resources) bool {
	return available.CouldHold(request)
}

func (*dominantCalculator) AvailableContainers(available, request Resources) int64 {
	return countFits(available, request)
}

func (*dominantCalculator) RoundDown(r, step Resources) Resources { return scale(r, one, step, down) }

func (*dominantCalculator) RoundUp(r, step Resources) Resources { return scale(r, one, step, up) }

func (*dominantCalculator) MultiplyAndNormalizeDown(r Resources, factor *big.Rat, step Resources) Resources {
	return scale(r, factor, step, down)
}

func (*dominantCalculator) MultiplyAndNormalizeUp(r Resources, factor *big.Rat, step Resources) Resources {
	return scale(r, factor, step, up)
}

func (*dominantCalculator) Normalize(r, minimum, maximum, step Resources) Resources {
	return normalize(r, minimum, maximum, step)
}
