package yarnlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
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

// splitHeader parts a line into its time and its message. Lines without a time, such as those of a stack trace, give false.
func splitHeader(line []byte) (wall wallTime, message []byte, ok bool) {
	wall, rest, ok := cutTime(line)
	if !ok {
		return wall, nil, false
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
			return wall, bytes.TrimLeft(rest[i+1:], " "), true
		}
	}
	return wall, nil, true
}

func cutTime(line []byte) (wallTime, []byte, bool) {
	const iso, console = "2006-01-02 15:04:05,000", "06/01/02 15:04:05"
	layout := iso
	switch {
	case len(line) >= len(iso) && line[4] == '-' && line[10] == 'T':
		layout = "2006-01-02T15:04:05,000"
	case len(line) >= len(iso) && line[4] == '-':
	case len(line) >= len(console) && line[2] == '/':
		layout = console
	default:
		return wallTime{}, nil, false
	}
	shown, err := time.Parse(layout, string(line[:len(layout)]))
	return wallTime{shown}, line[len(layout):], err == nil
}
