package imports

import (
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// merger works out what should stand of one subject, from what the standing imports of one source tell of it.
type merger struct {
	subject  Subject
	standing Catalog
	watches  map[sight]watch // what watchedUntil has found in them
	draft    *Import         // the import that is being made, if any; only it can be refused
	drafts   bool            // all the tellings are of the import that is being made
	// followed is what the same source said outside of any input: a collector follows the subject, and has the last word.
	followed []*events.Event

	wanted    []*events.Event
	manner    events.ImportManner // that of the newest input
	overruled int                 // the draft's tellings that newer inputs tell otherwise
}

func (m *merger) merge(tellings []*telling) error {
	slices.SortStableFunc(tellings, oldestFirst)
	for _, t := range tellings {
		if t.reading != nil {
			m.manner = t.reading.Manner
		}
	}
	switch {
	case len(tellings) == 0:
	case m.subject.Kind == LoneEvent, m.manner == "" && m.subject.Kind != Node:
		m.keepAll(tellings)
	case m.subject.Kind == Node:
		m.mergeNode(tellings)
	case m.manner == events.WholeLives:
		return m.mergeLives(tellings)
	case m.manner == events.Snapshots:
		m.eachRun(tellings, m.mergeSnapshots)
	default:
		m.eachRun(tellings, m.mergeLogs)
	}
	return nil
}

func (m *merger) keepAll(tellings []*telling) {
	for _, t := range tellings {
		m.wanted = append(m.wanted, t.events...)
	}
}

func (m *merger) eachRun(tellings []*telling, merge func([]*telling)) {
	for _, ofOne := range groupBy(tellings, (*telling).run) {
		merge(ofOne)
	}
}

// split makes a telling for each run among one input's events.
func split(by *Import, reading *events.ImportReading, told []*events.Event) (tellings []*telling) {
	for _, run := range groupBy(told, func(e *events.Event) string { return RunOf(e.Data.Container) }) {
		if reading != nil && reading.Manner != events.LogLines {
			slices.SortStableFunc(run, inLifeOrder)
		} else {
			slices.SortStableFunc(run, byTime)
		}
		tellings = append(tellings, &telling{by, reading, run})
	}
	return tellings
}

// Part is what one file of an input tells of a subject.
type Part struct {
	File   *Import // with one reading
	Events []*events.Event
}

// Combine returns what an input tells of one subject of one source. What a part leaves open ends when the part was taken,
// and several parts are merged as if each were an import. All holds every part of the input, for the nodes that one lacks.
func Combine(subject Subject, parts []Part, all Catalog) ([]*events.Event, error) {
	m := merger{subject: subject, standing: all, watches: map[sight]watch{}, drafts: true}
	var tellings []*telling
	for _, part := range parts {
		reading, told := &part.File.Readings[0], part.Events
		for _, life := range groupBy(part.Events, func(e *events.Event) string { return e.Data.Container }) {
			if isOpen(life) {
				told = append(told, lastSight(find(life, IsStart), part.File, latest(reading.TakenAt, life)))
			}
		}
		if len(parts) == 1 && subject.Kind != Node {
			return told, nil
		}
		tellings = append(tellings, split(part.File, reading, told)...)
	}
	err := m.merge(tellings)
	return m.wanted, err
}

func latest(at time.Time, all []*events.Event) time.Time {
	for _, e := range all {
		at = sources.Latest(at, e.Time)
	}
	return at
}
