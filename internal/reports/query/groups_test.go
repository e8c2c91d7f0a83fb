package query

import (
	"math/big"
	"strings"
	"testing"
)

func TestIntegersOfEveryLengthAreParsed(t *testing.T) {
	var got big.Int
	for length := 1; length <= 60; length++ {
		for _, text := range []string{strings.Repeat("9", length), "-1" + strings.Repeat("0", length-1), strings.Repeat("1844674407", 6)[:length]} {
			if !parseInteger(&got, []byte(text)) || got.String() != text {
				t.Errorf("%s became %s", text, &got)
			}
		}
	}
	for _, text := range []string{"NaN", "1.5", "", "-", "0.00000000000000000000001"} {
		if parseInteger(&got, []byte(text)) {
			t.Errorf("%q became %s", text, &got)
		}
	}
}
