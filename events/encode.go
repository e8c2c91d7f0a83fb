package events

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/resources"
)

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// Encode returns the event as one line of JSON, or the error that Decode would give for it.
func Encode(e *Event) ([]byte, error) {
	record := append(make(object, 0, 384), '{').
		text("specversion", "1.0").text("id", e.ID).text("source", e.Source).text("subject", e.Cluster).
		text("type", string(e.Type)).key("time").instant(e.Time)
	if e.Import != "" {
		record = record.text("import", e.Import)
	}
	if e.Inferred {
		record = append(record.key("inferred"), "true"...)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Extensions)) {
		value := jsontext.Value(e.Extensions[name]).Clone()
		_ = value.Compact() // Decode says what is wrong with it, if anything.
		record = append(record.key(name), value...)
	}
	record = append(record.key("data").data(e), '}')
	decoded, err := Decode(record)
	if err != nil {
		return nil, err
	}
	if e.Fact != nil && reflect.TypeOf(e.Fact) != reflect.TypeOf(decoded.Fact) {
		return nil, fmt.Errorf("data: %s takes no %T", e.Type, e.Fact)
	}
	return record, nil
}

// DataJSON returns the event's data as Encode writes it.
func (e *Event) DataJSON() []byte { return object(nil).data(e) }

// writtenFields has the order in which Data is written. Ids are derived from that text, so it may not change.
var writtenFields = func() (fields []field[Event]) {
	for name := range strings.FieldsSeq("container name node label app user queue tags resources share active exclusive calculator source id reason") {
		fields = append(fields, dataFields[find(dataFields, everyField, name)])
	}
	return fields
}()

// object is JSON text that ends inside an open object or array.
type object []byte

func (o object) data(e *Event) object {
	o = append(o, '{')
	if d := byType[e.Type]; d != nil {
		o = writeFields(o, d.fields[len(dataFields):], e)
	}
	return append(writeFields(o, writtenFields, e), '}')
}

func writeFields[T any](o object, fields []field[T], from *T) object {
	for i := range fields {
		o = fields[i].write(o, from)
	}
	return o
}

// next makes way for another member or item.
func (o object) next() object {
	if last := o[len(o)-1]; last == '{' || last == '[' {
		return o
	}
	return append(o, ',')
}

func (o object) key(name string) object { return append(o.next().quote(name), ':') }

// quote keeps invalid UTF-8 invalid, so that Decode refuses it and no name is silently altered.
func (o object) quote(text string) object {
	quoted, err := jsontext.AppendQuote(o, text)
	if err != nil {
		return append(quoted, 0xff)
	}
	return quoted
}

func (o object) text(name, value string) object { return o.key(name).quote(value) }

func (o object) instant(at time.Time) object {
	return append(at.UTC().AppendFormat(append(o, '"'), timeLayout), '"')
}

func (o object) amounts(size *resources.Resources) object {
	text, _ := size.MarshalJSON() // Nothing is no JSON, which Decode refuses.
	return append(o, text...)
}
