package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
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
