package tables

import "math/bits"

// wide is a signed 192-bit sum, least significant word first. An amount times a time has at most 109 bits,
// so no batch can overflow it, and unlike big.Int it needs no allocation.
type wide [3]uint64

// addProduct adds sign × a × b, where a and b are not negative.
func (w *wide) addProduct(sign int16, a, b int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	var carry uint64
	if sign > 0 {
		w[0], carry = bits.Add64(w[0], low, 0)
		w[1], carry = bits.Add64(w[1], high, carry)
		w[2] += carry
	} else {
		w[0], carry = bits.Sub64(w[0], low, 0)
		w[1], carry = bits.Sub64(w[1], high, carry)
		w[2] -= carry
	}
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

func (w wide) isNegative() bool { return w[2]>>63 != 0 }

// wideDigits is enough digits in base 10,000, which is that of Postgres, in whole groups of four.
const wideDigits = 16

// digits returns those of a sum that is not negative, from the most significant. Zero has none.
func (w wide) digits(buffer *[wideDigits]uint16) []uint16 {
	const base, group = 1e4, 1e16
	first := len(buffer)
	for w != (wide{}) {
		var rest uint64
		for i := len(w) - 1; i >= 0; i-- {
			w[i], rest = bits.Div64(rest, w[i], group)
		}
		for range 4 {
			first--
			buffer[first], rest = uint16(rest%base), rest/base
		}
	}
	for first < len(buffer) && buffer[first] == 0 {
		first++
	}
	return buffer[first:]
}
