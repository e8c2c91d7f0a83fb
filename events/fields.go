package events

import (
	"encoding/json"
	"math/bits"
	"strings"

	"github.com/allocledger/allocledger/resources"
)

// dataFields are those of Data, in the order in which refusals list them. A new type brings its fields in its Fact.
var dataFields = []field[Event]{
	optional("node", aName, func(e *Event) *string { return &e.Data.Node }, "the node's name"),
	optional("container", aRareName, func(e *Event) *string { return &e.Data.Container }, "the container's id, which is for one lifetime"),
	optional("name", aText, func(e *Event) *string { return &e.Data.Name }, "a name for the container that people can search for"),
	optional("reason", textOf(maxReasonBytes), func(e *Event) *string { return &e.Data.Reason },
		`why, for the audit trail; "preempted" on a release counts the container's usage as preempted`),
	optional("resources", amounts, func(e *Event) **resources.Resources { return &e.Data.Resources },
		"amounts by name, such as cpu=2,memory=4Gi,gpu=1: cores, bytes and devices"),
	optional("label", pointerTo(aLabel), func(e *Event) **string { return &e.Data.Label }, "a partition of the nodes; <default> is the default one"),
	optional("app", pointerTo(aText), func(e *Event) **string { return &e.Data.App }, "the application that owns the container"),
	optional("user", pointerTo(aText), func(e *Event) **string { return &e.Data.User }, "the user who owns the container"),
	optional("queue", pointerTo(aText), func(e *Event) **string { return &e.Data.Queue }, "the queue, with dots between levels"),
	optional("tags", mapOf("tag", aText, MaxTags), func(e *Event) *map[string]string { return &e.Data.Tags },
		"more about the owner, to group usage by").flagged("tag"),
	optional("active", pointerTo(aBoolean), func(e *Event) **bool { return &e.Data.Active }, "whether the node counts towards capacity"),
	optional("exclusive", pointerTo(aBoolean), func(e *Event) **bool { return &e.Data.Exclusive }, "whether unlabelled requests are kept off the label's nodes"),
	optional("share", aShare, func(e *Event) *json.Number { return &e.Data.Share }, "the queue's fraction of the label's whole capacity, from 0 to 1"),
	optional("calculator", oneOf(CalculatorDominant, CalculatorMemory), func(e *Event) *string { return &e.Data.Calculator },
		"dominant, or memory for a scheduler that enforces memory alone"),
	optional("source", aName, func(e *Event) *string { return &e.Data.Source }, "the source of the event to void").flagged("voids-source"),
	optional("id", aName, func(e *Event) *string { return &e.Data.ID }, "the id of the event to void").flagged("voids-id"),
}

// field is one member of a JSON object that is held in a T.
type field[T any] struct {
	member
	read  func(*reader, *T) error
	write func(object, *T) object
	set   func(into *T, flagValues []string) error
}

type member struct {
	name, help, flag, schema string
	form                     Form
	required                 bool
}

func required[T, V any](name string, k kind[V], at func(*T) *V, help string) field[T] {
	k.isZero = func(V) bool { return false }
	f := optional(name, k, at, help)
	f.required = true
	return f
}

// optional is a field that is left out where its value is zero.
func optional[T, V any](name string, k kind[V], at func(*T) *V, help string) field[T] {
	return field[T]{
		member: member{name: name, help: help, schema: k.schema, form: k.form},
		read:   func(r *reader, into *T) (err error) { *at(into), err = k.read(r); return err },
		set:    func(into *T, values []string) (err error) { *at(into), err = k.fromFlag(values); return err },
		write: func(o object, from *T) object {
			if from == nil || k.isZero(*at(from)) {
				return o
			}
			return k.write(o.key(name), *at(from))
		},
	}
}

func (f field[T]) flagged(flag string) field[T] {
	f.flag = flag
	return f
}

// within makes a field of a T into one of the event that holds the T.
func within[T any](f field[T], part func(*Event) *T) field[Event] {
	return field[Event]{
		member: f.member,
		read:   func(r *reader, e *Event) error { return f.read(r, part(e)) },
		write:  func(o object, e *Event) object { return f.write(o, part(e)) },
		set:    func(e *Event, values []string) error { return f.set(part(e), values) },
	}
}

// fieldSet holds places in one object's list of fields.
type fieldSet uint64

const everyField = ^fieldSet(0)

func (s fieldSet) has(place int) bool { return s&(1<<place) != 0 }
func (s fieldSet) first() int         { return bits.TrailingZeros64(uint64(s)) }

// find returns the place of the field that has a name, or -1.
func find[T any](fields []field[T], among fieldSet, name string) int {
	for place := range fields {
		if fields[place].name == name && among.has(place) {
			return place
		}
	}
	return -1
}

func named[T any](fields []field[T], names string) (set fieldSet) {
	for name := range strings.FieldsSeq(names) {
		set |= 1 << find(fields, everyField, name)
	}
	return set
}

func requiredOf[T any](fields []field[T]) (set fieldSet) {
	for place, f := range fields {
		if f.required {
			set |= 1 << place
		}
	}
	return set
}

func namesOf[T any](fields []field[T], among fieldSet) []string {
	names := []string{}
	for place := range fields {
		if among.has(place) {
			names = append(names, fields[place].name)
		}
	}
	return names
}
