package tables

import (
	"math/bits"
	"strconv"
)

// wide is a signed 192-bit sum, least significant word first. An amount times a time has at most 109 bits,
// so no batch can overflow it, and unlike big.Int it needs no allocation.
type wide [3]uint64

// addProduct adds sign × a × b, where a and b are not negative.
func (w *wide) addProduct(sign int16, a, b int64) {
	high, low := bits.Mul64(uint64(a), uint64(b)) // Neither is negative.
	term := wide{low, high, 0}
	if sign < 0 {
		term = term.negated()
	}
	w.add(term)
}

func (w *wide) add(term wide) {
	var carry uint64
	for i := range w {
		w[i], carry = bits.Add64(w[i], term[i], carry)
	}
}

func (w wide) negated() wide {
	negated := wide{^w[0], ^w[1], ^w[2]}
	negated.add(wide{1})
	return negated
}

func (w wide) appendDecimal(text []byte) []byte {
	switch {
	case w[2]>>63 != 0:
		return w.negated().appendDecimal(append(text, '-'))
	case w[1] == 0 && w[2] == 0:
		return strconv.AppendUint(text, w[0], 10)
	}
	const chunk = 1e18
	var remainder uint64
	for i := len(w) - 1; i >= 0; i-- {
		w[i], remainder = bits.Div64(remainder, w[i], chunk)
	}
	// Adding the chunk pads the remainder with zeros, behind a 1 that is then cut off.
	var padded [19]byte
	return append(w.appendDecimal(text), strconv.AppendUint(padded[:0], remainder+chunk, 10)[1:]...)
}
