// Package decimal converts between decimal text and scaled integers, without floats.
package decimal

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// The ways in which Scale fails.
var (
	ErrSyntax   = errors.New("is not a number")
	ErrNegative = errors.New("is negative")
	ErrTooLarge = errors.New("is too large")
)

// Scale returns text × 10^tens × 2^twos, rounded to the nearest integer with halves up.
// The text is a non-negative decimal number with an optional exponent; twos is at most 126.
func Scale(text string, tens int, twos uint) (int64, error) {
	digits, exponent, err := split(text)
	if err != nil || digits == "" {
		return 0, err
	}
	exponent += tens
	// These bounds keep 1e999999999 from being expanded.
	if magnitude := len(digits) + exponent; magnitude > 19 {
		return 0, ErrTooLarge
	} else if magnitude < -40 {
		return 0, nil
	}
	if exponent >= 0 {
		return scaleWhole(digits, exponent, twos)
	}
	value, _ := new(big.Int).SetString(digits, 10)
	divisor := Power(-exponent)
	value.Lsh(value, twos+1).Add(value, divisor).Quo(value, divisor.Lsh(divisor, 1))
	if !value.IsInt64() {
		return 0, ErrTooLarge
	}
	return value.Int64(), nil
}

// scaleWhole needs a value below 10^19, which fits in 64 bits.
func scaleWhole(digits string, exponent int, twos uint) (int64, error) {
	value, _ := strconv.ParseUint(digits, 10, 64)
	for range exponent {
		value *= 10
	}
	if uint(bits.Len64(value))+twos > 63 {
		return 0, ErrTooLarge
	}
	return int64(value << twos), nil
}

// split returns the significant digits, none for zero, and their power of ten.
func split(text string) (digits string, exponent int, err error) {
	mantissa, negative := strings.CutPrefix(text, "-")
	if at := strings.IndexAny(mantissa, "eE"); at >= 0 {
		// An exponent out of range comes back as the nearest one in range, which is as good,
		// but ParseInt then stops reading, so the rest must be checked here.
		parsed, err := strconv.ParseInt(mantissa[at+1:], 10, 30)
		if errors.Is(err, strconv.ErrSyntax) || !onlyDigits(mantissa[at+2:]) {
			return "", 0, ErrSyntax
		}
		mantissa, exponent = mantissa[:at], int(parsed)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits = whole + fraction
	if digits == "" || !onlyDigits(digits) {
		return "", 0, ErrSyntax
	}
	digits = strings.TrimLeft(digits, "0")
	if negative && digits != "" {
		return "", 0, ErrNegative
	}
	return digits, exponent - len(fraction), nil
}

func onlyDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// Power returns 10^exponent.
func Power(exponent int) *big.Int {
	if exponent >= 0 && exponent <= 18 {
		return big.NewInt(int64(math.Pow10(exponent)))
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// Scaled multiplies by 10^places and rounds to an integer, with halves away from zero.
func Scaled(value *big.Rat, places int) *big.Int {
	scaled := new(big.Int).Mul(value.Num(), Power(places))
	if _, rest := scaled.QuoRem(scaled, value.Denom(), new(big.Int)); rest.Lsh(rest, 1).CmpAbs(value.Denom()) >= 0 {
		scaled.Add(scaled, big.NewInt(int64(value.Sign())))
	}
	return scaled
}

// Shift divides an integer, given as text, by 10^places and writes it without trailing zeros.
func Shift(integer string, places int) string {
	digits, negative := strings.CutPrefix(integer, "-")
	if missing := places + 1 - len(digits); missing > 0 {
		digits = strings.Repeat("0", missing) + digits
	}
	point := len(digits) - places
	text := digits[:point]
	if fraction := strings.TrimRight(digits[point:], "0"); fraction != "" {
		text += "." + fraction
	}
	if negative {
		return "-" + text
	}
	return text
}
