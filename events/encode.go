package events

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// Encode returns the event as one line of JSON, or the error that Decode would give for it.
func Encode(e *Event) ([]byte, error) {
	record := append(make(object, 0, 384), '{').
		text("specversion", "1.0").text("id", e.ID).text("source", e.Source).text("subject", e.Cluster).
		text("type", string(e.Type)).text("time", e.Time.UTC().Format(timeLayout)).textIfAny("import", e.Import)
	if e.Inferred {
		record = record.boolean("inferred", &e.Inferred)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Extensions)) {
		value := jsontext.Value(e.Extensions[name]).Clone()
		_ = value.Compact() // Decode says what is wrong with it, if anything.
		record = append(record.key(name), value...)
	}
	encoded := append(e.Data.appendJSON(record.key("data")), '}')
	if _, err := Decode(encoded); err != nil {
		return nil, err
	}
	return encoded, nil
}

func (d *Data) appendJSON(text []byte) []byte {
	data := append(object(text), '{').
		textIfAny("container", d.Container).textIfAny("name", d.Name).textIfAny("node", d.Node).
		optional("label", d.Label).optional("app", d.App).optional("user", d.User).optional("queue", d.Queue)
	if d.Tags != nil {
		data = append(data.key("tags"), '{')
		for _, name := range slices.Sorted(maps.Keys(d.Tags)) {
			data = data.text(name, d.Tags[name])
		}
		data = append(data, '}')
	}
	if d.Resources != nil {
		amounts, _ := d.Resources.MarshalJSON() // Nothing is no JSON, which Decode refuses.
		data = append(data.key("resources"), amounts...)
	}
	if d.Share != "" {
		data = append(data.key("share"), d.Share...)
	}
	data = data.boolean("active", d.Active).boolean("exclusive", d.Exclusive).textIfAny("calculator", d.Calculator).
		textIfAny("source", d.Source).textIfAny("id", d.ID).textIfAny("reason", d.Reason)
	return append(data, '}')
}

// object is JSON text that ends inside an open object.
type object []byte

func (o object) key(name string) object {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(o.quote(name), ':')
}

// quote keeps invalid UTF-8 invalid, so that Decode refuses it and no name is silently altered.
func (o object) quote(text string) object {
	quoted, err := jsontext.AppendQuote(o, text)
	if err != nil {
		return append(quoted, 0xff)
	}
	return quoted
}

func (o object) text(name, value string) object { return o.key(name).quote(value) }

func (o object) textIfAny(name, value string) object {
	if value == "" {
		return o
	}
	return o.text(name, value)
}

func (o object) optional(name string, value *string) object {
	if value == nil {
		return o
	}
	return o.text(name, *value)
}

func (o object) boolean(name string, value *bool) object {
	if value == nil {
		return o
	}
	return strconv.AppendBool(o.key(name), *value)
}
