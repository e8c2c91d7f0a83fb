package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// Pages writes one answer that arrives a page at a time, so that no more than a page is ever held.
type Pages[Row any] interface {
	Page(page *report.Result[Row]) error
	// End follows the last page. next is that page's cursor.
	End(next string) error
}

// History returns a writer of records as a table or as CSV.
func History(w io.Writer, format Format, query url.Values) Pages[report.Record] {
	return &history{w: w, format: format, query: query}
}

type history struct {
	w       io.Writer
	format  Format
	query   url.Values
	page    *page // nil before the first
	hasRows bool
}

func (h *history) Page(result *report.Result[report.Record]) error {
	first := h.page == nil
	if first {
		h.page = newPage(result.Frame, h.query)
	}
	h.page.Sequence = result.Sequence
	if h.format == CSV {
		return writeCSV(h.w, append(recordFields(h.page), frameFields[report.Record](h.page)...), result.Rows, first)
	}
	if first {
		h.page.heading("History")
	}
	for _, record := range result.Rows {
		if h.hasRows {
			h.page.line("")
		}
		h.page.record(record)
		h.hasRows = true
	}
	return h.page.flush(h.w)
}

func (h *history) End(string) error {
	if h.format == Table && !h.hasRows {
		h.page.nothing("No record matches." + spanHint)
	}
	return h.page.flush(h.w)
}

func (p *page) record(r report.Record) {
	detail := func(name, text string) {
		if text != "" {
			p.line("    %-9s %s", name, Escape(text))
		}
	}
	p.line("%s", Escape(joinGiven("  ", "#"+sequence(r.Sequence), p.time(r.Time), r.Cluster, r.Type, outcome(r))))
	detail("data", dataList(r.Data))
	detail("bytes", string(r.Bytes))
	detail("event", joinGiven(", ", named("source", r.Source), named("id", r.ID), named("import", r.Import)))
	detail("recorded", joinGiven(", ", p.time(r.RecordedAt), fmt.Sprint("offset ", r.Offset), named("sent by", r.Sender)))
	for _, posting := range r.Postings {
		detail("posting", p.posting(posting, r.Time))
	}
	for _, anomaly := range r.Anomalies {
		detail("anomaly", announce(anomaly))
	}
}

func outcome(r report.Record) string {
	text := r.Outcome
	if r.Inferred {
		text += ", inferred"
	}
	if r.Voids != 0 {
		text += ", voids #" + sequence(r.Voids)
	}
	if r.VoidedBy != 0 {
		text += ", voided by #" + sequence(r.VoidedBy)
	}
	return text
}

// posting states a posting's time only where it is not the event's, as with a late event.
func (p *page) posting(posting report.Posting, eventTime time.Time) string {
	when := ""
	if !posting.Time.Equal(eventTime) {
		when = "at " + p.time(posting.Time)
	}
	owner := joinGiven(", ", named("app", posting.App), named("user", posting.User), named("queue", posting.Queue), named("tags", tagList(posting.Tags)))
	return joinGiven("; ", joinGiven(" ", posting.Book, describeAll(posting.Resources, true), when),
		joinGiven(", ", place(posting.Container, posting.Node), "label "+labelName(posting.Label), owner))
}

func named(name, value string) string {
	if value == "" {
		return ""
	}
	return name + " " + value
}

func joinGiven(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func compact(data json.RawMessage) string {
	var text bytes.Buffer
	if json.Compact(&text, data) != nil {
		return string(data)
	}
	return text.String()
}

// dataList writes an event's data in the order in which it was sent, with its resources in words.
func dataList(data json.RawMessage) string {
	var parts []string
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return string(data)
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return string(data)
		}
		parts = append(parts, fmt.Sprint(name, " ", dataValue(name == "resources", value)))
	}
	return strings.Join(parts, "; ")
}

func dataValue(isResources bool, value json.RawMessage) string {
	var (
		text string
		tags report.Tags
		held resources.Resources
	)
	switch {
	case isResources && json.Unmarshal(value, &held) == nil && !held.IsZero():
		return describe(report.AmountsOf(held))
	case json.Unmarshal(value, &text) == nil && text != "":
		return text
	case json.Unmarshal(value, &tags) == nil && len(tags) > 0:
		return tagList(tags)
	default:
		return compact(value)
	}
}

func recordFields(p *page) []field[report.Record] {
	return []field[report.Record]{
		intField("sequence", func(r report.Record) int64 { return r.Sequence }),
		textField("cluster", func(r report.Record) string { return r.Cluster }),
		timeField(p, "time", func(r report.Record) time.Time { return r.Time }),
		textField("type", func(r report.Record) string { return r.Type }),
		textField("source", func(r report.Record) string { return r.Source }),
		textField("id", func(r report.Record) string { return r.ID }),
		textField("outcome", func(r report.Record) string { return r.Outcome }),
		textField("data", func(r report.Record) string { return compact(r.Data) }),
		textField("import", func(r report.Record) string { return r.Import }),
		boolField("inferred", func(r report.Record) bool { return r.Inferred }),
		sequenceField("voids", func(r report.Record) int64 { return r.Voids }),
		sequenceField("voided_by", func(r report.Record) int64 { return r.VoidedBy }),
		timeField(p, "recorded_at", func(r report.Record) time.Time { return r.RecordedAt }),
		textField("sender", func(r report.Record) string { return r.Sender }),
		intField("offset", func(r report.Record) int64 { return r.Offset }),
		textField("hash", func(r report.Record) string { return r.Hash }),
		textField("postings", func(r report.Record) string {
			return strings.Join(mapped(r.Postings, func(posting report.Posting) string { return p.posting(posting, r.Time) }), " | ")
		}),
		textField("anomalies", func(r report.Record) string { return strings.Join(mapped(r.Anomalies, announce), " | ") }),
	}
}
