package importer

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// maxTies bounds the memory spent on finding repeats among the events of one instant. The ledger ignores any that get by.
const maxTies = 1 << 17

// intake is every reader's sink. It judges each event as the server would, and spools it.
type intake struct {
	importID    string
	now         time.Time
	skipInvalid bool
	note        func(string)

	sorted   spool // by time
	verbatim spool // the events of events files, in their own order
	claims   spool
	voided   map[identity]bool // what the voids in the input name
	origins  map[origin]bool

	invalid     int64
	first, last time.Time
}

// identity is what identifies an event.
type identity struct{ cluster, source, id string }

// origin is who reports on which cluster.
type origin struct{ cluster, source string }

func newIntake(importID string, options *Options) *intake {
	return &intake{
		importID: importID, now: time.Now(), skipInvalid: options.SkipInvalid, note: options.Note,
		sorted: spool{limit: runBytes}, verbatim: spool{limit: runBytes}, claims: spool{limit: runBytes / 4},
		voided: map[identity]bool{}, origins: map[origin]bool{},
	}
}

func (c *intake) close() {
	c.sorted.close()
	c.verbatim.close()
	c.claims.close()
}

func (c *intake) Note(message string) { c.note(message) }

func (*collector) Seen(time.Time) {}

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
	c.invalid++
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
	return c.sorted.add(event.Time.UnixMilli(), uint8(rank), record)
}

func (c *intake) Record(at sources.Position, event *events.Event, record []byte) error {
	if err := event.CheckRecordedAt(c.now); err != nil {
		return c.Invalid(at, err)
	}
	c.observe(event)
	return c.verbatim.add(0, 0, record)
}

func (c *intake) observe(event *events.Event) {
	c.origins[origin{event.Cluster, event.Source}] = true
	if event.Type == events.EventVoided {
		c.voided[identity{event.Cluster, event.Data.Source, event.Data.ID}] = true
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
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(subject))
	return c.claims.add(int64(hash.Sum64()), 0, []byte(strings.Join([]string{subject, claim, at.String(), advice}, "\xff")))
}

// checkClaims finds rows that contradict each other. Neither can be left out, since either may be the right one.
func (c *intake) checkClaims() error {
	var key int64
	earlier := map[string][]string{} // by subject, among those of one key
	return c.claims.each(func(e entry) error {
		if e.key != key {
			key = e.key
			clear(earlier)
		}
		fields := strings.SplitN(string(e.payload), "\xff", 4)
		subject, claim, at, advice := fields[0], fields[1], fields[2], fields[3]
		if first, seen := earlier[subject]; !seen {
			earlier[subject] = fields
		} else if first[1] != claim {
			return fmt.Errorf("%s: %s is %s, but at %s it is %s; %s", at, subject, claim, first[2], first[1], advice)
		}
		return nil
	})
}

func (c *intake) count() int64 { return c.sorted.count + c.verbatim.count }

// each visits the records in the order of sending, less the repeats that overlapping files give.
// Events files come last, since their voids may name events of the others.
func (c *intake) each(visit func(record []byte) error) error {
	var instant int64
	seen := map[[16]byte]struct{}{}
	err := c.sorted.each(func(e entry) error {
		if e.key != instant || len(seen) >= maxTies {
			instant = e.key
			seen = map[[16]byte]struct{}{}
		}
		digest := sha256.Sum256(e.payload)
		if _, repeat := seen[[16]byte(digest[:])]; repeat {
			return nil
		}
		seen[[16]byte(digest[:])] = struct{}{}
		return visit(e.payload)
	})
	if err != nil {
		return err
	}
	return c.verbatim.each(func(e entry) error { return visit(e.payload) })
}
