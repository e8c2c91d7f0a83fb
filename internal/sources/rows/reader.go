package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 50

// Dialect says how a line is split into cells.
type Dialect struct {
	Separator byte // a space stands for any run of blanks
	Quotes    bool
	Split     func(line string) []string // if set, in place of both
}

// Header is a row that names columns.
type Header struct {
	Dialect
	Line  int
	Names []string
}

// Candidates returns each way to split each of the first lines. For one line, those with more cells come first.
func Candidates(head []byte, separators string) []Header {
	var all []Header
	number := 0
	for line := range strings.Lines(string(head)) {
		if number++; number > maxTitleLines {
			break
		}
		start := len(all)
		for _, separator := range []byte(separators) {
			// Slurm separates with bars and never quotes, whatever a job's name starts with.
			dialect := Dialect{Separator: separator, Quotes: separator != ' ' && (separator != '|' || strings.HasPrefix(line, `"`))}
			if cells, err := dialect.split(strings.TrimSuffix(line, "\n"), nil); err == nil && len(cells) > 1 {
				all = append(all, Header{dialect, number, Clean(cells)})
			}
		}
		slices.SortStableFunc(all[start:], func(a, b Header) int { return len(b.Names) - len(a.Names) })
	}
	return all
}

// Head returns enough of a file's start for Candidates.
func Head(file sources.File) ([]byte, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, 256<<10))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return head, nil
}

// Clean cleans each cell in place.
func Clean(cells []string) []string {
	for i, cell := range cells {
		cells[i] = text.Clean(cell)
	}
	return cells
}

func isFilled(cell string) bool { return text.Clean(cell) != "" }

// Filled counts the cells that are not blank.
func Filled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if isFilled(cell) {
			count++
		}
	}
	return count
}

// IsTotal holds for clean cells of which the first that is filled is a word for "total" and the others are amounts.
func IsTotal(cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	notAmount := func(cell string) bool {
		return cell != "" && (cell[0] < '0' || cell[0] > '9' || strings.ContainsAny(cell, ":/-"))
	}
	return first >= 0 && !slices.ContainsFunc(cells[first+1:], notAmount) &&
		slices.Contains([]string{"total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt"}, text.Key(cells[first]))
}

// Each calls visit with the cells of each row below the header that is not blank; they are not yet cleaned.
// If w is not nil, what is above the header is accounted for there.
func (h Header) Each(file sources.File, w *Writer, visit func(line int, cells []string) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	lines := text.NewLines(content)
	return lines.Each(file.Name, func(number int, line []byte) error {
		if number < h.Line {
			return h.checkTitle(w, number, string(line))
		}
		switch cells, fault := h.split(string(line), lines); {
		case fault != nil:
			// Where the next row starts is then unknown too, so this one cannot just be left out.
			return fmt.Errorf("%s:%d: %w", file.Name, number, cmp.Or(lines.Err(), fault))
		case number > h.Line && slices.ContainsFunc(cells, isFilled):
			return visit(number, cells)
		}
		return nil
	})
}

// checkTitle keeps data above the header, as in a file that was sorted, from being dropped as a title.
func (h Header) checkTitle(w *Writer, number int, line string) error {
	cells, _ := h.split(line, nil)
	switch filled := Filled(cells); {
	case w == nil || filled == 0:
	case h.Separator != ' ' && len(cells) >= len(h.Names)-1 && filled > len(h.Names)/2 && strings.ContainsAny(line, "0123456789"):
		return w.Invalid(w.At(number), fmt.Errorf("this looks like data, but the header is below it, on line %d", h.Line))
	default:
		w.Remark(number, "left out as a title above the header")
	}
	return nil
}

// split reads further lines, if it is given any, while a quoted cell is open. Unlike encoding/csv it takes blanks around
// quotes and quotes inside a plain cell, yet never lets a stray quote swallow the rows below it.
func (d Dialect) split(line string, more *text.Lines) ([]string, error) {
	separator := string(rune(d.Separator))
	switch {
	case d.Split != nil:
		return d.Split(line), nil
	case d.Separator == ' ':
		return strings.Fields(line), nil
	case !d.Quotes || !strings.Contains(line, `"`):
		return strings.Split(line, separator), nil
	}
	var cells []string
	for found := true; found; {
		var cell string
		if rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), `"`); quoted {
			var stray string
			var err error
			if cell, rest, err = unquote(rest, more); err != nil {
				return nil, err
			}
			if stray, line, found = strings.Cut(rest, separator); text.Clean(stray) != "" {
				return nil, fmt.Errorf("%.20q follows a closing quote; write a quote inside a quoted cell twice", stray)
			}
		} else {
			cell, line, found = strings.Cut(line, separator)
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

func unquote(line string, more *text.Lines) (cell, rest string, err error) {
	var content strings.Builder
	for content.Len() <= text.MaxLineBytes {
		before, after, closed := strings.Cut(line, `"`)
		content.WriteString(before)
		switch {
		case closed && strings.HasPrefix(after, `"`):
			content.WriteByte('"')
			line = after[1:]
		case closed:
			return content.String(), after, nil
		case more != nil && more.Scan():
			content.WriteByte('\n')
			line = more.Text()
		default:
			return "", "", errUnclosed
		}
	}
	return "", "", errUnclosed
}

var errUnclosed = errors.New("a quote is opened and never closed")
