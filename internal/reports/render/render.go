// Package render writes reports as tables for people, and as exact JSON and CSV.
package render

import (
	"cmp"
	"io"
	"net/url"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// Writer writes the answer to a query as a table or as CSV.
type Writer[Row any] func(w io.Writer, format Format, result *report.Result[Row], query url.Values) error

// View shows one kind of report.
type View[Row any] struct {
	title   string
	empty   string           // what to say when there are no rows
	cluster func(Row) string // nil if rows need not have one
	table   func(*page, *report.Result[Row])
	fields  func(*page, []Row) []field[Row]
}

// Write is the view's Writer.
func (v View[Row]) Write(w io.Writer, format Format, result *report.Result[Row], query url.Values) error {
	p := newPage(result.Frame, query)
	if format == CSV {
		return writeCSV(w, append(v.fields(p, result.Rows), frameFields[Row](p)...), result.Rows, true)
	}
	p.cluster = cmp.Or(p.cluster, v.onlyCluster(result.Rows))
	p.heading(v.title)
	if len(result.Rows) == 0 {
		p.nothing(v.empty)
	} else {
		v.table(p, result)
	}
	return p.flush(w)
}

// onlyCluster returns the cluster of all the rows, if they have one in common.
func (v View[Row]) onlyCluster(rows []Row) string {
	if v.cluster == nil || len(rows) == 0 {
		return ""
	}
	first := v.cluster(rows[0])
	if slices.ContainsFunc(rows, func(row Row) bool { return v.cluster(row) != first }) {
		return ""
	}
	return first
}
