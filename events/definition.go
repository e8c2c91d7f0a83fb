package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Definition is all that is known of a type. Decoding, encoding, the schema and the flags of `record` follow from it.
type Definition struct {
	Type Type
	Help string
	// Admin says that only an admin of all clusters may send it.
	Admin bool

	since Rules // the version that brought it
	about About
	// required and optional name fields of Data. Every type may have a reason.
	required, optional string
	// settle judges what no one field can, and gives one form to spellings that mean the same.
	settle  func(e *Event, given fieldSet) error
	schema  string // what settle asks of the data, as members of a JSON Schema
	newFact func() Fact

	fields       []field[Event] // those of Data, and then the fact's own
	needs, takes fieldSet
}

// About says which part of the ledger an event goes to.
type About int

// What an event can be about.
const (
	AboutFact About = iota // it posts nothing, and is kept among the dated facts
	AboutNode
	AboutContainer
	AboutSetting
	AboutCalculator
	AboutEvent // it is a void
	aboutHolder
)

// About returns what a valid event is about.
func (e *Event) About() About {
	switch about := byType[e.Type].about; {
	case about != aboutHolder:
		return about
	case e.Data.Container != "":
		return AboutContainer
	}
	return AboutNode
}

// Fact is the data of a type that posts nothing: a pointer to that type's own struct.
type Fact interface {
	// check judges what no one field can. Its error begins with the field's name.
	check() error
}

// Indexed is a fact that reports look up by more than its type and cluster.
type Indexed interface{ Index() Index }

// Index names what a fact is about, and the stretch of time that it speaks of. Each part may be zero.
type Index struct {
	Key      string
	From, To time.Time
}

// AllClusters is the subject of a fact that is about every cluster, or about none.
const AllClusters = "*"

// withReason makes a type need a reason that is not empty.
func withReason(d Definition) Definition {
	d.required, d.settle, d.schema = d.required+" reason", requireReason, `"properties": {"reason": {"minLength": 1}}`
	return d
}

func requireReason(e *Event, _ fieldSet) error {
	if e.Data.Reason == "" {
		return fmt.Errorf("data.reason: %w", errEmpty)
	}
	return nil
}

// ofAllClusters makes a type need the subject AllClusters, and an admin of all of them.
func ofAllClusters(d Definition) Definition {
	settle := d.settle
	d.Admin, d.settle = true, func(e *Event, given fieldSet) error {
		if e.Cluster != AllClusters {
			return fmt.Errorf("subject: must be %s for %s, which is about all clusters", AllClusters, e.Type)
		} else if settle != nil {
			return settle(e, given)
		}
		return nil
	}
	return d
}

// fact defines a type that posts nothing, and whose data is a T.
func fact[T any, Pointer interface {
	*T
	Fact
}](d Definition, own ...field[T]) *Definition {
	d.newFact = func() Fact { return Pointer(new(T)) }
	for _, f := range own {
		d.fields = append(d.fields, within(f, func(e *Event) *T {
			held, _ := e.Fact.(Pointer)
			return held
		}))
	}
	return &d
}

func prepared(list []*Definition) []*Definition {
	for _, d := range list {
		d.fields = slices.Concat(dataFields, d.fields)
		d.needs = named(dataFields, d.required) | requiredOf(d.fields)
		d.takes = d.needs | named(dataFields, d.optional+" reason") | (1<<len(d.fields) - 1<<len(dataFields))
	}
	return list
}

var byType = func() map[Type]*Definition {
	index := map[Type]*Definition{}
	for _, d := range definitions {
		index[d.Type] = d
	}
	return index
}()

// Definitions returns that of every type, with related types together.
func Definitions() []*Definition { return slices.Clone(definitions) }

// Definition returns nil for a type that is unknown.
func (t Type) Definition() *Definition { return byType[t] }

// Types returns every event type, in order of name.
func Types() []Type { return LatestRules.Types() }

// Flag describes a field as a command line gives it.
type Flag struct {
	Name, Field, Help string
	Form              Form
	Required          bool
}

// Flags returns one for each of the type's fields.
func (d *Definition) Flags() (flags []Flag) {
	for i, f := range d.fields {
		if d.takes.has(i) {
			flags = append(flags, Flag{f.flagName(), f.name, f.help, f.form, d.needs.has(i)})
		}
	}
	return flags
}

func (f *field[T]) flagName() string { return cmp.Or(f.flag, strings.ReplaceAll(f.name, "_", "-")) }

// Set fills in a field from the values that its flag was given. The event's type must be known.
func (e *Event) Set(flag string, values []string) error {
	d := byType[e.Type]
	if e.Fact == nil && d.newFact != nil {
		e.Fact = d.newFact()
	}
	for i := range d.fields {
		if d.takes.has(i) && d.fields[i].flagName() == flag {
			return d.fields[i].set(e, values)
		}
	}
	return d.errNotAField()
}
