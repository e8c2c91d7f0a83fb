package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxLineBytes bounds the memory that one line or row can take.
const MaxLineBytes = 4 << 20

// Lines reads numbered lines.
type Lines struct {
	*bufio.Scanner
	Number int // of the current line, from 1
}

// NewLines reads the lines of text from a Reader.
func NewLines(r io.Reader) *Lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	return &Lines{Scanner: scanner}
}

// Scan moves to the next line. The part of a line that came before a failed read is not one.
func (l *Lines) Scan() bool {
	l.Number++
	return l.Scanner.Scan() && l.Scanner.Err() == nil
}

// Err returns what stopped Scan, unless it was the end of the text.
func (l *Lines) Err() error {
	err := l.Scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of %d MiB", l.Number, MaxLineBytes>>20)
	}
	return err
}

// Each visits the remaining lines. Its own errors name the file.
func (l *Lines) Each(file string, visit func(number int, line []byte) error) error {
	for l.Scan() {
		if err := visit(l.Number, l.Bytes()); err != nil {
			return err
		}
	}
	if err := l.Err(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Clean gives one form to cells that look the same: no padding or colour codes, plain spaces, composed accents.
func Clean(cell string) string {
	if strings.ContainsFunc(cell, func(r rune) bool { return r >= utf8.RuneSelf || r == '\x1b' }) {
		cell = norm.NFC.String(strings.ReplaceAll(colourCode.ReplaceAllString(cell, ""), "\u00a0", " "))
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' })
}

// Key reduces a column's name to its letters and digits in lower case, so that "Start Time" is start_time.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// UnsettledError is a doubt about how to read a file, which a flag settles. Skipping rows does not.
type UnsettledError struct{ message string }

func (e *UnsettledError) Error() string { return e.message }

// Unsettled returns an UnsettledError, whose message names the cause and the flag.
func Unsettled(format string, arguments ...any) error {
	return &UnsettledError{fmt.Sprintf(format, arguments...)}
}
