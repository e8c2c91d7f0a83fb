package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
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

// JSONPages returns a writer that joins pages into one JSON answer, with a row on each line.
func JSONPages(w io.Writer) Pages[json.RawMessage] { return &jsonPages{w: plainJSON{w}} }

type jsonPages struct {
	w         io.Writer
	separator string // what goes before the next row; empty before the first page
}

func (j *jsonPages) Page(page *report.Result[json.RawMessage]) error {
	var text bytes.Buffer
	if j.separator == "" {
		frame, err := json.Marshal(page.Frame)
		if err != nil {
			return err
		}
		text.Write(bytes.TrimSuffix(frame, []byte("}")))
		text.WriteString(`,"rows":[`)
		j.separator = "\n"
	}
	for _, row := range page.Rows {
		text.WriteString(j.separator + compact(row))
		j.separator = ",\n"
	}
	_, err := text.WriteTo(j.w)
	return err
}

func (j *jsonPages) End(next string) error {
	end := "\n]"
	if next != "" {
		cursor, err := json.Marshal(next)
		if err != nil {
			return err
		}
		end += `,"next":` + string(cursor)
	}
	_, err := io.WriteString(j.w, end+"}\n")
	return err
}

// JSONLines returns a writer of one JSON object for each row, for an answer that never ends.
func JSONLines(w io.Writer) Pages[json.RawMessage] { return jsonLines{plainJSON{w}} }

type jsonLines struct{ w io.Writer }

func (j jsonLines) Page(page *report.Result[json.RawMessage]) error {
	var text bytes.Buffer
	for _, row := range page.Rows {
		text.WriteString(compact(row) + "\n")
	}
	_, err := text.WriteTo(j.w)
	return err
}

func (jsonLines) End(string) error { return nil }
