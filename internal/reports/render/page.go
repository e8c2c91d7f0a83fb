package render

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// page collects the text of one answer.
type page struct {
	report.Frame
	query   url.Values
	zone    *time.Location
	cluster string // if the answer is about only one
	text    bytes.Buffer
}

func newPage(frame report.Frame, query url.Values) *page {
	zone, err := calendar.ParseZone(frame.Zone)
	if err != nil { // A newer server may know a newer zone. The heading names the one that is used.
		zone = time.UTC
	}
	return &page{Frame: frame, query: query, zone: zone, cluster: query.Get("cluster")}
}

func pageIn(zone *time.Location) *page { return &page{zone: zone} }

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func (p *page) flush(w io.Writer) error {
	_, err := p.text.WriteTo(w)
	return err
}

// filterNames lists the parameters that narrow or alter a report and are not in its frame.
var filterNames = []string{
	"label", "node", "container", "name", "app", "user", "queue", "tag", "without", "state", "older-than",
	"import", "type", "source", "id", "sequence", "outcome", "kind", "request", "calculator", "minimum-allocation",
}

// heading states the question that is answered: its time or window, zone, sequence and filters.
func (p *page) heading(title string) {
	if p.cluster != "" {
		title += " of cluster " + Escape(p.cluster)
	}
	for _, part := range []struct {
		word    string
		instant time.Time
	}{{" at ", p.At}, {" from ", p.From}, {" to ", p.To}} {
		if !part.instant.IsZero() {
			title += part.word + p.time(part.instant)
		}
	}
	p.line("%s (%s), as of sequence %d", title, p.zone, p.Sequence)
	var filters []string
	for _, name := range filterNames {
		for _, value := range p.query[name] {
			filters = append(filters, name+" "+Escape(value))
		}
	}
	if len(filters) > 0 {
		p.line("For %s", strings.Join(filters, "; "))
	}
	p.line("")
}

const spanHint = " `allocledger status` shows each cluster and the time that its events cover."

func (p *page) nothing(hint string) {
	if p.Sequence == 0 && !p.query.Has("as-of") && !p.query.Has("known-at") {
		hint = "The ledger is empty. Fill it with `allocledger import`, `collect` or `record`."
	}
	p.line("%s", hint)
}

const wallLayout = "2006-01-02 15:04:05.000"

// time writes an instant so that it can be given back as a flag: an hour that happens twice gets its offset.
func (p *page) time(instant time.Time) string {
	if instant.IsZero() {
		return ""
	}
	instant = instant.In(p.zone)
	wall := wallTime(instant)
	if _, err := calendar.ParseTime(wall, p.zone, instant); err != nil {
		return wall + instant.Format("-07:00")
	}
	return wall
}

func wallTime(instant time.Time) string {
	return strings.TrimSuffix(instant.Format(wallLayout), ".000")
}

// age writes a duration in its two largest units.
func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd %02dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	case d >= time.Minute:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return d.String()
	}
}

// fact writes one line of a list of names and values, unless the value is empty.
func (p *page) fact(name, value string) {
	if value != "" {
		p.line("%-15s %s", name, value)
	}
}
