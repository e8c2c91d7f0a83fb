package render

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/values/decimal"
)

const unknown = "unknown"

func formatAlike(values []*big.Rat, signed bool) []string {
	places := placesFor(values)
	return mapped(values, func(value *big.Rat) string { return formatNumber(value, places, signed) })
}

// placesFor returns the fewest decimal places that show every value exactly, but no more than the largest needs
// to be read: two, and up to six for small values.
func placesFor(values []*big.Rat) int {
	largest := 0.0
	for _, value := range values {
		if value != nil {
			size, _ := value.Float64()
			largest = max(largest, math.Abs(size))
		}
	}
	limit := 2
	for size := largest; size < 1 && limit < 6; size *= 10 {
		limit++
	}
	places := 0
	for _, value := range values {
		for value != nil && places < limit && new(big.Int).Rem(decimal.Power(places), value.Denom()).Sign() != 0 {
			places++
		}
	}
	return places
}

// formatNumber never rounds an amount to a bare zero.
func formatNumber(value *big.Rat, places int, signed bool) string {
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
		return sign + "<" + decimal.Shift("1", places)
	}
	for at := strings.IndexByte(digits+".", '.') - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return sign + digits
}

func count(n int64) string { return formatNumber(big.NewRat(n, 1), 0, false) }

// Count writes a number of things, such as "1 event" or "1,200 events".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(math.Round(1000*fraction)/10, 'f', 1, 64) + "%"
}

// bar draws a fraction in so many characters, followed by its percentage.
func bar(fraction float64, width int) string {
	full := int(math.Round(min(max(fraction, 0), 1) * float64(width)))
	text := percent(fraction)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full) + " " + pad(text, max(len(text), len("100.0%")), true)
}

func ratio(part, whole *big.Rat) float64 {
	fraction, _ := new(big.Rat).Quo(part, whole).Float64()
	return fraction
}

func wideBar(fraction float64) string { return bar(fraction, 10) }
