package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/resources"
)

// kind is a kind of value: its limits, and how it is read, written and described.
type kind[V any] struct {
	read   func(*reader) (V, error)
	write  func(object, V) object
	isZero func(V) bool
	schema string // members of a JSON Schema
	form   Form
	parse  func(flagValues []string) (V, error) // for the forms that are neither text nor JSON
}

// Form says what a flag takes.
type Form string

// The forms that a command line treats in a way of their own.
const (
	FormSwitch Form = "bool"
	FormTime   Form = "TIME"
	formText   Form = "TEXT"
)

func (k kind[V]) fromFlag(values []string) (V, error) {
	if k.parse != nil {
		return k.parse(values)
	}
	last := values[len(values)-1]
	text := object(last)
	if k.form == formText || !json.Valid(text) {
		text = object(nil).quote(last)
	}
	r := newReader(text)
	defer r.close()
	value, err := k.read(r)
	return value, plainly(err)
}

func scalar[V comparable](read func(*reader) (V, error), write func(object, V) object, form Form, schema string) kind[V] {
	var zero V
	return kind[V]{read: read, write: write, isZero: func(value V) bool { return value == zero }, form: form, schema: schema}
}

var (
	aName = scalar((*reader).name, object.quote, formText, `"$ref": "#/$defs/name"`)
	// aRareName is a name that few other events have.
	aRareName = scalar((*reader).rareName, object.quote, formText, aName.schema)
	aText     = scalar(textOf(MaxNameBytes).read, object.quote, formText, `"$ref": "#/$defs/text"`)
	aLabel    = scalar((*reader).label, object.quote, formText, aText.schema)
	aBoolean  = scalar((*reader).boolean, func(o object, on bool) object { return strconv.AppendBool(o, on) }, FormSwitch, `"type": "boolean"`)
	aCount    = scalar((*reader).count, func(o object, n int64) object { return strconv.AppendInt(o, n, 10) }, "NUMBER", `"type": "integer", "minimum": 0`)
	aShare    = scalar((*reader).share, func(o object, n json.Number) object { return append(o, n...) }, "FRACTION", `"type": "number", "minimum": 0, "maximum": 1`)
	aTime     = kind[time.Time]{read: (*reader).instant, write: object.instant, isZero: time.Time.IsZero, form: FormTime, schema: `"$ref": "#/$defs/time"`}
	amounts   = kind[*resources.Resources]{
		read: (*reader).resources, write: object.amounts, isZero: func(r *resources.Resources) bool { return r == nil },
		form: "AMOUNTS", schema: `"$ref": "#/$defs/resources"`, parse: func(lists []string) (*resources.Resources, error) {
			if len(lists) > 1 {
				return nil, errors.New("give all resources in one list, as in cpu=2,memory=4Gi")
			}
			parsed, err := resources.Parse(lists[0])
			return &parsed, err
		},
	}
)

func textOf(maxBytes int) kind[string] {
	return scalar(func(r *reader) (string, error) { return r.text(maxBytes) }, object.quote, formText,
		fmt.Sprintf(`"type": "string", "maxLength": %d, "pattern": "^[^\\x00]*$"`, maxBytes))
}

func oneOf(words ...string) kind[string] {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return scalar(func(r *reader) (string, error) {
		word, err := r.name()
		if last := len(words) - 1; err == nil && !slices.Contains(words, word) {
			return "", fmt.Errorf("must be %s or %s, not %q", strings.Join(quoted[:last], ", "), quoted[last], word)
		}
		return word, err
	}, object.quote, formText, `"enum": [`+strings.Join(quoted, ", ")+`]`)
}

// pointerTo tells a field that is not given from one that is given as empty.
func pointerTo[V any](k kind[V]) kind[*V] {
	return scalar(func(r *reader) (*V, error) {
		value, err := k.read(r)
		return &value, err
	}, func(o object, value *V) object { return k.write(o, *value) }, k.form, k.schema)
}

// mapOf is an object of things by name. On a command line each is NAME=VALUE, and an empty flag gives an empty object.
func mapOf[V any](thing string, k kind[V], most int) kind[map[string]V] {
	return kind[map[string]V]{
		form: "NAME=VALUE", isZero: func(things map[string]V) bool { return things == nil },
		schema: fmt.Sprintf(`"type": "object", "maxProperties": %d, "propertyNames": {%s}, "additionalProperties": {%s}`, most, aName.schema, k.schema),
		read: func(r *reader) (map[string]V, error) {
			things := map[string]V{}
			err := r.members(func(name string) (err error) {
				if err := checkName(name); name == "" {
					return fmt.Errorf("a %s's name %w", thing, err)
				} else if err != nil {
					return fmt.Errorf("the %s's name %w", thing, err)
				}
				things[name], err = k.read(r)
				return err
			})
			if len(things) > most {
				return nil, fmt.Errorf("has %d %ss, over the limit of %d", len(things), thing, most)
			}
			return things, err
		},
		write: func(o object, things map[string]V) object {
			o = append(o, '{')
			for _, name := range slices.Sorted(maps.Keys(things)) {
				o = k.write(o.key(name), things[name])
			}
			return append(o, '}')
		},
		parse: func(pairs []string) (things map[string]V, err error) {
			things = map[string]V{}
			for _, pair := range pairs {
				name, value, isPair := strings.Cut(pair, "=")
				switch _, repeated := things[name]; {
				case pair == "":
				case !isPair:
					return nil, errors.New("must be NAME=VALUE")
				case repeated:
					return nil, fmt.Errorf("the %s %q is given twice", thing, name)
				default:
					if things[name], err = k.fromFlag([]string{value}); err != nil {
						return nil, inField(name, err)
					}
				}
			}
			return things, nil
		},
	}
}

// listOf is an array, as long as a record has room for.
func listOf[V any](k kind[V]) kind[[]V] {
	return kind[[]V]{
		form: "JSON", isZero: func(items []V) bool { return len(items) == 0 }, schema: `"type": "array", "items": {` + k.schema + `}`,
		read: func(r *reader) (items []V, err error) {
			if _, err := r.token("an array", '['); err != nil {
				return nil, err
			}
			for r.PeekKind() != ']' {
				item, err := k.read(r)
				if err != nil {
					return nil, inField(strconv.Itoa(len(items)), err)
				}
				items = append(items, item)
			}
			_, err = r.ReadToken()
			return items, err
		},
		write: func(o object, items []V) object {
			o = append(o, '[')
			for _, item := range items {
				o = k.write(o.next(), item)
			}
			return append(o, ']')
		},
	}
}

// structOf is an object with these fields, as an item of a list or a map.
func structOf[T any](fields ...field[T]) kind[T] {
	needs := requiredOf(fields)
	return kind[T]{
		form: "JSON", schema: objectSchema(fields, needs, everyField, " "),
		read: func(r *reader) (value T, err error) {
			missing := needs
			err = r.members(func(name string) error {
				place := find(fields, everyField, name)
				if place < 0 {
					return fmt.Errorf("is not one of the fields %s", strings.Join(namesOf(fields, everyField), ", "))
				}
				missing &^= 1 << place
				return fields[place].read(r, &value)
			})
			if err == nil && missing != 0 {
				err = inField(fields[missing.first()].name, errRequired)
			}
			return value, err
		},
		write: func(o object, value T) object { return append(writeFields(append(o, '{'), fields, &value), '}') },
	}
}
