package decimal_test

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"testing"

	"github.com/allocledger/allocledger/internal/values/decimal"
)

var scalings = []struct {
	text string
	tens int
	twos uint
	want int64
	err  error
}{
	{text: "0"}, {text: "-0.0"}, {text: "0e999999999999"},
	{text: "007", want: 7}, {text: "5.", want: 5}, {text: ".5", tens: 1, want: 5},
	{text: "1.5E+2", want: 150}, {text: "1500e-2", want: 15},
	{text: "0.5", want: 1}, {text: "2.5", want: 3}, {text: "0.49999999999999999999999"},
	{text: "1.5", twos: 30, want: 3 << 29}, {text: "0.00048828125", twos: 10, want: 1}, {text: "0.00048828124", twos: 10},
	{text: "1e-38", twos: 126, want: 1}, {text: "1e-999999999999", twos: 126},
	{text: "9223372036854775807", want: math.MaxInt64}, {text: "9223372036854775807.49", want: math.MaxInt64},
	{text: "1", twos: 62, want: 1 << 62},
	{text: "9223372036854775808", err: decimal.ErrTooLarge}, {text: "9223372036854775807.5", err: decimal.ErrTooLarge},
	{text: "18446744073709551617", err: decimal.ErrTooLarge}, {text: "1", twos: 63, err: decimal.ErrTooLarge},
	{text: "1e999999999999", err: decimal.ErrTooLarge},
	{text: "-1", err: decimal.ErrNegative}, {text: "-1e-99", err: decimal.ErrNegative},
}

func TestScale(t *testing.T) {
	for _, c := range scalings {
		if got, err := decimal.Scale(c.text, c.tens, c.twos); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("Scale(%q, %d, %d) = %d, %v; want %d, %v", c.text, c.tens, c.twos, got, err, c.want, c.err)
		}
	}
}

func TestScaleRefusesOtherText(t *testing.T) {
	for _, text := range []string{
		"", ".", "-", "+1", "--1", " 1", "1 ", "1,5", "1.2.3", "1_000", "0x10", "١", "NaN", "Inf",
		"e1", "1e", "1e+", "1e+-1", "1e1.5", "1e1e1", "1e-99999999999x9", "0e99999999999.5",
	} {
		if got, err := decimal.Scale(text, 0, 0); !errors.Is(err, decimal.ErrSyntax) {
			t.Errorf("Scale(%q) = %d, %v", text, got, err)
		}
	}
}

// FuzzScale compares Scale with the rationals of math/big.
func FuzzScale(f *testing.F) {
	number := regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?(\d+))?$`)
	for _, c := range scalings {
		f.Add(c.text, int8(c.tens), uint8(c.twos))
	}
	f.Fuzz(func(t *testing.T, text string, tens int8, twos uint8) {
		twos %= 127
		got, err := decimal.Scale(text, int(tens), uint(twos))
		parts := number.FindStringSubmatch(text)
		if (parts == nil) != errors.Is(err, decimal.ErrSyntax) {
			t.Fatalf("Scale(%q): %v", text, err)
		}
		if parts == nil || len(parts[3]) > 3 {
			return
		}
		if want, wantErr := scaleSlowly(text, int64(tens), uint(twos)); got != want || !errors.Is(err, wantErr) {
			t.Fatalf("Scale(%q, %d, %d) = %d, %v; want %d, %v", text, tens, twos, got, err, want, wantErr)
		}
	})
}

func scaleSlowly(text string, tens int64, twos uint) (int64, error) {
	value, _ := new(big.Rat).SetString(text)
	if value.Sign() < 0 {
		return 0, decimal.ErrNegative
	}
	power, _ := new(big.Rat).SetString("1e" + big.NewInt(tens).String())
	value.Mul(value, power).Mul(value, new(big.Rat).SetInt(new(big.Int).Lsh(big.NewInt(1), twos))).Add(value, big.NewRat(1, 2))
	if whole := new(big.Int).Quo(value.Num(), value.Denom()); whole.IsInt64() {
		return whole.Int64(), nil
	}
	return 0, decimal.ErrTooLarge
}

func TestShift(t *testing.T) {
	for _, c := range []struct {
		integer string
		places  int
		want    string
	}{
		{"0", 0, "0"}, {"0", 3, "0"}, {"100", 0, "100"}, {"1", 3, "0.001"}, {"100", 3, "0.1"}, {"10000", 3, "10"},
		{"1250", 3, "1.25"}, {"-5", 3, "-0.005"}, {"-12000", 3, "-12"}, {"18446744073709551616", 3, "18446744073709551.616"},
	} {
		if got := decimal.Shift(c.integer, c.places); got != c.want {
			t.Errorf("Shift(%q, %d) = %q, want %q", c.integer, c.places, got, c.want)
		}
	}
}
