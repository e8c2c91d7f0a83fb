package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads and validates one event. An error names the field and the cause.
// The one rule that it cannot judge is that of CheckRecordedAt.
func Decode(record []byte) (*Event, error) {
	switch {
	case len(record) > MaxRecordBytes:
		return nil, fmt.Errorf("the event has %d bytes, over the limit of %d", len(record), MaxRecordBytes)
	case !utf8.Valid(record):
		return nil, errors.New("the event is not valid UTF-8")
	case !bytes.HasPrefix(bytes.TrimLeft(record, " \t\r\n"), []byte("{")):
		return nil, errors.New("the event is not a JSON object")
	}
	r := newReader(record)
	defer r.close()

	d := decoding{reader: r, event: new(Event)}
	if err := r.members(d.attribute); err != nil {
		return nil, plainly(err)
	}
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the event's closing brace")
	}
	if name := d.missingAttribute(); name != "" {
		return nil, fmt.Errorf("%s: is required", name)
	}
	if err := checkShape(d.event, d.given); err != nil {
		return nil, err
	}
	normalize(d.event)
	return d.event, nil
}

type decoding struct {
	*reader
	event               *Event
	given               fieldSet
	hasVersion, hasData bool
}

func (d *decoding) attribute(name string) (err error) {
	e := d.event
	switch name {
	case "specversion":
		var version string
		if version, err = d.name(); err == nil && version != "1.0" {
			err = fmt.Errorf(`must be "1.0", not %q`, version)
		}
		d.hasVersion = true
	case "id":
		e.ID, err = d.ownName()
	case "source":
		e.Source, err = d.name()
	case "subject":
		e.Cluster, err = d.name()
	case "type":
		var text string
		text, err = d.name()
		e.Type = Type(text)
	case "time":
		e.Time, err = d.instant()
	case "import":
		e.Import, err = d.text(maxNameBytes)
	case "inferred":
		e.Inferred, err = d.boolean()
	case "data":
		err = d.members(d.field)
		d.hasData = true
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

func (d *decoding) field(name string) (err error) {
	index := slices.Index(fieldNames, name)
	if index < 0 {
		return errors.New("is not a field of any event")
	}
	field := fieldSet(1) << index
	d.given |= field
	switch data := &d.event.Data; field {
	case fieldNode:
		data.Node, err = d.name()
	case fieldContainer:
		data.Container, err = d.ownName()
	case fieldName:
		data.Name, err = d.text(maxNameBytes)
	case fieldReason:
		data.Reason, err = d.text(maxReasonBytes)
	case fieldResources:
		data.Resources, err = d.resources()
	case fieldLabel:
		data.Label, err = d.optionalText()
		*data.Label = NormalizeLabel(*data.Label)
	case fieldApp:
		data.App, err = d.optionalText()
	case fieldUser:
		data.User, err = d.optionalText()
	case fieldQueue:
		data.Queue, err = d.optionalText()
	case fieldTags:
		data.Tags, err = d.tags()
	case fieldActive:
		data.Active, err = d.optionalBoolean()
	case fieldExclusive:
		data.Exclusive, err = d.optionalBoolean()
	case fieldShare:
		data.Share, err = d.share()
	case fieldCalculator:
		data.Calculator, err = d.calculator()
	case fieldSource:
		data.Source, err = d.name()
	default:
		data.ID, err = d.name()
	}
	return err
}

func (d *decoding) calculator() (string, error) {
	name, err := d.name()
	if err == nil && name != CalculatorDominant && name != CalculatorMemory {
		return "", fmt.Errorf("must be %q or %q, not %q", CalculatorDominant, CalculatorMemory, name)
	}
	return name, err
}

// ClusterOf returns the subject of a record that Decode may refuse, or "" if it has no valid one.
// The record must be a well-formed JSON object, but anything else may be wrong with it.
func ClusterOf(record []byte) string {
	r := newReader(record, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	defer r.close()
	var subjects []jsontext.Value
	err := r.members(func(name string) error {
		value, err := r.ReadValue()
		if name == "subject" {
			subjects = append(subjects, value.Clone())
		}
		return err
	})
	if err != nil || len(subjects) != 1 {
		return ""
	}
	r.Reset(bytes.NewBuffer(subjects[0]))
	cluster, err := r.name()
	if err != nil {
		return ""
	}
	return cluster
}
