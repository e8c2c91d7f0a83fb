package tables

import "encoding/binary"

// encoder holds values in Postgres's binary format, as both COPY and arrays take them. Encoding ahead, rather than
// through pgx, lets one batch be prepared while another is written, and keeps it as a few blocks of memory.
type encoder struct{ data []byte }

func (e *encoder) append16(value int) *encoder {
	e.data = binary.BigEndian.AppendUint16(e.data, uint16(value))
	return e
}

func (e *encoder) append32(value int64) *encoder {
	e.data = binary.BigEndian.AppendUint32(e.data, uint32(value))
	return e
}

func (e *encoder) bigint(value int64) *encoder {
	e.data = binary.BigEndian.AppendUint64(e.append32(8).data, uint64(value))
	return e
}

func (e *encoder) integer(value int32) *encoder  { return e.append32(4).append32(int64(value)) }
func (e *encoder) smallint(value int16) *encoder { return e.append32(2).append16(int(value)) }
func (e *encoder) null() *encoder                { return e.append32(-1) }

func (e *encoder) boolean(value bool) *encoder {
	if value {
		return e.text("\x01")
	}
	return e.text("\x00")
}

func (e *encoder) text(value string) *encoder {
	e.append32(int64(len(value)))
	e.data = append(e.data, value...)
	return e
}

func (e *encoder) bytea(value []byte) *encoder {
	e.append32(int64(len(value)))
	e.data = append(e.data, value...)
	return e
}

func (e *encoder) jsonb(value string) {
	const formatVersion = "\x01"
	e.text(formatVersion + value)
}

// numeric writes the count of digits, the power of the first, the sign, no decimal places, and the digits.
func (e *encoder) numeric(value wide) {
	const negativeSign = 0x4000
	sign := 0
	if value.isNegative() {
		sign, value = negativeSign, value.negated()
	}
	var buffer [wideDigits]uint16
	digits := value.digits(&buffer)
	e.append32(int64(8 + 2*len(digits))).append16(len(digits)).append16(max(len(digits)-1, 0)).append16(sign).append16(0)
	for _, digit := range digits {
		e.append16(int(digit))
	}
}

func (e *encoder) trueOrNull(value bool) *encoder {
	if !value {
		return e.null()
	}
	return e.boolean(true)
}

// bigintUnless writes null for the usual value.
func (e *encoder) bigintUnless(usual, value int64) *encoder {
	if value == usual {
		return e.null()
	}
	return e.bigint(value)
}

func (e *encoder) integerOrNull(value int32) *encoder {
	if value == 0 {
		return e.null()
	}
	return e.integer(value)
}

func (e *encoder) textUnless(usual, value string) {
	if value == usual {
		e.null()
	} else {
		e.text(value)
	}
}
