package events

import (
	"encoding/json"
	"fmt"
	"time"
)

// A statement is some StatementLines and then a StatementClosed. Only the second makes it count.
const (
	StatementLines  Type = "statement.lines"
	StatementClosed Type = "statement.closed"
)

// StatementPart is the data of StatementLines.
type StatementPart struct {
	Statement string
	Lines     []BillLine
	Despite   []Objection
}

// BillLine is a line as it was billed. The parts that do not apply to its kind are zero.
type BillLine struct {
	Month, Team, Kind, Cluster string
	Label                      *string
	Resource, Reason, Unit     string
	Price                      json.Number
	Seconds, Quantity, Amount  json.Number
}

// Objection is a finding that would have blocked a statement.
type Objection struct {
	Kind, Cluster, Detail string
	From, To              time.Time
}

// Statement is the data of StatementClosed.
type Statement struct {
	Statement, Previous string // ids
	Month               string
	Billing
	Parts int64
	// Sequence and HeadHash say what it was worked out from.
	Sequence int64
	HeadHash string
}

const monthLayout = "2006-01"

// NextMonth returns the month after the statement's.
func (s *Statement) NextMonth() string {
	month, _ := time.Parse(monthLayout, s.Month)
	return month.AddDate(0, 1, 0).Format(monthLayout)
}

var (
	aFigure = decimalOf(80, true)
	aMonth  = scalar(func(r *reader) (string, error) {
		text, err := r.name()
		if _, wrong := time.Parse(monthLayout, text); err == nil && wrong != nil {
			return "", fmt.Errorf("%q is not a month, such as 2026-03", text)
		}
		return text, err
	}, object.quote, formText, `"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}$"`)

	aBillLine = structOf(
		required("month", aMonth, func(l *BillLine) *string { return &l.Month }, "an earlier month than the statement's makes it an adjustment"),
		required("team", aText, func(l *BillLine) *string { return &l.Team }, "empty if it is unassigned"),
		required("kind", aName, func(l *BillLine) *string { return &l.Kind }, "usage, preempted, unpriced, idle or charge"),
		optional("cluster", aName, func(l *BillLine) *string { return &l.Cluster }, "the cluster"),
		optional("label", pointerTo(aLabel), func(l *BillLine) **string { return &l.Label }, "the label"),
		optional("resource", aName, func(l *BillLine) *string { return &l.Resource }, "the resource"),
		optional("price", aPrice, func(l *BillLine) *json.Number { return &l.Price }, "of a unit"),
		optional("reason", textOf(maxReasonBytes), func(l *BillLine) *string { return &l.Reason }, "of a charge"),
		optional("seconds", aFigure, func(l *BillLine) *json.Number { return &l.Seconds }, "resource-seconds"),
		optional("quantity", aFigure, func(l *BillLine) *json.Number { return &l.Quantity }, "unit-hours"),
		optional("unit", textOf(2*MaxNameBytes), func(l *BillLine) *string { return &l.Unit }, "of the quantity"),
		required("amount", aFigure, func(l *BillLine) *json.Number { return &l.Amount }, "money"),
	)
	anObjection = structOf(
		required("kind", aName, func(o *Objection) *string { return &o.Kind }, "of the finding"),
		optional("cluster", aName, func(o *Objection) *string { return &o.Cluster }, "the cluster"),
		optional("from", aTime, func(o *Objection) *time.Time { return &o.From }, "when it begins"),
		optional("to", aTime, func(o *Objection) *time.Time { return &o.To }, "when it ends"),
		optional("detail", textOf(maxListBytes), func(o *Objection) *string { return &o.Detail }, "what was found"),
	)

	statementLines = fact(ofAllClusters(Definition{Type: StatementLines, since: 2, Help: "A part of a statement, as `statement close` records it."}),
		required("statement", aName, func(p *StatementPart) *string { return &p.Statement }, "the statement's id"),
		optional("lines", listOf(aBillLine), func(p *StatementPart) *[]BillLine { return &p.Lines }, "some of its lines"),
		optional("despite", listOf(anObjection), func(p *StatementPart) *[]Objection { return &p.Despite }, "some of the findings that it was closed despite"))
	statementClosed = fact(ofAllClusters(Definition{Type: StatementClosed, since: 2, Help: "A statement is whole, and has been sent."}),
		append(billingFields(func(s *Statement) *Billing { return &s.Billing }),
			required("statement", aName, func(s *Statement) *string { return &s.Statement }, "the statement's id"),
			optional("previous", aName, func(s *Statement) *string { return &s.Previous }, "that of the statement before it"),
			required("month", aMonth, func(s *Statement) *string { return &s.Month }, "the month that it closes"),
			required("parts", aCount, func(s *Statement) *int64 { return &s.Parts }, "how many statement.lines it has"),
			required("sequence", aCount, func(s *Statement) *int64 { return &s.Sequence }, "the last record that it takes in"),
			required("head_hash", aName, func(s *Statement) *string { return &s.HeadHash }, "that record's hash"))...)
)

func (*StatementPart) check() error { return nil }

// Index implements Indexed.
func (p *StatementPart) Index() Index { return Index{Key: p.Statement} }

// Index implements Indexed.
func (s *Statement) Index() Index { return Index{Key: s.Statement} }
