package query

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// Holders stands in a quantity for the number of nodes or containers. No resource has this name.
const Holders = ""

// Quantity maps resources to signed held units, or to those times milliseconds. It has no zeros.
type Quantity map[string]*big.Int

func (q *Quantity) addAmount(resource string, amount *big.Int, factor int64) {
	if amount.Sign() == 0 || factor == 0 {
		return
	}
	sum := (*q)[resource]
	if sum == nil {
		if sum = new(big.Int); *q == nil {
			*q = Quantity{}
		}
		(*q)[resource] = sum
	}
	switch {
	case factor == 1:
		sum.Add(sum, amount)
	case factor == -1:
		sum.Sub(sum, amount)
	case sum.Sign() == 0:
		sum.Mul(amount, big.NewInt(factor))
	default:
		sum.Add(sum, new(big.Int).Mul(amount, big.NewInt(factor)))
	}
	if sum.Sign() == 0 {
		delete(*q, resource)
	}
}

// Add adds a multiple of another quantity.
func (q *Quantity) Add(other Quantity, factor int64) {
	for resource, amount := range other {
		q.addAmount(resource, amount, factor)
	}
}

// Get returns one resource's amount, which must not be changed.
func (q Quantity) Get(resource string) *big.Int { return cmp.Or(q[resource], zero) }

var zero = new(big.Int)

// Count returns the number of nodes or containers.
func (q Quantity) Count() int64 { return q.Get(Holders).Int64() }

// HasResources reports whether there is more to it than a count.
func (q Quantity) HasResources() bool { return len(q) > 1 || (len(q) == 1 && q[Holders] == nil) }

// Amounts converts held units to cores, bytes and devices.
func (q Quantity) Amounts() report.Amounts { return q.shifted(0) }

// Seconds is like Amounts, for held units times milliseconds.
func (q Quantity) Seconds() report.Amounts { return q.shifted(3) }

func (q Quantity) shifted(morePlaces int) report.Amounts {
	amounts := make(report.Amounts, len(q))
	for resource, amount := range q {
		if resource != Holders {
			amounts[resource] = json.Number(decimal.Shift(amount.String(), report.Places(resource)+morePlaces))
		}
	}
	return amounts
}

// Resources is for what is held at an instant, which is never negative.
func (q Quantity) Resources() resources.Resources {
	return resources.Collect(func(yield func(string, resources.Amount) bool) {
		for resource, units := range q {
			if amount, ok := resources.AmountOf(units); ok && resource != Holders && !yield(resource, amount) {
				return
			}
		}
	})
}

// Over divides by a whole, in each resource that the whole has.
func (q Quantity) Over(whole Quantity) report.Fractions {
	const float64Bits = 53
	fractions := report.Fractions{}
	for resource, divisor := range whole {
		if resource != Holders {
			fractions[resource], _ = new(big.Float).SetPrec(float64Bits).Quo(new(big.Float).SetInt(q.Get(resource)), new(big.Float).SetInt(divisor)).Float64()
		}
	}
	return fractions
}

// Books holds a quantity for each book.
type Books [ledger.Inactive + 1]Quantity

// Add adds a multiple of other books.
func (b *Books) Add(other *Books, factor int64) {
	for book := range b {
		b[book].Add(other[book], factor)
	}
}

// Any reports whether a book passes a test, that of inactive nodes apart.
func (b *Books) Any(test func(Quantity) bool) bool {
	return slices.ContainsFunc(b[:ledger.Inactive], test)
}

// Seconds converts the containers' books, where they hold usage.
func (b *Books) Seconds() report.Seconds {
	return report.Seconds{
		Allocated: b[ledger.Allocated].Seconds(), Reserved: b[ledger.Reserved].Seconds(),
		Pending: b[ledger.Pending].Seconds(), Preempted: b[ledger.Preempted].Seconds(),
	}
}

// BookNames holds what reports call each book.
var BookNames = []string{
	ledger.Pending: "pending", ledger.Reserved: "reserved", ledger.Allocated: "allocated", ledger.Preempted: "preempted", ledger.Capacity: "capacity",
}

// size holds the columns of sizes.
type size struct {
	cpu, memory int64
	others      string
}

const sizeColumns = "z.cpu, z.memory, z.others::text"

func (s *size) quantity() (q Quantity, err error) {
	if s.others != "{}" {
		err = json.Unmarshal([]byte(s.others), &q)
	}
	q.addAmount(Holders, big.NewInt(1), 1)
	q.addAmount(resources.CPU, big.NewInt(s.cpu), 1)
	q.addAmount(resources.Memory, big.NewInt(s.memory), 1)
	return q, err
}
