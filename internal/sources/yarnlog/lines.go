package yarnlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
)

// maxLineBytes is how much of a line is kept. Everything that is read from a line comes well before.
const maxLineBytes = 64 << 10

// lineReader splits a log into lines of bounded size.
type lineReader struct {
	input   *bufio.Reader
	partial []byte
	number  int
}

func newLineReader(input io.Reader) *lineReader {
	return &lineReader{input: bufio.NewReaderSize(input, maxLineBytes)}
}

// next returns a whole line, valid until the next call. At io.EOF an unfinished line stays in partial,
// so that reading can go on when the file grows.
func (r *lineReader) next() ([]byte, error) {
	for {
		chunk, err := r.input.ReadSlice('\n')
		// A crash or a truncation leaves NULs in place of lost text, and the next line follows them directly.
		if hole := bytes.LastIndexByte(chunk, 0); hole >= 0 {
			chunk, r.partial = chunk[hole+1:], r.partial[:0]
		}
		if err != nil || len(r.partial) > 0 {
			r.partial = append(r.partial, chunk[:min(len(chunk), maxLineBytes-len(r.partial))]...)
			chunk = r.partial
		}
		if err == nil {
			r.number++
			r.partial = r.partial[:0]
			return bytes.TrimRight(chunk, " \r\n"), nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

// wallTime is what a clock in an unknown zone showed, as if that zone were UTC.
type wallTime struct{ time.Time }

func (w wallTime) String() string { return w.Format(time.DateTime) }

// stamp is the time at the start of a line.
type stamp struct {
	wall  wallTime
	exact time.Time // zero unless the line states its offset
}

// splitHeader parts a line into its time and its message. Lines without a time, such as those of a stack trace, give false.
func splitHeader(line []byte) (when stamp, message []byte, ok bool) {
	when, rest, ok := cutTime(line)
	if !ok {
		return when, nil, false
	}
	// Layouts differ in what they put around the logger's name, but all end it with ": " or " - " outside brackets.
	depth := 0
	for i := 0; i+1 < len(rest); i++ {
		switch c := rest[i]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && rest[i+1] == ' ' && (c == ':' || c == '-' && i > len(" INFO ") && rest[i-1] == ' '):
			return when, bytes.TrimLeft(rest[i+1:], " "), true
		}
	}
	return when, nil, true
}

// timeLayouts are told apart by the character at one place. A fraction of a second and an offset may follow each.
var timeLayouts = []struct {
	layout string
	place  int
}{{"2006-01-02T15:04:05", 10}, {"2006-01-02 15:04:05", 4}, {"2006/01/02 15:04:05", 4}, {"06/01/02 15:04:05", 2}, {"02 Jan 2006 15:04:05", 2}}

var statedOffset = regexp.MustCompile(`^(?:Z| UTC| GMT| ?([+-]\d\d):?(\d\d)?)(?:[\s\]]|$)`)

func cutTime(line []byte) (when stamp, rest []byte, ok bool) {
	line = bytes.TrimPrefix(line, []byte("["))
	for _, form := range timeLayouts {
		if len(line) < len(form.layout) || line[form.place] != form.layout[form.place] {
			continue
		}
		if rest = line[len(form.layout):]; len(rest) > 1 && (rest[0] == ',' || rest[0] == '.') {
			rest = bytes.TrimLeft(rest[1:], "0123456789")
		}
		shown, err := time.Parse(form.layout, string(line[:len(line)-len(rest)]))
		when.wall = wallTime{shown.Truncate(time.Millisecond)}
		if parts := statedOffset.FindSubmatch(rest); parts != nil {
			offset, _ := time.ParseDuration(fmt.Sprintf("%sh0%sm", parts[1], parts[2])) // UTC has no digits, and gives zero.
			when.exact = when.wall.Add(-offset)
			rest = rest[len(bytes.TrimRight(parts[0], " \t")):]
		}
		return when, bytes.TrimPrefix(rest, []byte("]")), err == nil
	}
	return when, nil, false
}
