package resources

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Amount is a non-negative count of a resource's held units: bytes where InBytes says so, thousandths otherwise.
// It has 128 bits, which no feasible sum of parsed amounts fills; a result that would need more stops at 2^128-1.
// The zero value is zero.
type Amount struct{ high, low uint64 }

var maxAmount = Amount{math.MaxUint64, math.MaxUint64}

// Units returns the amount of so many held units. A negative count gives zero.
func Units(count int64) Amount {
	if count < 0 {
		return Amount{}
	}
	return Amount{low: uint64(count)}
}

// AmountOf returns the amount of so many held units. If the count is negative or needs more than 128 bits,
// it returns the nearest amount and false.
func AmountOf(count *big.Int) (amount Amount, exact bool) {
	switch {
	case count.Sign() < 0:
		return Amount{}, false
	case count.BitLen() > 128:
		return maxAmount, false
	}
	var buffer [16]byte
	count.FillBytes(buffer[:])
	return Amount{binary.BigEndian.Uint64(buffer[:8]), binary.BigEndian.Uint64(buffer[8:])}, true
}

// IsZero reports whether the amount is zero.
func (a Amount) IsZero() bool { return a == Amount{} }

// Compare returns -1, 0 or +1 as a is less than, equal to or greater than b.
func (a Amount) Compare(b Amount) int {
	return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low))
}

// Int64 returns the held units. If they do not fit, it returns the largest int64 and false.
func (a Amount) Int64() (units int64, exact bool) {
	if a.high != 0 || a.low > math.MaxInt64 {
		return math.MaxInt64, false
	}
	return int64(a.low), true
}

// BigInt returns the held units.
func (a Amount) BigInt() *big.Int {
	value := new(big.Int).SetUint64(a.high)
	return value.Lsh(value, 64).Or(value, new(big.Int).SetUint64(a.low))
}

// String returns the held units in decimal.
func (a Amount) String() string {
	if a.high == 0 {
		return strconv.FormatUint(a.low, 10)
	}
	return a.BigInt().String()
}

// Plus stops at the largest amount.
func (a Amount) Plus(b Amount) Amount {
	low, carry := bits.Add64(a.low, b.low, 0)
	high, carry := bits.Add64(a.high, b.high, carry)
	if carry != 0 {
		return maxAmount
	}
	return Amount{high, low}
}

// Minus stops at zero.
func (a Amount) Minus(b Amount) Amount {
	low, borrow := bits.Sub64(a.low, b.low, 0)
	high, borrow := bits.Sub64(a.high, b.high, borrow)
	if borrow != 0 {
		return Amount{}
	}
	return Amount{high, low}
}
