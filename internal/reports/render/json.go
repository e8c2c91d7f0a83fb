package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// plainJSON escapes what JSON lets stand in a string but a terminal would act on. Each write must be whole characters.
type plainJSON struct{ w io.Writer }

func (p plainJSON) Write(text []byte) (int, error) {
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r <= '~' || !unprintable(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	_, err := p.w.Write(escaped)
	return len(text), err
}

// WriteJSON writes an answer as indented JSON.
func WriteJSON[Answer any](w io.Writer, answer Answer) error {
	encoder := json.NewEncoder(plainJSON{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(answer)
}

// Pages writes one answer that arrives a page at a time, so that no more than a page is ever held.
type Pages[Row any] func(page *report.Result[Row], last bool) error

// JSONPages joins pages into one JSON answer, with a row on each line.
func JSONPages(w io.Writer) Pages[json.RawMessage] {
	separator := "" // what goes before the next row
	return func(page *report.Result[json.RawMessage], last bool) error {
		var text bytes.Buffer
		if separator == "" {
			frame, _ := json.Marshal(page.Frame) // It was read from JSON.
			text.WriteString(strings.TrimSuffix(string(frame), "}") + `,"rows":[`)
			separator = "\n"
		}
		for _, row := range page.Rows {
			text.WriteString(separator + Compact(row))
			separator = ",\n"
		}
		if cursor, _ := json.Marshal(page.Next); last && page.Next != "" {
			text.WriteString("\n],\"next\":" + string(cursor) + "}\n")
		} else if last {
			text.WriteString("\n]}\n")
		}
		_, err := text.WriteTo(plainJSON{w})
		return err
	}
}

// JSONLines writes one JSON object for each row, for an answer that never ends.
func JSONLines(w io.Writer) Pages[json.RawMessage] {
	return func(page *report.Result[json.RawMessage], _ bool) error {
		_, err := io.WriteString(plainJSON{w}, strings.Join(report.Map(page.Rows, func(row json.RawMessage) string { return Compact(row) + "\n" }), ""))
		return err
	}
}
