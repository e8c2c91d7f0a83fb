// Package render writes answers as tables for people, and as exact JSON and CSV.
package render

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
	// Only some reports have these.
	Markdown Format = "markdown"
	FOCUS    Format = "focus"
)

// Page collects the text of one answer.
type Page struct {
	report.Frame
	report.Money
	Cluster string // if the answer is about only one
	zone    *time.Location
	pinned  bool
	text    bytes.Buffer
	cells   int // of the columns for unusual resources and for tags
	tooWide bool
}

// NewPage returns an empty page for an answer.
func NewPage(frame report.Frame, money report.Money) *Page {
	zone, err := calendar.ParseZone(frame.Zone)
	if err != nil { // A newer server may know a newer zone. The heading names the one that is used.
		zone = time.UTC
	}
	return &Page{Frame: frame, Money: money, zone: zone}
}

// Line writes one. It escapes nothing.
func (p *Page) Line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

// Fact writes one line of a list of names and values, unless the value is empty.
func (p *Page) Fact(name, value string) {
	if value != "" {
		p.Line("%-15s %s", name, Escape(value))
	}
}

// Flush writes out the page.
func (p *Page) Flush(w io.Writer) error {
	_, err := p.text.WriteTo(w)
	return err
}

const gapsListed = 3

// Heading states the question that is answered: its time or window, zone, sequence and filters.
func (p *Page) Heading(name string, params []report.Param, args report.Args) {
	p.pinned = args["as-of"] != nil || args["known-at"] != nil
	title := Join(" ", name, Named("of cluster", p.Cluster), Named("at", p.Time(p.At)), Named("from", p.Time(p.From)), Named("to", p.Time(p.To)))
	if p.Month != "" {
		title = Join(" ", name, "for", p.Month, Named("of cluster", p.Cluster))
	}
	p.Line("%s (%s), as of sequence %d", Escape(title), p.zone, p.Sequence)
	var filters []string
	for _, param := range params {
		if given := args[param.Name]; param.InHeading || (param.Name == "cluster" && len(given) > 1) {
			filters = append(filters, report.Map(given, func(value string) string { return param.Name + " " + value })...)
		}
	}
	if len(filters) > 0 {
		p.Line("For %s", Escape(strings.Join(filters, "; ")))
	}
	for _, cluster := range slices.Sorted(maps.Keys(p.LastSeen)) {
		p.Line("Cluster %s is shown as its last input saw it, at %s.", Escape(cluster), p.Time(p.LastSeen[cluster]))
	}
	for i, gap := range p.Uncovered {
		if i == gapsListed {
			p.Line("`allocledger check` lists %d more.", len(p.Uncovered)-i)
			break
		}
		p.Line("Data may be missing: no source covers cluster %s from %s to %s.", Escape(gap.Cluster), p.Time(gap.From), p.Time(gap.To))
	}
	if p.Unfinished {
		p.Line("The window has not ended, so the figures may still grow.")
	}
	p.Line("")
}

// SpanHint follows the word that nothing matches at some time.
const SpanHint = " `allocledger status` shows each cluster and the time that its events cover."

// Nothing says why there is no table.
func (p *Page) Nothing(hint string) {
	if p.Sequence == 0 && !p.pinned {
		hint = "The ledger is empty. Fill it with `allocledger import`, `collect` or `record`."
	}
	p.Line("%s", hint)
}

// Time writes an instant so that it can be given back as a flag: an hour that happens twice gets its offset.
func (p *Page) Time(instant time.Time) string {
	if instant.IsZero() {
		return ""
	}
	wall := p.WallTime(instant)
	if _, err := calendar.ParseTime(wall, p.zone, instant); err != nil {
		return wall + instant.In(p.zone).Format("-07:00")
	}
	return wall
}

// WallTime writes what the zone's clocks show at an instant.
func (p *Page) WallTime(instant time.Time) string {
	return strings.TrimSuffix(instant.In(p.zone).Format("2006-01-02 15:04:05.000"), ".000")
}
