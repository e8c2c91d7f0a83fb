package decimal

import (
	"math"
	"math/big"
	"strings"
)

// PlacesFor returns the fewest decimal places that show every value exactly, but no more than the largest needs
// to be read: two, and up to six for small values. It passes over nil values.
func PlacesFor(values ...*big.Rat) int {
	largest, exact := 0.0, 0
	for _, value := range values {
		if value != nil {
			size, _ := value.Float64()
			places, ends := value.FloatPrec()
			if largest, exact = max(largest, math.Abs(size)), max(exact, places); !ends {
				exact = math.MaxInt
			}
		}
	}
	limit := 2
	for size := largest; size < 1 && limit < 6; size *= 10 {
		limit++
	}
	return min(exact, limit)
}

// Format writes a number for people, and nil as nothing. It never rounds an amount to a bare zero.
func Format(value *big.Rat, places int, signed bool) string {
	if value == nil {
		return ""
	}
	sign := ""
	if value.Sign() < 0 {
		sign = "-"
	} else if signed && value.Sign() > 0 {
		sign = "+"
	}
	digits := new(big.Rat).Abs(value).FloatString(places)
	if value.Sign() != 0 && strings.Trim(digits, "0.") == "" {
		return sign + "<" + Shift("1", places)
	}
	for at := strings.IndexByte(digits+".", '.') - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return sign + digits
}
