// Package eventsfile reads the ledger's own events, as JSON Lines or as JSON arrays.
package eventsfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// Options says what to change in each event. Cluster and Source, if given, replace the event's own.
type Options struct {
	Cluster, Source string
	Import          string
	Dates           dates.Options
}

// Sink takes what Read finds. An error from it stops Read.
type Sink interface {
	// Record takes a valid event and its bytes, which it must not keep.
	Record(at sources.Position, event *events.Event, record []byte) error
	Invalid(at sources.Position, cause error) error
	Note(message string)
}

var (
	jsonStart  = regexp.MustCompile(`(?m)^\s*(\[\s*)?\{`)
	attribute  = regexp.MustCompile(`"specversion"\s*:|"type"\s*:\s*"(node|container|resources|label|queue|cluster|event)\.[a-z]+"`)
	emptyArray = regexp.MustCompile(`^\s*\[\s*\]\s*$`)
	// An array, or an object whose first line is open and whose second is not the start of another.
	spansLines = regexp.MustCompile(`^\s*(\[|\{([^\n]*[{,])?[ \t]*\n\s*")`)
)

// Detect reports whether the start of a file looks like events.
func Detect(head []byte) bool {
	return emptyArray.Match(head) || (jsonStart.Match(head) && attribute.Match(head))
}

// Read reads one file. Each event keeps its own bytes, apart from the attributes that Options sets
// and a time that is not in RFC 3339.
func Read(file sources.File, options Options, sink Sink) error {
	r := rewriter{Options: options, dates: dates.Parser{Options: options.Dates, Survey: func(see func(string)) error {
		return split(file, func(_ int, record []byte) error {
			members, _ := membersOf(record)
			see(members.text("time"))
			return nil
		})
	}}}
	err := inParallel(file, r.stampAndDecode, func(l *line) (err error) {
		at := sources.Position{File: file.Name, Line: l.number}
		if l.event == nil {
			if l.event, l.record, err = r.edit(l.record); err != nil {
				return sink.Invalid(at, err)
			}
		}
		return sink.Record(at, l.event, l.record)
	})
	if r.merged != "" {
		sink.Note(fmt.Sprintf("%s: %s; events that then share a source and id conflict", file.Name, r.merged))
	}
	return err
}

// split calls take with the text of each event and the line on which it starts.
func split(file sources.File, take func(line int, record []byte) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	buffered := bufio.NewReaderSize(content, 64<<10)
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	if spansLines.Match(head) {
		return splitValues(file.Name, buffered, take)
	}
	return text.NewLines(buffered).Each(file.Name, func(number int, line []byte) error {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			return nil
		}
		return take(number, line)
	})
}

// splitValues reads arrays and objects in any layout. Unlike lines, they give no place to go on from after bad syntax.
func splitValues(name string, content io.Reader, take func(line int, record []byte) error) error {
	decoder := text.NewJSON(content)
	for {
		var value jsontext.Value
		var err error
		if kind := decoder.PeekKind(); kind == ']' || (kind == '[' && decoder.StackDepth() == 0) {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return decoder.Explain(name, err)
		case value == nil:
			continue
		}
		line := decoder.LineOf(value)
		if bytes.IndexByte(value, '\n') >= 0 {
			value = value.Clone()
			_ = value.Compact() // The decoder has checked it.
		}
		if err := take(line, value); err != nil {
			return err
		}
	}
}
