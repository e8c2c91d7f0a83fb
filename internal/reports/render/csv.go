package render

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// field is one column of a CSV file.
type field[Row any] struct {
	header string
	cell   func(Row) string
}

func writeCSV[Row any](w io.Writer, fields []field[Row], rows []Row, withHeader bool) error {
	var lines [][]string
	if withHeader {
		lines = append(lines, mapped(fields, func(f field[Row]) string { return f.header }))
	}
	for _, row := range rows {
		lines = append(lines, mapped(fields, func(f field[Row]) string { return f.cell(row) }))
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(lines); err != nil {
		return err
	}
	// Excel reads UTF-8 only after a byte order mark, which trips other readers, so it is written only when needed.
	if withHeader && bytes.ContainsFunc(text.Bytes(), func(r rune) bool { return r > unicode.MaxASCII }) {
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(w)
	return err
}

// defuse puts an apostrophe before text that a spreadsheet would run as a formula. Text that begins with one
// gets another, so that dropping the first always gives the original.
func defuse(text string) string {
	if strings.IndexAny(text, "'\t\r\n") == 0 || strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func textField[Row any](header string, cell func(Row) string) field[Row] {
	return field[Row]{header, func(row Row) string { return defuse(cell(row)) }}
}

func intField[Row any](header string, cell func(Row) int64) field[Row] {
	return field[Row]{header, func(row Row) string { return strconv.FormatInt(cell(row), 10) }}
}

// sequenceField is empty where there is no such record.
func sequenceField[Row any](header string, cell func(Row) int64) field[Row] {
	return field[Row]{header, func(row Row) string { return sequence(cell(row)) }}
}

func sequence(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func floatField[Row any](header string, cell func(Row) float64) field[Row] {
	return field[Row]{header, func(row Row) string { return plainFloat(cell(row)) }}
}

func plainFloat(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func boolField[Row any](header string, cell func(Row) bool) field[Row] {
	return field[Row]{header, func(row Row) string { return strconv.FormatBool(cell(row)) }}
}

func timeField[Row any](p *page, header string, cell func(Row) time.Time) field[Row] {
	return field[Row]{header, func(row Row) string {
		if instant := cell(row); !instant.IsZero() {
			return instant.In(p.zone).Format(time.RFC3339Nano)
		}
		return ""
	}}
}

// frameFields repeats the question on every row, since a file has no heading.
func frameFields[Row any](p *page) []field[Row] {
	var fields []field[Row]
	add := func(header string, instant time.Time) {
		if !instant.IsZero() {
			fields = append(fields, timeField(p, header, func(Row) time.Time { return instant }))
		}
	}
	add("at", p.At)
	add("from", p.From)
	add("to", p.To)
	if p.Since != nil {
		fields = append(fields, intField("since_sequence", func(Row) int64 { return *p.Since }))
	}
	return append(fields, intField("as_of_sequence", func(Row) int64 { return p.Sequence }))
}

// book is a map of amounts that every row of a report has.
type book[Row any] struct {
	name    string
	amounts func(Row) report.Amounts
}

// csvResources always has cpu, memory and gpu, so that most files of one report have the same columns.
func csvResources[Row any](rows []Row, books []book[Row]) []resource {
	all := []report.Amounts{{resources.CPU: "", resources.Memory: "", resources.GPU: ""}}
	for _, b := range books {
		all = slices.Concat(all, mapped(rows, b.amounts))
	}
	return resourcesIn(all...)
}

// amountFields has a column for each book and resource, such as allocated_cpu_cores.
func amountFields[Row any](rows []Row, books ...book[Row]) []field[Row] {
	return bookFields(csvResources(rows, books), "s", books)
}

// secondsFields is like amountFields for usage: allocated_cpu_core_seconds.
func secondsFields[Row any](rows []Row, books ...book[Row]) []field[Row] {
	return bookFields(csvResources(rows, books), "_seconds", books)
}

func bookFields[Row any](shown []resource, suffix string, books []book[Row]) []field[Row] {
	var fields []field[Row]
	for _, b := range books {
		for _, r := range shown {
			fields = append(fields, field[Row]{b.name + "_" + string(r) + "_" + r.exactUnit() + suffix, func(row Row) string {
				return cmp.Or(b.amounts(row)[string(r)].String(), "0")
			}})
		}
	}
	return fields
}

func (r resource) exactUnit() string {
	switch {
	case r == resources.CPU:
		return "core"
	case r == resources.GPU:
		return "device"
	case r.inBytes():
		return "byte"
	default:
		return "unit"
	}
}

// secondsBooks returns the four books of usage. A row without them counts as zeros.
func secondsBooks[Row any](prefix string, seconds func(Row) *report.Seconds) []book[Row] {
	of := func(row Row) *report.Seconds { return cmp.Or(seconds(row), new(report.Seconds)) }
	return []book[Row]{
		{prefix + "allocated", func(row Row) report.Amounts { return of(row).Allocated }},
		{prefix + "reserved", func(row Row) report.Amounts { return of(row).Reserved }},
		{prefix + "pending", func(row Row) report.Amounts { return of(row).Pending }},
		{prefix + "preempted", func(row Row) report.Amounts { return of(row).Preempted }},
	}
}

// holdingBooks returns what a label or node holds.
func holdingBooks[Row any](books func(Row) report.Books) []book[Row] {
	return []book[Row]{
		{"capacity", func(row Row) report.Amounts { return books(row).Capacity }},
		{"allocated", func(row Row) report.Amounts { return books(row).Allocated }},
		{"reserved", func(row Row) report.Amounts { return books(row).Reserved }},
		{"available", func(row Row) report.Amounts { return books(row).Available }},
		{"overcommitted", func(row Row) report.Amounts { return books(row).Overcommitted }},
	}
}

// loadField is empty where there is no capacity to compare with.
func loadField[Row any](books func(Row) report.Books) field[Row] {
	return field[Row]{"load", func(row Row) string {
		if held := books(row); len(held.Capacity) > 0 {
			return plainFloat(held.Load)
		}
		return ""
	}}
}
