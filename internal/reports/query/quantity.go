package query

import (
	"encoding/json"
	"math/big"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

const (
	pendingBook   = ledger.Pending
	reservedBook  = ledger.Reserved
	allocatedBook = ledger.Allocated
	preemptedBook = ledger.Preempted
	capacityBook  = ledger.Capacity
	inactiveBook  = ledger.Inactive
)

var bookNames = map[ledger.Book]string{
	pendingBook: "pending", reservedBook: "reserved", allocatedBook: "allocated", preemptedBook: "preempted", capacityBook: "capacity",
}

// holders stands in a quantity for the number of nodes or containers. No resource has this name.
const holders = ""

// quantity maps resources to signed held units, or to those times milliseconds. It has no zeros.
type quantity map[string]*big.Int

func (q *quantity) addAmount(resource string, amount *big.Int, factor int64) {
	if amount.Sign() == 0 || factor == 0 {
		return
	}
	sum := (*q)[resource]
	if sum == nil {
		if sum = new(big.Int); *q == nil {
			*q = quantity{}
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

func (q *quantity) add(other quantity, factor int64) {
	for resource, amount := range other {
		q.addAmount(resource, amount, factor)
	}
}

func (q quantity) get(resource string) *big.Int {
	if amount := q[resource]; amount != nil {
		return amount
	}
	return new(big.Int)
}

func (q quantity) count() int64 { return q.get(holders).Int64() }

func (q quantity) hasResources() bool { return len(q) > 1 || (len(q) == 1 && q[holders] == nil) }

func (q quantity) amounts() report.Amounts { return q.shifted(0) }
func (q quantity) seconds() report.Amounts { return q.shifted(3) }

func (q quantity) shifted(morePlaces int) report.Amounts {
	amounts := make(report.Amounts, len(q))
	for resource, amount := range q {
		if resource != holders {
			amounts[resource] = json.Number(decimal.Shift(amount.String(), report.Places(resource)+morePlaces))
		}
	}
	return amounts
}

// resources is for what is held at an instant, which is never negative.
func (q quantity) resources() (held resources.Resources) {
	for resource, units := range q {
		if amount, ok := resources.AmountOf(units); ok && resource != holders {
			held = held.With(resource, amount)
		}
	}
	return held
}

// over divides by a whole, in each resource that the whole has.
func (q quantity) over(whole quantity) report.Fractions {
	const float64Bits = 53
	fractions := report.Fractions{}
	for resource, divisor := range whole {
		if resource != holders {
			fractions[resource], _ = new(big.Float).SetPrec(float64Bits).Quo(new(big.Float).SetInt(q.get(resource)), new(big.Float).SetInt(divisor)).Float64()
		}
	}
	return fractions
}

// books holds a quantity for each book.
type books [inactiveBook + 1]quantity

func (b *books) add(other *books, factor int64) {
	for book := range b {
		b[book].add(other[book], factor)
	}
}

func (b *books) any(test func(quantity) bool) bool {
	for _, q := range b[:inactiveBook] {
		if test(q) {
			return true
		}
	}
	return false
}

func (b *books) seconds() report.Seconds {
	return report.Seconds{
		Allocated: b[allocatedBook].seconds(), Reserved: b[reservedBook].seconds(),
		Pending: b[pendingBook].seconds(), Preempted: b[preemptedBook].seconds(),
	}
}

// size holds the columns of sizes.
type size struct {
	cpu, memory int64
	others      string
}

const sizeColumns = "z.cpu, z.memory, z.others::text"

func (s *size) quantity() (q quantity, err error) {
	q = quantity{}
	if s.others != "{}" {
		err = json.Unmarshal([]byte(s.others), &q)
	}
	q.addAmount(holders, big.NewInt(1), 1)
	q.addAmount(resources.CPU, big.NewInt(s.cpu), 1)
	q.addAmount(resources.Memory, big.NewInt(s.memory), 1)
	return q, err
}
