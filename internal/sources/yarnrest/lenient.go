package yarnrest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Depending on its version and on the type, a ResourceManager quotes numbers and booleans, writes a list of one
// as its element, leaves out wrappers, and writes an empty object as "". These types take every form.

func isEmpty(text []byte) bool { return string(text) == "null" || string(text) == `""` }

type integer int64

func (i *integer) UnmarshalJSON(text []byte) error {
	if !isEmpty(text) && json.Unmarshal(bytes.Trim(text, `"`), (*int64)(i)) != nil {
		return fmt.Errorf("%.40s is not a whole number", text)
	}
	return nil
}

func (i integer) time() time.Time {
	if i <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(i)).UTC()
}

type fraction float64

func (f *fraction) UnmarshalJSON(text []byte) error {
	undefined := isEmpty(text) || string(text) == `"NaN"` || string(text) == `"INF"`
	if !undefined && json.Unmarshal(bytes.Trim(text, `"`), (*float64)(f)) != nil {
		return fmt.Errorf("%.40s is not a number", text)
	}
	return nil
}

// word is a string that may have been written as the number or boolean that it resembles.
type word string

func (w *word) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, (*string)(w))
	case '{', '[':
		return fmt.Errorf("%.40s is not a string", text)
	case 'n':
	default:
		*w = word(text)
	}
	return nil
}

type list[T any] []T

func (l *list[T]) UnmarshalJSON(text []byte) error {
	if isEmpty(text) {
		return nil
	}
	if text[0] != '[' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	// One version repeats a key rather than write a list, so each occurrence adds to it.
	var more []T
	err := json.Unmarshal(text, &more)
	*l = append(*l, more...)
	return err
}

// object is a value that may be written as "" when it is empty.
type object[T any] struct {
	value T
	given bool // its key was there, even if with null
}

func (o *object[T]) UnmarshalJSON(text []byte) error {
	if o.given = true; isEmpty(text) {
		return nil
	}
	return json.Unmarshal(text, &o.value)
}

// members is a list that is either bare or the only member of an object, as in {"queue":[...]} and {"entry":[...]}.
type members[T any] []T

func (m *members[T]) UnmarshalJSON(text []byte) error {
	if string(text) == "{}" {
		return nil
	}
	if text[0] == '{' {
		var wrapped struct{ Queue, Entry list[T] }
		if err := json.Unmarshal(text, &wrapped); err != nil {
			return err
		}
		if inner := slices.Concat(wrapped.Queue, wrapped.Entry); len(inner) > 0 {
			*m = append(*m, inner...)
			return nil
		}
	}
	return (*list[T])(m).UnmarshalJSON(text)
}
