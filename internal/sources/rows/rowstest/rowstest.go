// Package rowstest runs a reader on a text and shows what it found, for tests.
package rowstest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// File returns a file named "f" with this content.
func File(content string) sources.File {
	return sources.File{Name: "f", Open: func() (io.ReadCloser, error) {
		decoded, err := text.NewReader(strings.NewReader(content), text.Options{})
		return io.NopCloser(decoded), err
	}}
}

// Sink keeps all that it is given, and goes on after invalid rows.
type Sink struct {
	events   []ranked
	messages []string
	LastSeen time.Time
}

type ranked struct {
	*events.Event
	rank rows.Rank
}

// Ranked implements rows.Sink.
func (s *Sink) Ranked(event *events.Event, _ []byte, rank rows.Rank) error {
	s.events = append(s.events, ranked{event, rank})
	return nil
}

// Invalid implements rows.Sink.
func (s *Sink) Invalid(at sources.Position, cause error) error {
	s.messages = append(s.messages, fmt.Sprintf("invalid %s: %v", at, cause))
	return nil
}

// Note implements rows.Sink.
func (s *Sink) Note(message string) { s.messages = append(s.messages, "note "+message) }

// Seen implements rows.Sink.
func (s *Sink) Seen(at time.Time) {
	if at.After(s.LastSeen) {
		s.LastSeen = at
	}
}

// Listed implements rows.Sink. What a list lacks is the importer's to judge.
func (*Sink) Listed(string, time.Time) {}

// NamedAfter implements rows.Sink.
func (*Sink) NamedAfter(string) {}

// Claim implements rows.Sink. Claims are the importer's to judge.
func (*Sink) Claim(sources.Position, string, string, string) error { return nil }

func (s *Sink) sort() {
	slices.SortStableFunc(s.events, func(a, b ranked) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.rank, b.rank)) })
}

// Expect compares the events, in the order of sending and one a line, with those wanted, and checks that the messages
// and the reader's error hold each of the phrases. With no phrases, no row may be invalid and there may be no error.
func (s *Sink) Expect(t *testing.T, err error, want string, phrases ...string) {
	t.Helper()
	s.sort()
	var got, wanted []string
	for _, event := range s.events {
		got = append(got, describe(event.Event))
	}
	for line := range strings.Lines(strings.TrimSpace(want)) {
		wanted = append(wanted, strings.TrimSpace(line))
	}
	if !slices.Equal(got, wanted) {
		t.Errorf("got events\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(wanted, "\n"))
	}
	said := strings.Join(s.messages, "\n")
	if err != nil {
		said += "\nerror " + err.Error()
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("%q is not in\n%s", phrase, said)
		}
	}
	if len(phrases) == 0 && (err != nil || strings.Contains(said, "invalid f:")) {
		t.Errorf("unexpected:\n%s", said)
	}
}

// describe leaves out the date on 2026-03-01, and the ids' parts that repeat it.
func describe(e *events.Event) string {
	_, verb, _ := strings.Cut(string(e.Type), ".")
	parts := []string{e.Time.Format("2006-01-02T15:04:05.999"), verb, cmp.Or(e.Data.Container, e.Data.Node)}
	add := func(name string, value *string) {
		if value != nil && *value != "" {
			parts = append(parts, name+*value)
		}
	}
	if e.Data.Container != "" {
		add("on ", &e.Data.Node)
	}
	if e.Data.Resources != nil {
		add("", new(e.Data.Resources.String()))
	}
	add("label=", e.Data.Label)
	add("user=", e.Data.User)
	add("queue=", e.Data.Queue)
	for _, tag := range slices.Sorted(maps.Keys(e.Data.Tags)) {
		add(tag+"=", new(e.Data.Tags[tag]))
	}
	if e.Type != events.ContainerReleased {
		add("name=", &e.Data.Name)
	}
	add("reason=", &e.Data.Reason)
	if e.Inferred {
		parts = append(parts, "inferred")
	}
	if e.Cluster != sources.DefaultCluster {
		parts = append(parts, "in "+e.Cluster)
	}
	return strings.NewReplacer("2026-03-01T", "", "20260301T", "").Replace(strings.Join(parts, " "))
}

// CheckSound is what must hold for any input: each event is one that the server takes, and no container ends before it begins.
func (s *Sink) CheckSound(t *testing.T) {
	t.Helper()
	s.sort()
	begun := map[string]bool{}
	for _, e := range s.events {
		if _, err := events.Encode(e.Event); cmp.Or(err, e.CheckRecordedAt(time.Now())) != nil {
			t.Fatalf("%s is not valid: %v", describe(e.Event), err)
		}
		if e.Type == events.ContainerReleased && !begun[e.Data.Container] {
			t.Fatalf("%s comes before any start", describe(e.Event))
		}
		begun[e.Data.Container] = true
	}
}
