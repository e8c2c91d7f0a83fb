// Package table reads nodes or containers from CSV and TSV files.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
)

// The values of Options.Kind.
const (
	Nodes      = "nodes"
	Containers = "containers"
)

// Source is the default source of the events.
const Source = "table"

const separators = ",;\t|"

// Options says what a table holds, where its columns' names do not.
type Options struct {
	Kind string
	Map  []Mapping
}

// Fits reports whether the start of a file has a header with all that the options name and the kind needs.
func Fits(head []byte, options Options) bool {
	_, _, err := findHeader(head, nil, options)
	return err == nil
}

// Resembles reports whether the start of a file mostly has rows of one width, whatever they hold.
func Resembles(head []byte) bool {
	candidates := rows.Candidates(head, separators)
	alike := map[[2]int]int{} // by separator and width
	for _, row := range candidates {
		key := [2]int{int(row.Separator), len(row.Names)}
		if alike[key]++; alike[key] > max(1, (candidates[len(candidates)-1].Line-1)/2) {
			return !strings.ContainsAny(candidates[0].Names[0], "{[<\x00")
		}
	}
	return false
}

type reader struct {
	*columns
	writer  *rows.Writer
	origin  time.Time
	dates   dates.Parser
	numbers rows.Numbers
	width   int                 // of the first row
	bare    map[string]extremes // by field
}

// Read reads one file.
func Read(file sources.File, shared rows.Options, options Options, sink rows.Sink) error {
	head, err := rows.Head(file)
	if err != nil {
		return err
	}
	header, found, err := findHeader(head, shared.Columns, options)
	if err == nil {
		err = found.checkRivals(options.Map)
	}
	if err == nil && found.kind == Containers && !found.tellsEnds() && shared.TakenAt.IsZero() {
		err = errors.New("no column is named end or duration; name one with --map end=COLUMN or --map duration=COLUMN, " +
			"or if all the containers were still running, say when with --taken-at")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	r := &reader{columns: found, writer: rows.NewWriter(file.Name, shared, Source, sink), origin: shared.Origin, bare: map[string]extremes{}}
	survey := func(see func(string)) error {
		return header.Each(file, nil, func(_ int, cells []string) error {
			r.showValues(rows.Clean(cells), see)
			return nil
		})
	}
	r.dates = dates.Parser{Options: shared.Dates, Survey: survey}
	r.numbers = rows.Numbers{Mark: shared.DecimalMark, Separator: header.Separator, Survey: survey}
	if description := r.describe(); description != "" {
		sink.Note(file.Name + ": " + description)
	}
	defer r.writer.Finish()
	if err := header.Each(file, r.writer, r.take); err != nil {
		return err
	}
	return r.checkBare(file.Name)
}

// findHeader returns the first row that names all that is needed, or the fault of the one that came nearest.
func findHeader(head []byte, given []string, options Options) (rows.Header, *columns, error) {
	fault, nearest := errors.New("no row has a comma, semicolon or tab between its cells"), -1
	for _, header := range rows.Candidates(head, separators) {
		if given != nil {
			if fault = fmt.Errorf("--columns names %d columns, but no row has that many", len(given)); len(header.Names) < len(given) {
				continue
			}
			found, err := bind(given, options)
			return rows.Header{Dialect: header.Dialect, Names: given}, found, err
		}
		found, err := bind(header.Names, options)
		if err == nil {
			return header, found, nil
		}
		if score := len(found.bindings)*1000 + len(header.Names); score > nearest {
			fault, nearest = err, score
		}
	}
	return rows.Header{}, nil, fault
}

// showValues shows each number and time of a row.
func (r *reader) showValues(cells []string, see func(string)) {
	for _, b := range r.bindings {
		for _, index := range b.indexes {
			switch {
			case index >= len(cells):
			case isResource(b.field):
				number, _ := splitUnit(cells[index])
				see(number)
			case slices.Contains(timeFields, b.field), b.field == duration:
				see(cells[index])
			}
		}
	}
}

func (r *reader) take(line int, cells []string) error {
	rows.Clean(cells)
	switch {
	case slices.EqualFunc(cells, r.names, strings.EqualFold):
		return nil // Files that were joined have a header each.
	case rows.IsTotal(cells):
		r.writer.Remark(line, "left out as a row of totals")
		return nil
	case strings.HasPrefix(cells[0], "#") && rows.Filled(cells) == 1:
		r.writer.Remark(line, "left out as a comment")
		return nil
	}
	row := &rows.Row{Cluster: r.cell(cells, cluster)}
	var made claim
	err := r.checkWidth(cells)
	if err == nil {
		made, err = r.fill(line, row, cells)
	}
	if err == nil && made.subject != "" {
		subject := fmt.Sprintf("%s of cluster %q", made.subject, r.writer.ClusterOf(row))
		if err := r.writer.Claim(r.writer.At(line), subject, made.claim, made.advice); err != nil {
			return err
		}
	}
	return r.writer.Write(line, row, err)
}

// checkWidth refuses a row whose cells may have shifted. Rows may end in a separator that the header lacks, if all do.
func (r *reader) checkWidth(cells []string) error {
	named := len(r.names)
	for named > 0 && r.names[named-1] == "" && !r.uses(named-1) {
		named--
	}
	fits := len(cells) >= named && len(cells) <= len(r.names)+1 && rows.Filled(cells[min(len(r.names), len(cells)):]) == 0
	if fits && r.width == 0 {
		r.width = len(cells)
	}
	if !fits || (len(cells) > len(r.names)) != (r.width > len(r.names)) {
		return fmt.Errorf("the row has %d cells, but the rows above have %d; a cell with a separator in it needs quotes",
			len(cells), cmp.Or(r.width, len(r.names)))
	}
	return nil
}
