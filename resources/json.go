package resources

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON writes an object of plain decimal numbers: cores, bytes and devices.
func (r Resources) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, e := range r.entries {
		if i > 0 {
			text = append(text, ',')
		}
		var err error
		if text, err = jsontext.AppendQuote(text, e.name); err != nil {
			return nil, fmt.Errorf("resource name %q: %w", e.name, err)
		}
		text = append(append(text, ':'), e.decimal()...)
	}
	return append(text, '}'), nil
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// UnmarshalJSON reads an object of numbers or strings, by the rules of FromMap.
func (r *Resources) UnmarshalJSON(text []byte) error {
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New(`must be an object such as {"cpu":2,"memory":"4Gi"}`)
	}
	b := builder{given: make([]givenAmount, 0, 4)}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == '}' {
			*r, err = b.finish()
			return err
		}
		name := token.String()
		if token, err = decoder.ReadToken(); err != nil {
			return err
		}
		if kind := token.Kind(); kind != '"' && kind != '0' {
			return fmt.Errorf("%s: must be a number or a string, not %s", name, token)
		}
		if err := b.add(name, token.String()); err != nil {
			return err
		}
	}
}
