package events

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

var (
	errEmpty    = errors.New("must not be empty")
	errNull     = errors.New("must not be null; leave the field out instead")
	errRequired = errors.New("is required")
	errNUL      = errors.New("must not contain a NUL")
)

// reader reads typed JSON values. Its errors leave it to the caller to name the field.
type reader struct {
	jsontext.Decoder
	input bytes.Buffer
	texts repeats[string]
	sizes repeats[resources.Resources]
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// newReader returns a reader that must be closed.
func newReader(text []byte, options ...jsontext.Options) *reader {
	r, _ := readers.Get().(*reader)
	r.input = *bytes.NewBuffer(text)
	r.Reset(&r.input, options...)
	return r
}

func (r *reader) close() { readers.Put(r) }

func (r *reader) token(want string, kinds ...jsontext.Kind) (jsontext.Token, error) {
	token, err := r.ReadToken()
	if err != nil || slices.Contains(kinds, token.Kind()) {
		return token, err
	}
	return token, wrongKind(token.Kind(), want)
}

func wrongKind(kind jsontext.Kind, want string) error {
	if kind == 'n' {
		return errNull
	}
	return errors.New("must be " + want)
}

// unquoted reads a string, which is good until the next read.
func (r *reader) unquoted() ([]byte, error) {
	value, err := r.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case value[0] != '"':
		return nil, wrongKind(value.Kind(), "a string")
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	text, _ := jsontext.AppendUnquote(nil, value) // The decoder has judged it.
	return text, nil
}

// shared reads a string that other events are likely to have too.
func (r *reader) shared() (string, error) {
	text, err := r.unquoted()
	if err != nil {
		return "", err
	}
	return r.texts.of(text, func(text string) (string, error) { return text, nil })
}

func (r *reader) text(maxBytes int) (string, error) {
	text, err := r.shared()
	return text, cmp.Or(err, checkText(text, maxBytes))
}

func (r *reader) rareName() (string, error) {
	text, err := r.unquoted()
	name := string(text)
	return name, cmp.Or(err, checkName(name))
}

func (r *reader) name() (string, error) {
	name, err := r.shared()
	return name, cmp.Or(err, checkName(name))
}

func (r *reader) label() (string, error) {
	text, err := r.text(MaxNameBytes)
	return NormalizeLabel(text), err
}

func checkName(name string) error {
	if name == "" {
		return errEmpty
	}
	return checkText(name, MaxNameBytes)
}

func checkText(text string, maxBytes int) error {
	if len(text) > maxBytes {
		return fmt.Errorf("has %d bytes, over the limit of %d", len(text), maxBytes)
	}
	if strings.IndexByte(text, 0) >= 0 {
		return errNUL
	}
	return nil
}

func (r *reader) resources() (*resources.Resources, error) {
	value, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	size, err := r.sizes.of(value, func(text string) (size resources.Resources, err error) {
		err = size.UnmarshalJSON([]byte(text))
		return size, err
	})
	return &size, err
}

func (r *reader) boolean() (bool, error) {
	token, err := r.token("true or false", 't', 'f')
	return err == nil && token.Bool(), err
}

// The time package accepts more than RFC 3339 does, such as a comma before the fraction.
var rfc3339 = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// isStrict judges a time that the time package accepted. One in UTC can only be wrong in a one-digit hour or
// a comma, which spares most events the slow match.
func isStrict(text string) bool {
	const afterHour, afterSecond = len("2006-01-02T15"), len("2006-01-02T15:04:05")
	if strings.HasSuffix(text, "Z") {
		return text[afterHour] == ':' && text[afterSecond] != ','
	}
	return rfc3339.Match([]byte(text)) // A copy, so that the text need not be on the heap.
}

func (r *reader) instant() (time.Time, error) {
	raw, err := r.unquoted()
	text := string(raw)
	if err = cmp.Or(err, checkText(text, MaxNameBytes)); err != nil {
		return time.Time{}, err
	}
	upper := strings.ToUpper(text)
	instant, err := time.Parse(time.RFC3339, upper)
	if err != nil || !isStrict(upper) {
		return time.Time{}, fmt.Errorf("%q is not an RFC 3339 time with an offset, such as 2026-03-01T10:00:00Z", raw)
	}
	if instant.Unix() < 0 {
		return time.Time{}, fmt.Errorf("%s is before 1970", raw)
	}
	if instant = time.UnixMilli(instant.UnixMilli()).UTC(); instant.Year() > 9999 {
		return time.Time{}, fmt.Errorf("%s is after the year 9999", raw)
	}
	return instant, nil
}

func (r *reader) count() (int64, error) {
	const want = "a whole number from 0 to 2^63-1"
	token, err := r.token(want, '0')
	if err != nil {
		return 0, err
	}
	count, err := strconv.ParseInt(token.String(), 10, 64)
	if err != nil || count < 0 {
		return 0, wrongKind('0', want)
	}
	return count, nil
}

func (r *reader) share() (json.Number, error) {
	token, err := r.token("a number from 0 to 1", '0')
	if err != nil {
		return "", err
	}
	text := token.String()
	if err := checkText(text, MaxNameBytes); err != nil {
		return "", err
	}
	parts, err := decimal.Scale(text, sharePlaces, 0)
	if err != nil || parts > 1e18 {
		return "", fmt.Errorf("%s is not a fraction from 0 to 1", text)
	}
	return json.Number(decimal.Shift(fmt.Sprint(parts), sharePlaces)), nil
}

// members calls read for each member of an object, with the reader at its value.
func (r *reader) members(read func(name string) error) error {
	if _, err := r.token("an object", '{'); err != nil {
		return err
	}
	for r.PeekKind() == '"' {
		name, err := r.shared()
		if err != nil {
			return err
		}
		if err := read(name); err != nil {
			return inField(name, err)
		}
	}
	_, err := r.ReadToken() // Anything but the closing brace is an error.
	return err
}

// extension reads a value of any type that has no null or NUL in it and is not nested too deeply.
func (r *reader) extension() (json.RawMessage, error) {
	value, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	for inner := jsontext.NewDecoder(bytes.NewBuffer(value)); ; {
		token, err := inner.ReadToken()
		switch {
		case err != nil:
			return nil, err
		case token.Kind() == 'n':
			return nil, errNull
		case token.Kind() == '"' && strings.IndexByte(token.String(), 0) >= 0:
			return nil, errNUL
		case inner.StackDepth() > maxNesting:
			return nil, fmt.Errorf("is nested more than %d deep", maxNesting)
		case inner.StackDepth() == 0:
			return json.RawMessage(value.Clone()), nil
		}
	}
}
