package resources

import (
	"math/big"
	"slices"
)

// Worker is what Storm assigns to one worker process.
type Worker struct {
	OnHeap, OffHeap Amount    // bytes of memory
	Resources       Resources // cpu and generic resources; memory here is ignored, since Storm repeats it
}

// RemoveWorker subtracts a worker from r, stopping each resource at zero, and reports whether any had to be stopped.
func (r Resources) RemoveWorker(worker Worker) (left Resources, wentNegative bool) {
	left, shortfall := r.Remove(worker.Resources.With(Memory, worker.OnHeap.Plus(worker.OffHeap)))
	return left, !shortfall.IsZero()
}

// CouldHold reports whether r has at least as much of every resource as other.
func (r Resources) CouldHold(other Resources) bool {
	return !slices.ContainsFunc(other.entries, func(e entry) bool { return r.Get(e.name).Compare(e.amount) < 0 })
}

// AveragePercentUsed returns the mean percentage that used takes of each resource in r, which may pass 100.
// As in Storm, it is 100 if r is empty.
func (r Resources) AveragePercentUsed(used Resources) float64 {
	percentages, sum := r.percentagesUsed(used), new(big.Rat)
	for _, percentage := range percentages {
		sum.Add(sum, percentage)
	}
	return toFloat(sum.Quo(sum, big.NewRat(int64(len(percentages)), 1)))
}

// MinPercentUsed returns the least percentage that used takes of any resource in r, which may pass 100.
// As in Storm, it is 100 if r is empty.
func (r Resources) MinPercentUsed(used Resources) float64 {
	return toFloat(slices.MinFunc(r.percentagesUsed(used), (*big.Rat).Cmp))
}

// percentagesUsed returns at least one value.
func (r Resources) percentagesUsed(used Resources) []*big.Rat {
	hundred := big.NewRat(100, 1)
	if r.IsZero() {
		return []*big.Rat{hundred}
	}
	percentages := make([]*big.Rat, len(r.entries))
	for i, e := range r.entries {
		share := fraction(used.Get(e.name), e.amount)
		percentages[i] = share.Mul(share, hundred)
	}
	return percentages
}
