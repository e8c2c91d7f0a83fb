package resources

import "math/big"

// Calculator is the arithmetic of a YARN scheduler: [MemoryCalculator] or [DominantCalculator].
// It works on exact rationals, and no method panics, wraps, or returns NaN or an infinity.
//
// Each calculator counts certain resources. Methods that rank or divide ignore all others.
// Methods that fit or round look at memory alone under the memory calculator, whose results hold nothing else,
// and at every resource they are given, counted or not, under the dominant calculator.
//
// A resource's share is its amount over the cluster's, where the cluster has any. The dominant share is the largest.
type Calculator interface {
	// Compare ranks a against b and returns -1, 0 or +1. The memory calculator compares memory. The dominant
	// calculator compares dominant shares and, unless singleType is set, breaks a tie by the next largest shares.
	// In an empty cluster, the side that is larger somewhere and smaller nowhere wins.
	Compare(cluster, a, b Resources, singleType bool) int

	// Divide divides memory by memory, or dominant share by dominant share. A zero divisor gives 0.
	Divide(cluster, numerator, denominator Resources) float64

	// Ratio divides a by b in each counted resource and returns the largest result. A zero divisor gives 0.
	Ratio(a, b Resources) float64

	// IsInvalidDivisor reports whether any counted resource is zero, so that Ratio would leave it out.
	IsInvalidDivisor(r Resources) bool

	// IsAnyMajorResourceZero reports whether any counted resource has run out.
	IsAnyMajorResourceZero(r Resources) bool

	// FitsIn reports whether the request fits at least once.
	FitsIn(request, available Resources) bool

	// AvailableContainers returns how many times the request fits. The count stops at [math.MaxInt64],
	// which is also the answer for a request that needs nothing.
	AvailableContainers(available, request Resources) int64

	// RoundDown rounds each resource down to a multiple of its step. A zero step leaves the amount.
	RoundDown(r, step Resources) Resources

	// RoundUp rounds each resource up to a multiple of its step. A zero step leaves the amount.
	RoundUp(r, step Resources) Resources

	// MultiplyAndNormalizeDown rounds the exact product down to a multiple of the step, or to a held unit
	// where the step is zero. A negative or nil factor counts as zero.
	MultiplyAndNormalizeDown(r Resources, factor *big.Rat, step Resources) Resources

	// MultiplyAndNormalizeUp is like MultiplyAndNormalizeDown, but rounds up. Where the step is whole MiB,
	// the memory calculator first takes the product to the nearest MiB, as YARN's does.
	MultiplyAndNormalizeUp(r Resources, factor *big.Rat, step Resources) Resources

	// Normalize raises r to the minimum, rounds it up to the step, and then cuts it to the maximum, so a resource
	// that the maximum lacks becomes zero. The memory calculator takes the minimum in place of a zero step.
	Normalize(r, minimum, maximum, step Resources) Resources
}
