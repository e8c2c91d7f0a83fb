// Package model is a second, naive reading of the ledger's rules, for tests to compare the product with.
// After every record it sorts all of a cluster's standing events and applies them from nothing.
//
// It shares only the event decoder and the reports' row types with the product. Keep it that way:
// a fault that both had would pass every test. Its cost is quadratic, so logs should stay below some hundred records.
package model

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// Record is one Kafka record.
type Record struct {
	Time  int64 // the Kafka timestamp, in Unix milliseconds
	Value []byte
	// Rules are those that records which were left out had adopted by then.
	Rules events.Rules
}

// What can become of a record.
const (
	applied       = "applied"
	duplicate     = "duplicate"
	conflict      = "conflict"
	rejected      = "rejected"
	staysVoid     = "stays_void"
	nothingToVoid = "nothing_to_void"
)

// entry is a record, what it did, and how things stood just after it.
type entry struct {
	sequence   int64
	recordedAt time.Time
	bytes      []byte
	cluster    string
	event      *events.Event // nil if the record was rejected
	outcome    string
	voids      *entry
	rules      events.Rules // those that hold after it

	postings         postings
	raised, resolved []*anomaly
	books            map[string]*books // by cluster
}

// Ledger answers from the records that it was given. It is never changed.
type Ledger struct{ entries []*entry }

// Replay reads a whole log.
func Replay(records []Record) *Ledger {
	l := new(Ledger)
	var recordedAt int64
	rules := events.FirstRules
	for _, record := range records {
		recordedAt = max(recordedAt, record.Time)
		e := &entry{sequence: l.Sequence() + 1, recordedAt: instant(recordedAt), bytes: record.Value, books: maps.Clone(l.books())}
		e.rules = max(rules, record.Rules)
		l.judge(e)
		rules = e.rules
		before := &Ledger{l.entries}
		l.entries = append(l.entries, e)
		if e.outcome == applied && e.event.Fact == nil {
			e.books[e.cluster] = sortAndApply(l.standing(e.cluster))
			e.postings = e.books[e.cluster].postings.less(before.booksOf(e.cluster).postings)
		}
		e.raised, e.resolved = before.anomalyChanges(e)
	}
	return l
}

// Sequence is that of the last record.
func (l *Ledger) Sequence() int64 { return int64(len(l.entries)) }

// AsOf returns the ledger of the records from 1 to sequence alone.
func (l *Ledger) AsOf(sequence int64) *Ledger { return &Ledger{l.entries[:sequence]} }

// KnownAt returns the ledger of the records that had been recorded by a time.
func (l *Ledger) KnownAt(t time.Time) *Ledger {
	return &Ledger{slices.DeleteFunc(slices.Clone(l.entries), func(e *entry) bool { return e.recordedAt.After(t) })}
}

func (l *Ledger) books() map[string]*books {
	if len(l.entries) == 0 {
		return map[string]*books{}
	}
	return l.entries[len(l.entries)-1].books
}

func (l *Ledger) booksOf(cluster string) *books {
	if b, ok := l.books()[cluster]; ok {
		return b
	}
	return sortAndApply(nil)
}

// judge gives the next record its cluster, event and outcome.
func (l *Ledger) judge(e *entry) {
	event, err := e.rules.Judge(e.bytes, e.recordedAt)
	if err != nil {
		e.cluster, e.outcome = events.ClusterOf(e.bytes), rejected
		return
	}
	e.cluster, e.event = event.Cluster, event
	first := l.standingUnder(e.cluster, event.Source, event.ID)
	switch {
	case e.rules.After(event) > e.rules:
		e.outcome, e.rules = applied, e.rules.After(event)
	case event.Type == events.RulesAdopted:
		e.outcome = duplicate
	case l.redeliversVoided(event):
		e.outcome = staysVoid
	case first != nil && content(first.event) == content(event):
		e.outcome = duplicate
	case first != nil:
		e.outcome = conflict
	case event.Type != events.EventVoided:
		e.outcome = applied
	default:
		e.outcome = nothingToVoid
		if target := l.standingUnder(e.cluster, event.Data.Source, event.Data.ID); target != nil && target.event.Type != events.EventVoided {
			e.outcome, e.voids = applied, target
		}
	}
}

// standing returns, in log order, the events that hold their source and id. Voids are among them.
func (l *Ledger) standing(cluster string) []*entry {
	var found []*entry
	for _, e := range l.entries {
		if e.cluster == cluster && (e.outcome == applied || e.outcome == nothingToVoid) {
			found = append(slices.DeleteFunc(found, func(earlier *entry) bool { return earlier == e.voids }), e)
		}
	}
	return found
}

func (l *Ledger) standingUnder(cluster, source, id string) *entry {
	for _, e := range l.standing(cluster) {
		if e.event.Source == source && e.event.ID == id {
			return e
		}
	}
	return nil
}

func (l *Ledger) redeliversVoided(event *events.Event) bool {
	return slices.ContainsFunc(l.entries, func(e *entry) bool {
		return e.voids != nil && sameIdentity(e.voids.event, event) &&
			e.voids.event.Import == event.Import && content(e.voids.event) == content(event)
	})
}

func sameIdentity(a, b *events.Event) bool {
	return a.Cluster == b.Cluster && a.Source == b.Source && a.ID == b.ID
}

// content is equal for events of the same type, time and data.
func content(e *events.Event) string {
	return text(events.Event{Type: e.Type, Time: e.Time.UTC(), Data: e.Data})
}

// text is a value's JSON, which serves to compare and to key values that hold maps.
func text[Value any](value Value) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func instant(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

func sortedKeys[Value any](values map[string]Value) []string { return slices.Sorted(maps.Keys(values)) }
