package yarnlog

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

type result struct {
	events  []*events.Event
	invalid []string
	notes   []string
}

func (r *result) Event(_ sources.Position, e *events.Event) error {
	r.events = append(r.events, e)
	return nil
}

func (r *result) Invalid(at sources.Position, cause error) error {
	r.invalid = append(r.invalid, fmt.Sprintf("%s: %v", at, cause))
	return nil
}

func (r *result) Note(message string) { r.notes = append(r.notes, message) }

func (r *result) noted(text string) bool {
	return slices.ContainsFunc(r.notes, func(note string) bool { return strings.Contains(note, text) })
}

func tryRead(t testing.TB, zone *time.Location, texts ...string) (*result, error) {
	return tryReading(t, Logs{}, zone, texts...)
}

func tryReading(t testing.TB, logs Logs, zone *time.Location, texts ...string) (*result, error) {
	var files []sources.File
	for i, text := range texts {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
		files = append(files, sources.File{Name: fmt.Sprintf("rm%d.log", i), Open: open})
	}
	var r result
	err := logs.Read(t.Context(), files, sources.Options{Zone: zone}, &r)
	slices.SortStableFunc(r.events, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
	return &r, err
}

func read(t testing.TB, zone *time.Location, texts ...string) *result {
	t.Helper()
	r, err := tryRead(t, zone, texts...)
	if err != nil || len(r.invalid) > 0 {
		t.Fatalf("Read: %v; invalid lines: %q", err, r.invalid)
	}
	return r
}

func zoneNamed(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// In scripts, C7 is a container, APP its application, ATTEMPT its attempt and <2G,1> a resource.
var (
	shortContainer = regexp.MustCompile(`\bC(\d+)\b`)
	longContainer  = regexp.MustCompile(`container_e01_1700000000123_0001_01_0*`)
	shortSize      = regexp.MustCompile(`<(\d+)G,(-?\d+)>`)
	shortNames     = strings.NewReplacer("APPID=APP", "APPID=application_1700000000123_0001", "APP ", "application_1700000000123_0001 ",
		"APP,", "application_1700000000123_0001,", "ATTEMPT", "appattempt_1700000000123_0001_000001", "⇥", "\t")
)

// logOf writes out a script whose lines are a time (of 1 March 2026 unless it has a date) and a message.
func logOf(script string) string {
	var log strings.Builder
	for line := range strings.Lines(strings.TrimSpace(script) + "\n") {
		line = shortContainer.ReplaceAllString(shortNames.Replace(strings.TrimLeft(line, "\t")), "container_e01_1700000000123_0001_01_00000$1")
		line = shortSize.ReplaceAllStringFunc(line, func(size string) string {
			var gibibytes, cores int
			_, _ = fmt.Sscanf(size, "<%dG,%d>", &gibibytes, &cores)
			return fmt.Sprintf("<memory:%d, vCores:%d>", gibibytes*1024, cores)
		})
		if len(line) > 2 && line[2] == ':' {
			line = "2026-03-01 " + line
		}
		if strings.HasPrefix(line, "202") {
			stamp, message := line[:len(time.DateTime)], line[len(time.DateTime):]
			if message[0] != ',' {
				message = ",000" + message
			}
			line = stamp + message[:4] + " INFO org.apache.hadoop.yarn.server.resourcemanager.Some:" + message[4:]
		}
		log.WriteString(line)
	}
	return log.String()
}

// describe writes events as scripts expect them, with ~ before an inferred time.
func describe(list []*events.Event) string {
	var text strings.Builder
	for _, e := range list {
		d := &e.Data
		words := []string{e.Time.UTC().Format("15:04:05.999"), string(e.Type), longContainer.ReplaceAllString(d.Container, "C"), d.Node}
		if e.Inferred {
			words[0] = "~" + words[0]
		}
		if d.Resources != nil {
			memory, _ := d.Resources.Get(resources.Memory).Int64()
			words = append(words, fmt.Sprintf("%dG", memory>>30), d.Resources.With(resources.Memory, resources.Amount{}).String())
		}
		words = append(words, *cmp.Or(d.User, new("")), *cmp.Or(d.Queue, new("")), string(d.Share), d.Calculator)
		if d.Label != nil {
			words = append(words, "["+*d.Label+"]")
		}
		if flag := cmp.Or(d.Active, d.Exclusive); flag != nil {
			words = append(words, fmt.Sprint(*flag))
		}
		if d.Reason == events.ReasonPreempted {
			words = append(words, d.Reason)
		}
		fmt.Fprintln(&text, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return text.String()
}

// books is what the ledger makes of some imports.
type books struct {
	// Usage is MiB-milliseconds up to a fixed end, by book, label and owner.
	Usage map[string]int64
	Open  []string

	byApp  map[string]int64 // allocated
	raised []string
	held   *sources.Snapshot
}

var booksEnd = time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC).UnixMilli()

func keepBooks(t testing.TB, imports ...*result) books {
	t.Helper()
	var records []ledger.Record
	for _, r := range imports {
		for _, e := range r.events {
			records = append(records, ledger.Record{Sequence: int64(len(records) + 1), RecordedAt: booksEnd, Cluster: e.Cluster, Event: e})
		}
	}
	effects, err := ledger.New().Apply(records)
	if err != nil {
		t.Fatal(err)
	}
	b, open := books{Usage: map[string]int64{}, byApp: map[string]int64{}}, map[string]string{}
	unended := spans{}
	for _, effect := range effects {
		for _, p := range effect.Postings {
			unended.post(p)
			memory, _ := p.Size.Get(resources.Memory).Int64()
			amount := int64(p.Sign) * (memory >> 20) * (booksEnd - p.Time)
			if p.Book == ledger.Allocated {
				b.byApp[p.Owner.App] += amount
			}
			if p.Book != ledger.Inactive {
				b.Usage[fmt.Sprint(p.Book, " [", p.Label, "] ", p.Owner)] += amount
			}
		}
		for _, a := range effect.Raised {
			open[a.ID] = fmt.Sprint(a.Kind, " ", a.Node, a.Container)
			b.raised = append(b.raised, open[a.ID])
		}
		for _, id := range effect.Resolved {
			delete(open, id)
		}
	}
	maps.DeleteFunc(b.Usage, func(_ string, amount int64) bool { return amount == 0 })
	b.held = unended.snapshot()
	b.Open = slices.Sorted(maps.Values(open))
	return b
}
