package events

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads and validates one event by the latest rules. An error names the field and the cause.
// The one rule that it cannot judge is that of CheckRecordedAt.
func Decode(record []byte) (*Event, error) { return LatestRules.decode(record) }

func (r Rules) decode(record []byte) (*Event, error) {
	switch {
	case len(record) > MaxRecordBytes:
		return nil, fmt.Errorf("the event has %d bytes, over the limit of %d", len(record), MaxRecordBytes)
	case !utf8.Valid(record):
		return nil, errors.New("the event is not valid UTF-8")
	case !bytes.HasPrefix(bytes.TrimLeft(record, " \t\r\n"), []byte("{")):
		return nil, errors.New("the event is not a JSON object")
	}
	d := decoding{rules: r}
	err := d.read(record)
	// Data that comes before its type is read as Data. For a fact that was wrong, and the record is read again.
	if d.hasData && d.event.Fact == nil && r > FirstRules && (err != nil || d.definition.newFact != nil) {
		if definition := r.definition(Type(textAttribute(record, "type"))); definition != nil && definition.newFact != nil {
			d = decoding{rules: r, definition: definition}
			err = d.read(record)
		}
	}
	if err != nil {
		return nil, err
	}
	return d.event, nil
}

type decoding struct {
	*reader
	rules               Rules
	definition          *Definition // once the type is known
	event               *Event
	given               fieldSet
	hasVersion, hasData bool
}

func (d *decoding) read(record []byte) error {
	d.reader, d.event = newReader(record), new(Event)
	defer d.close()
	if err := d.members(d.attribute); err != nil {
		return plainly(err)
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the event's closing brace")
	}
	if name := d.missingAttribute(); name != "" {
		return inField(name, errRequired)
	}
	if d.definition == nil {
		return fmt.Errorf("type: %q is unknown; the types are %v", d.event.Type, d.rules.Types())
	}
	d.event.Needs = max(d.event.Needs, d.definition.since)
	return d.definition.judge(d.event, d.given)
}

// allows reports whether the rules have something that a version brought, and notes that the record uses it.
func (d *decoding) allows(since Rules) bool {
	d.event.Needs = max(d.event.Needs, since)
	return d.rules >= since
}

func (d *decoding) attribute(name string) (err error) {
	if d.PeekKind() == 'n' && d.allows(nullAttributes) {
		return cmp.Or(d.SkipValue(), checkText(name, MaxRecordBytes))
	}
	e := d.event
	switch name {
	case "specversion":
		var version string
		if version, err = d.name(); err == nil && version != "1.0" {
			err = fmt.Errorf(`must be "1.0", not %q`, version)
		}
		d.hasVersion = true
	case "id":
		e.ID, err = d.rareName()
	case "source":
		e.Source, err = d.name()
	case "subject":
		e.Cluster, err = d.name()
	case "type":
		var text string
		text, err = d.name()
		e.Type, d.definition = Type(text), d.rules.definition(Type(text))
	case "time":
		e.Time, err = d.instant()
	case "import":
		e.Import, err = d.text(MaxNameBytes)
	case "inferred":
		e.Inferred, err = d.boolean()
	case "data":
		if d.hasData = true; d.definition != nil && d.definition.newFact != nil {
			e.Fact = d.definition.newFact()
		}
		err = d.members(d.field)
	default:
		if strings.IndexByte(name, 0) >= 0 {
			return errNUL
		}
		if e.Extensions == nil {
			e.Extensions = map[string]json.RawMessage{}
		}
		e.Extensions[name], err = d.extension()
	}
	return err
}

func (d *decoding) missingAttribute() string {
	switch e := d.event; {
	case !d.hasVersion:
		return "specversion"
	case e.ID == "":
		return "id"
	case e.Source == "":
		return "source"
	case e.Cluster == "":
		return "subject"
	case e.Type == "":
		return "type"
	case e.Time.IsZero():
		return "time"
	case !d.hasData:
		return "data"
	}
	return ""
}

func (d *decoding) field(name string) error {
	fields, among := dataFields, everyField
	if d.event.Fact != nil {
		fields, among = d.definition.fields, d.definition.takes
	}
	switch place := find(fields, among, name); {
	case place >= 0:
		d.given |= 1 << place
		return fields[place].read(d.reader, d.event)
	case d.event.Fact != nil:
		return d.definition.errNotAField()
	}
	return errors.New("is not a field of any event")
}

func (d *Definition) errNotAField() error {
	return fmt.Errorf("is not a field of %s, which takes %s", d.Type, strings.Join(namesOf(d.fields, d.takes), ", "))
}

// judge holds the data that was given to the type.
func (d *Definition) judge(e *Event, given fieldSet) error {
	if extra := given &^ d.takes; extra != 0 {
		return fmt.Errorf("data.%s: %w", d.fields[extra.first()].name, d.errNotAField())
	}
	if missing := d.needs &^ given; missing != 0 {
		return fmt.Errorf("data.%s: is required by %s", d.fields[missing.first()].name, d.Type)
	}
	if e.Fact != nil {
		if err := e.Fact.check(); err != nil {
			return fmt.Errorf("data.%w", err)
		}
	}
	if d.settle == nil {
		return nil
	}
	return d.settle(e, given)
}

// ClusterOf returns the subject of a record that Decode may refuse, or "" if it has no valid one.
// The record must be a well-formed JSON object, but anything else may be wrong with it.
func ClusterOf(record []byte) string { return textAttribute(record, "subject") }

func textAttribute(record []byte, attribute string) string {
	r := newReader(record, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	defer r.close()
	var values []jsontext.Value
	err := r.members(func(name string) error {
		value, err := r.ReadValue()
		if name == attribute {
			values = append(values, value.Clone())
		}
		return err
	})
	if err != nil || len(values) != 1 {
		return ""
	}
	r.Reset(bytes.NewBuffer(values[0]))
	text, err := r.name()
	if err != nil {
		return ""
	}
	return text
}
