package events

import (
	"hash/maphash"
)

// repeats remembers what was made of recent pieces of JSON. A log names the same users, queues and sizes over and over,
// and sharing them spares most of the time and memory that its events would take.
type repeats[Value any] [2048]struct {
	text  string
	value Value
}

var repeatSeed = maphash.MakeSeed()

// of returns what parse makes of the text. It does not remember failures, nor long or empty texts.
func (r *repeats[Value]) of(text []byte, parse func(string) (Value, error)) (Value, error) {
	const longestBytes = 256
	place := &r[maphash.Bytes(repeatSeed, text)%uint64(len(r))]
	if len(text) > 0 && place.text == string(text) {
		return place.value, nil
	}
	own := string(text)
	value, err := parse(own)
	if err == nil && len(own) <= longestBytes {
		place.text, place.value = own, value
	}
	return value, err
}
