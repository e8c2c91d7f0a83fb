package render

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// WriteCSV writes the columns, and after them the question on every row, since a file has no heading.
func (p *Page) WriteCSV(w io.Writer, columns []Column, withHeader bool) error {
	if p.tooWide {
		return report.Refuse(report.ErrTooLarge, "with a column for each resource and tag, the CSV would have more than %d cells; narrow it, or ask for JSON", maxCells)
	}
	frames := slices.Repeat([]report.Frame{p.Frame}, len(columns[0].Cells))
	for _, c := range Fields(p, []report.Frame{p.Frame}, "at from to since_sequence=since as_of_sequence=sequence") {
		if c.Cells[0] != "" {
			columns = append(columns, Figures(c.Header, frames, func(report.Frame) string { return c.Cells[0] }))
		}
	}
	// Excel reads UTF-8 only after a byte order mark, which trips other readers, so it is written only when needed.
	isUnicode := func(text string) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
	}
	if withHeader && slices.ContainsFunc(columns, func(c Column) bool { return isUnicode(c.Header) || slices.ContainsFunc(c.Cells, isUnicode) }) {
		p.text.WriteString("\ufeff")
	}
	if err := p.Flush(w); err != nil {
		return err
	}
	return writeRows(w, columns, withHeader)
}

// WritePlainCSV writes just these columns, for a program that goes by their names.
func (p *Page) WritePlainCSV(w io.Writer, columns []Column) error { return writeRows(w, columns, true) }

func writeRows(w io.Writer, columns []Column, withHeader bool) error {
	out := csv.NewWriter(w)
	if withHeader {
		_ = out.Write(report.Map(columns, func(c Column) string { return c.Header })) // Error has it too.
	}
	for row := 0; row < len(columns[0].Cells) && out.Error() == nil; row++ {
		_ = out.Write(report.Map(columns, func(c Column) string { return c.defused(row) }))
	}
	out.Flush()
	return out.Error()
}

// maxCells bounds the cells that rows get for resources or tags that only other rows have.
const maxCells = 10_000_000

// hasRoom reports whether each row can have so many more cells.
func (p *Page) hasRoom(rows, columns int) bool {
	p.cells += rows * columns
	p.tooWide = p.tooWide || p.cells > maxCells
	return !p.tooWide
}

// defused puts an apostrophe before text that a spreadsheet would run as a formula. Text that begins with one
// gets another, so that dropping the first always gives the original.
func (c Column) defused(row int) string {
	text := c.Cells[row]
	if !c.figures && (strings.IndexAny(text, "'\t\r\n") == 0 || strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0) {
		return "'" + text
	}
	return text
}

// Fields returns exact columns for some of a row's JSON fields, given as NAME or HEADER=NAME and parted by spaces.
// A nested field is OUTER_INNER. A name that is the header of a special column stands for that column.
//
// Amounts and fractions get a column for each resource, such as allocated_cpu_cores, and tags one for each tag.
func Fields[Row any](p *Page, rows []Row, names string, special ...Column) (columns []Column) {
	fields := map[string]reflect.StructField{}
	addFields(fields, reflect.TypeFor[Row](), "", nil)
	// There are always columns for cpu, memory and gpu, so that most files of one report have the same ones.
	usual := []report.Amounts{{resources.CPU: "", resources.Memory: "", resources.GPU: ""}}
	held, used := usual, usual
	for _, name := range strings.Fields(names) {
		if field := fields[name[strings.Index(name, "=")+1:]]; !isAmounts(field) {
			continue
		} else if strings.HasSuffix(name, "_seconds") {
			used = append(used, valuesOf[report.Amounts](rows, field)...)
		} else {
			held = append(held, valuesOf[report.Amounts](rows, field)...)
		}
	}
	for _, name := range strings.Fields(names) {
		header, _, _ := strings.Cut(name, "=")
		field := fields[name[strings.Index(name, "=")+1:]]
		book, inSeconds := strings.CutSuffix(header, "_seconds")
		switch at := slices.IndexFunc(special, func(c Column) bool { return c.Header == name }); {
		case at >= 0:
			columns = append(columns, special[at])
		case isAmounts(field) && inSeconds:
			columns = append(columns, p.amountColumns(book, "_seconds", used, valuesOf[report.Amounts](rows, field))...)
		case isAmounts(field):
			columns = append(columns, p.amountColumns(book, "s", held, valuesOf[report.Amounts](rows, field))...)
		case field.Type == reflect.TypeFor[report.Fractions]():
			columns = append(columns, p.fractionColumns(header, used, valuesOf[report.Fractions](rows, field))...)
		case field.Type == reflect.TypeFor[report.Tags]():
			columns = append(columns, p.tagColumns(valuesOf[report.Tags](rows, field))...)
		default:
			columns = append(columns, p.plainColumn(header, field, valuesOf[any](rows, field)))
		}
	}
	return columns
}

func isAmounts(field reflect.StructField) bool {
	return field.Type == reflect.TypeFor[report.Amounts]() || field.Type == reflect.TypeFor[*report.Amounts]()
}

// OnlyCluster returns the field cluster, if the rows have one and it is the same in all.
func OnlyCluster[Row any](rows []Row) string {
	if field, ok := reflect.TypeFor[Row]().FieldByName("Cluster"); ok {
		if clusters := slices.Compact(valuesOf[string](rows, field)); len(clusters) == 1 && clusters[0] != events.AllClusters {
			return clusters[0]
		}
	}
	return ""
}

func addFields(fields map[string]reflect.StructField, of reflect.Type, prefix string, path []int) {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	for i := 0; of.Kind() == reflect.Struct && of != reflect.TypeFor[time.Time]() && i < of.NumField(); i++ {
		field := of.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		field.Index = append(slices.Clip(path), i)
		fields[prefix+name] = field
		addFields(fields, field.Type, prefix+strings.TrimPrefix(name+"_", "_"), field.Index)
	}
}

// valuesOf gives the zero value where a nil pointer is on the way to the field.
func valuesOf[Value, Row any](rows []Row, field reflect.StructField) []Value {
	values := make([]Value, len(rows))
	for i := range rows {
		if value, err := reflect.ValueOf(&rows[i]).Elem().FieldByIndexErr(field.Index); err == nil && reflect.Indirect(value).IsValid() {
			values[i] = reflect.Indirect(value).Interface().(Value)
		}
	}
	return values
}

func (p *Page) resourcesIn(all []report.Amounts, rows int) []report.Resource {
	const usual = 3
	if found := report.ResourcesIn(all...); p.hasRoom(rows, len(found)-usual) {
		return found
	}
	return nil
}

func (p *Page) amountColumns(book, suffix string, all, amounts []report.Amounts) []Column {
	return report.Map(p.resourcesIn(all, len(amounts)), func(r report.Resource) Column {
		return Figures(book+"_"+string(r)+"_"+r.Units().Exact+suffix, amounts, func(a report.Amounts) string { return string(cmp.Or(a[string(r)], "0")) })
	})
}

func (p *Page) fractionColumns(name string, all []report.Amounts, fractions []report.Fractions) []Column {
	return report.Map(p.resourcesIn(all, len(fractions)), func(r report.Resource) Column {
		return Figures(name+"_"+string(r), fractions, func(f report.Fractions) string {
			fraction, known := f[string(r)]
			return If(known, Float(fraction))
		})
	})
}

func (p *Page) tagColumns(tags []report.Tags) []Column {
	all := report.Tags{}
	for _, some := range tags {
		maps.Copy(all, some)
	}
	if !p.hasRoom(len(tags), len(all)) {
		return nil
	}
	return report.Map(slices.Sorted(maps.Keys(all)), func(name string) Column {
		return Words(report.TagPrefix+name, tags, func(t report.Tags) string { return t[name] })
	})
}

func (p *Page) plainColumn(header string, field reflect.StructField, values []any) Column {
	column := Words(header, values, func(value any) string {
		switch value := value.(type) {
		case nil:
			return ""
		case time.Time:
			return If(!value.IsZero(), value.In(p.zone).Format(time.RFC3339Nano))
		case float64:
			return Float(value)
		case []string:
			return strings.Join(value, ", ")
		case map[string]int64:
			return Tally(value)
		case json.RawMessage:
			return Compact(value)
		}
		if header == "label" {
			return LabelName(value.(string))
		} else if value == int64(0) && field.Type.Kind() == reflect.Int64 && strings.Contains(field.Tag.Get("json"), "omitempty") {
			return ""
		}
		return fmt.Sprint(value)
	})
	column.figures = slices.Contains([]string{"int64", "*int64", "float64", "json.Number"}, field.Type.String())
	return column
}

// Float writes a number exactly, without an exponent.
func Float(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
