package rows

import (
	"encoding/csv"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/sources/text"
)

func TestNumbers(t *testing.T) {
	for number, want := range map[string]string{
		"12": "12", "0,125": "0.125", "12,5": "12.5", "1,234.5": "1234.5", "1.234,5": "1234.5", "1\u00a0234,5": "1234.5", "1'234": "1234",
		"1.234.567": "1234567", ".5": "0.5", "1.5E+3": "1500", "１２": "12", "1234,567": "1234.567",
		"1,250": "", "1.250": "", "": "", ".": "", "1,23,4": "", "-1": "", "1 2": "", "0x10": "", "1e999": "",
	} {
		numbers := Numbers{Separator: '\t'}
		got, err := numbers.Parse(number)
		value, _ := new(big.Rat).SetString(got)
		wanted, _ := new(big.Rat).SetString(want)
		if (err != nil) != (want == "") || (err == nil && value.Cmp(wanted) != 0) {
			t.Errorf("%q gave %q and %v, want %q", number, got, err, want)
		}
	}
}

// FuzzSplit checks against encoding/csv wherever that reads the text too.
func FuzzSplit(f *testing.F) {
	f.Add("a,\"b,\"\"c\"\"\nd\",,e")
	f.Fuzz(func(t *testing.T, content string) {
		lines := text.NewLines(strings.NewReader(content))
		if !lines.Scan() || lines.Text() == "" || strings.Contains(content, "\r") {
			return
		}
		got, err := Dialect{Separator: ',', Quotes: true}.split(lines.Text(), lines)
		if want, refErr := csv.NewReader(strings.NewReader(content)).Read(); refErr == nil && (err != nil || !slices.Equal(got, want)) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}
