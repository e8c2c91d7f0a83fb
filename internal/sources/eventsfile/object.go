package eventsfile

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// object is the text of a JSON object, in which single members can be changed.
type object struct {
	json    []byte
	members []member
}

type member struct {
	name       string
	start, end int // of its value
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// membersOf reports false unless the text is one well-formed object. It leaves repeated keys to events.Decode.
func membersOf(record []byte) (object, bool) {
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(record), jsontext.AllowDuplicateNames(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return object{}, false
	}
	o := object{json: record, members: make([]member, 0, 10)}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return o, err == nil && int(decoder.InputOffset()) == len(record)
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return object{}, false
		}
		end := int(decoder.InputOffset())
		o.members = append(o.members, member{name, end - len(value), end})
	}
}

func (o *object) index(name string) int {
	return slices.IndexFunc(o.members, func(m member) bool { return m.name == name })
}

func (o *object) value(name string) []byte {
	if i := o.index(name); i >= 0 {
		return o.json[o.members[i].start:o.members[i].end]
	}
	return nil
}

// text returns "" for a member that is absent or is not a string.
func (o *object) text(name string) string {
	value := o.value(name)
	if value == nil || value[0] != '"' {
		return ""
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // The decoder has checked it.
	return string(unquoted)
}

// setText leaves a member that is not a string as it is, for events.Decode to refuse.
func (o *object) setText(name, text string) {
	if value := o.value(name); value == nil || value[0] == '"' {
		quoted, _ := jsontext.AppendQuote(nil, text) // It mends invalid UTF-8.
		o.set(name, quoted)
	}
}

func (o *object) set(name string, value []byte) {
	i := o.index(name)
	if i < 0 {
		key := `,"` + name + `":`
		if len(o.members) == 0 {
			key = key[1:]
		}
		brace := len(o.json) - 1
		o.json = slices.Concat(o.json[:brace], []byte(key), value, o.json[brace:])
		o.members = append(o.members, member{name, brace + len(key), len(o.json) - 1})
		return
	}
	old := o.members[i]
	o.json = slices.Concat(o.json[:old.start], value, o.json[old.end:])
	growth := len(value) - (old.end - old.start)
	o.members[i].end += growth
	for later := i + 1; later < len(o.members); later++ {
		o.members[later].start += growth
		o.members[later].end += growth
	}
}
