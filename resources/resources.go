// Package resources holds exact amounts of named resources, and the arithmetic that schedulers do with them.
//
// cpu is cores, memory is bytes and gpu is devices; any other name is allowed. Values are immutable:
// every operation returns a new one.
package resources

import (
	"iter"
	"slices"
	"strings"
)

// Resources maps resource names to amounts. Zero is the same as absent, and the zero value is empty.
type Resources struct {
	entries []entry // sorted by name, none zero
}

type entry struct {
	name   string
	amount Amount
}

// Get returns the amount of one resource, by its canonical name.
func (r Resources) Get(name string) Amount {
	if index, found := slices.BinarySearchFunc(r.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return r.entries[index].amount
	}
	return Amount{}
}

// Collect returns the resources of some canonical names, each given once and in any order.
func Collect(amounts iter.Seq2[string, Amount]) (r Resources) {
	for name, amount := range amounts {
		if !amount.IsZero() {
			r.entries = append(r.entries, entry{name, amount})
		}
	}
	slices.SortFunc(r.entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return r
}

// Len returns how many resources are not zero.
func (r Resources) Len() int { return len(r.entries) }

// With returns r with one resource, by its canonical name, set to amount.
func (r Resources) With(name string, amount Amount) Resources {
	return combine(r, Resources{[]entry{{name, amount}}}, func(current string, own, _ Amount) Amount {
		if current == name {
			return amount
		}
		return own
	})
}

// All yields the resources that are not zero, in order of name.
func (r Resources) All() iter.Seq2[string, Amount] {
	return func(yield func(string, Amount) bool) {
		for _, e := range r.entries {
			if !yield(e.name, e.amount) {
				return
			}
		}
	}
}

// IsZero reports whether every resource is zero.
func (r Resources) IsZero() bool { return len(r.entries) == 0 }

// Equal reports whether both hold the same amounts.
func (r Resources) Equal(other Resources) bool { return slices.Equal(r.entries, other.entries) }

// Add returns the sum, resource by resource.
func (r Resources) Add(other Resources) Resources {
	return combine(r, other, func(_ string, a, b Amount) Amount { return a.Plus(b) })
}

// Remove subtracts other from r, stopping each resource at zero. The shortfall is what r did not have.
func (r Resources) Remove(other Resources) (left, shortfall Resources) {
	minus := func(_ string, a, b Amount) Amount { return a.Minus(b) }
	return combine(r, other, minus), combine(other, r, minus)
}

// combine applies an operation to every resource that either side has.
func combine(left, right Resources, operation func(name string, a, b Amount) Amount) Resources {
	var result []entry
	for as, bs := left.entries, right.entries; len(as) > 0 || len(bs) > 0; {
		var name string
		if len(bs) == 0 || (len(as) > 0 && as[0].name < bs[0].name) {
			name = as[0].name
		} else {
			name = bs[0].name
		}
		room := max(len(as), len(bs))
		var a, b Amount
		if len(as) > 0 && as[0].name == name {
			a, as = as[0].amount, as[1:]
		}
		if len(bs) > 0 && bs[0].name == name {
			b, bs = bs[0].amount, bs[1:]
		}
		if amount := operation(name, a, b); !amount.IsZero() {
			if result == nil {
				result = make([]entry, 0, room)
			}
			result = append(result, entry{name, amount})
		}
	}
	return Resources{result}
}

// String returns the form that Parse reads, such as "cpu=0.5,memory=1073741824".
func (r Resources) String() string {
	parts := make([]string, len(r.entries))
	for i, e := range r.entries {
		parts[i] = e.name + "=" + e.decimal()
	}
	return strings.Join(parts, ",")
}
