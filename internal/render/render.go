// Package render writes reports as tables for people, and as exact JSON and CSV.
package render

import (
	"encoding/json"
	"io"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// WriteJSON writes an answer as indented JSON.
func WriteJSON[Answer any](w io.Writer, answer Answer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(answer)
}
