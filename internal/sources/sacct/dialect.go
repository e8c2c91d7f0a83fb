package sacct

import (
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/rows"
)

// cutMark ends a value that is longer than its column in sacct's default layout.
const cutMark = "+"

var (
	heading = regexp.MustCompile(`JobID(Raw)?|JobName|Cluster|User|Account|Partition|QOS|State|Submit|Start|End|Elapsed(Raw)?|` +
		`NodeList|(Alloc|Req)(TRES|CPUS)|NCPUS|NNodes`)
	plainName = regexp.MustCompile(`^\w*$`)
	underline = regexp.MustCompile(`^-+( -+)+\s*$`)
	dashes    = regexp.MustCompile(`-+`)
)

// delimitedHeader finds the header of sacct --delimiter, which takes any text, and returns it with that text.
func delimitedHeader(head []byte) (header rows.Header, delimiter string, found bool) {
	for line := range strings.Lines(string(head)) {
		if header.Line++; !strings.Contains(line, "JobID") {
			continue
		}
		// Two headings have the delimiter between them, and more if another column lies there too.
		headings := heading.FindAllStringIndex(line, -1)
		for i := 1; i < len(headings); i++ {
			if gap := line[headings[i-1][1]:headings[i][0]]; i == 1 || len(gap) < len(delimiter) {
				delimiter = gap
			}
		}
		bare := strings.TrimSpace(delimiter)
		if len(headings) < 3 || strings.Contains(separators, bare) && len(bare) <= 1 || strings.Contains(bare, `"`) {
			break
		}
		header.Split = func(line string) []string { return strings.Split(line, delimiter) }
		header.Names = rows.Clean(header.Split(line))
		return header, delimiter, !slices.ContainsFunc(header.Names, func(name string) bool { return !plainName.MatchString(name) })
	}
	return rows.Header{}, "", false
}

// isUnderlined reports whether the header has the line of dashes below it that gives the columns' widths.
func isUnderlined(header rows.Header, head []byte) bool {
	lines := strings.SplitN(string(head), "\n", header.Line+2)
	return len(lines) > header.Line && underline.MatchString(lines[header.Line])
}

// fixedWidths splits sacct's default layout. It keeps the widths of the last underline, as dumps may have been joined.
type fixedWidths struct{ widths []int }

func (f *fixedWidths) split(line string) (cells []string) {
	if underline.MatchString(line) {
		f.widths = nil
		for _, column := range dashes.FindAllString(line, -1) {
			f.widths = append(f.widths, len(column))
		}
		return nil
	}
	if words := strings.Fields(line); f.widths == nil || (slices.ContainsFunc(words, isIDHeading) && slices.Contains(words, "Start")) {
		return words
	}
	for _, width := range f.widths {
		// A number or a length of time is never cut short. It pushes the rest of its row to the right.
		end := min(width, len(line))
		end += strings.IndexByte(line[end:]+" ", ' ')
		cells, line = append(cells, line[:end]), line[min(end+1, len(line)):]
	}
	return append(cells, strings.Fields(line)...)
}

// mendCuts restores the values that were cut short if their start tells the rest, and returns a field that stays cut.
func (l *layout) mendCuts(cells []string) (_ field, stillCut bool) {
	for f := range fieldCount {
		kept, cut := strings.CutSuffix(l.cell(cells, f), cutMark)
		switch {
		case f == jobID && strings.Contains(kept, "."):
			return 0, false // It is a step.
		case !cut, f == jobName:
		case f == jobID && strings.Contains(kept, "_["):
			cells[l.column[f]] = kept
		case f == state && wholeState(kept) != "":
			cells[l.column[f]] = wholeState(kept)
		default:
			return f, true
		}
	}
	return 0, false
}

// wholeState returns the one state that begins so, or "".
func wholeState(start string) string {
	start, _, _ = strings.Cut(start, " ")
	fitting := slices.DeleteFunc(slices.Concat(endStates, liveStates), func(state string) bool { return !strings.HasPrefix(state, start) })
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}
