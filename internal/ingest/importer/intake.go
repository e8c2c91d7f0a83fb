package importer

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// intake is every reader's sink. It judges each event as the server would, and spools it.
type intake struct {
	importID    string
	now         time.Time
	skipInvalid bool
	note        func(string)

	parts     []*part // the last is being read
	bySubject spool
	verbatim  spool // the events of events files, in their own order
	claims    spool
	voided    map[recall.Identity]bool // what the voids in the input name
	origins   map[origin]bool          // of the verbatim events
	hasTerms  bool                     // among them; the status does not tell of their sources

	skipped     map[string]*imports.Bits // the lines left out, by file
	invalid     int64
	first, last time.Time
	key, value  []byte // scratch
}

// origin is who reports on which cluster.
type origin struct{ cluster, source string }

func newIntake(importID string, options *Options) *intake {
	return &intake{
		importID: importID, now: time.Now(), skipInvalid: options.SkipInvalid, note: options.Note,
		bySubject: spool{limit: runBytes}, verbatim: spool{limit: runBytes}, claims: spool{limit: runBytes / 4},
		voided: map[recall.Identity]bool{}, origins: map[origin]bool{}, skipped: map[string]*imports.Bits{},
	}
}

func (c *intake) close() {
	c.bySubject.close()
	c.verbatim.close()
	c.claims.close()
}

func (c *intake) Note(message string) { c.note(message) }

// lineError is a line that stops the import. It says all that there is to say, whatever a reader wraps it in.
type lineError struct {
	at     sources.Position
	cause  error
	advice string
}

func (e *lineError) Error() string { return fmt.Sprintf("%s: %v%s", e.at, e.cause, e.advice) }

func (c *intake) Invalid(at sources.Position, cause error) error {
	if _, unsettled := errors.AsType[*text.UnsettledError](cause); unsettled {
		return &lineError{at, cause, ""}
	}
	if !c.skipInvalid {
		return &lineError{at, cause, " (nothing was imported; --skip-invalid leaves out such lines)"}
	}
	if c.invalid++; c.skipped[at.File] == nil {
		c.skipped[at.File] = new(imports.Bits)
	}
	c.skipped[at.File].Add(int64(at.Line))
	c.part().incomplete = true
	c.note(fmt.Sprintf("%s: left out: %v", at, cause))
	return nil
}

func (c *intake) Event(at sources.Position, event *events.Event) error {
	own := *event
	own.Import = c.importID
	record, err := events.Encode(&own)
	if err = cmp.Or(err, own.CheckRecordedAt(c.now)); err != nil {
		return c.Invalid(at, err)
	}
	return c.Ranked(&own, record, rows.RankOther)
}

func (c *intake) Ranked(event *events.Event, record []byte, rank rows.Rank) error {
	c.observe(event)
	c.part().observe(event)
	return c.addToSubject(event, record, rank)
}

func (c *intake) addToSubject(event *events.Event, record []byte, rank rows.Rank) error {
	c.key = subjectKey(c.key[:0], event.Cluster, imports.SubjectOf(event))
	c.value = binary.AppendUvarint(binary.AppendUvarint(append(c.value[:0], byte(rank)), uint64(len(c.parts)-1)), uint64(c.bySubject.count))
	c.value = append(c.value, record...)
	return c.bySubject.add(c.key, c.value)
}

func subjectKey(key []byte, cluster string, subject imports.Subject) []byte {
	for _, name := range [...]string{cluster, string(subject.Kind), subject.Name, subject.Source} {
		key = append(append(key, name...), 0) // No name has a NUL.
	}
	return key
}

func (c *intake) Record(at sources.Position, event *events.Event, record []byte) error {
	if err := event.CheckRecordedAt(c.now); err != nil {
		return c.Invalid(at, err)
	}
	c.observe(event)
	c.origins[origin{event.Cluster, event.Source}], c.hasTerms = true, c.hasTerms || event.Type.Definition().Admin
	c.part().clusters[event.Cluster] = true
	return c.verbatim.add(nil, record)
}

func (c *intake) observe(event *events.Event) {
	if event.Type == events.EventVoided {
		c.voided[recall.TargetOf(event)] = true
		return
	}
	if c.first.IsZero() || event.Time.Before(c.first) {
		c.first = event.Time.UTC()
	}
	if event.Time.After(c.last) {
		c.last = event.Time.UTC()
	}
}

func (c *intake) Claim(at sources.Position, subject, claim, advice string) error {
	return c.claims.add([]byte(subject), []byte(strings.Join([]string{claim, at.String(), advice}, "\xff")))
}

// checkClaims finds rows that contradict each other. Neither can be left out, since either may be the right one.
func (c *intake) checkClaims() error {
	var subject string
	var first []string
	return c.claims.each(func(e entry) error {
		fields := strings.SplitN(string(e.payload), "\xff", 3)
		if claim, at, advice := fields[0], fields[1], fields[2]; string(e.key) != subject {
			subject, first = string(e.key), fields
		} else if first[0] != claim {
			return fmt.Errorf("%s: %s is %s, but at %s it is %s; %s", at, subject, claim, first[1], first[0], advice)
		}
		return nil
	})
}
