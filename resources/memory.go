package resources

import "math/big"

// MemoryCalculator returns the calculator that counts memory alone, like YARN's DefaultResourceCalculator.
func MemoryCalculator() Calculator { return memoryCalculator{} }

type memoryCalculator struct{}

var oneMebibyte = Resources{}.With(Memory, Units(1<<20))

func memoryOf(r Resources) Resources { return Resources{}.With(Memory, r.Get(Memory)) }

func (memoryCalculator) Compare(_, a, b Resources, _ bool) int {
	return a.Get(Memory).Compare(b.Get(Memory))
}

func (c memoryCalculator) Divide(_, numerator, denominator Resources) float64 {
	return c.Ratio(numerator, denominator)
}

func (memoryCalculator) Ratio(a, b Resources) float64 {
	return toFloat(fraction(a.Get(Memory), b.Get(Memory)))
}

func (c memoryCalculator) IsInvalidDivisor(r Resources) bool { return c.IsAnyMajorResourceZero(r) }

func (memoryCalculator) IsAnyMajorResourceZero(r Resources) bool { return r.Get(Memory).IsZero() }

func (memoryCalculator) FitsIn(request, available Resources) bool {
	return available.CouldHold(memoryOf(request))
}

func (memoryCalculator) AvailableContainers(available, request Resources) int64 {
	return countFits(available, memoryOf(request))
}

func (memoryCalculator) RoundDown(r, step Resources) Resources {
	return scale(memoryOf(r), one, step, down)
}

func (memoryCalculator) RoundUp(r, step Resources) Resources {
	return scale(memoryOf(r), one, step, up)
}

func (memoryCalculator) MultiplyAndNormalizeDown(r Resources, factor *big.Rat, step Resources) Resources {
	return scale(memoryOf(r), factor, step, down)
}

func (c memoryCalculator) MultiplyAndNormalizeUp(r Resources, factor *big.Rat, step Resources) Resources {
	if step = memoryOf(step); !step.IsZero() && c.RoundDown(step, oneMebibyte).Equal(step) {
		return c.RoundUp(scale(r, factor, oneMebibyte, nearest), step)
	}
	return scale(memoryOf(r), factor, step, up)
}

func (memoryCalculator) Normalize(r, minimum, maximum, step Resources) Resources {
	if step.Get(Memory).IsZero() {
		step = minimum
	}
	return memoryOf(normalize(r, minimum, maximum, step))
}
