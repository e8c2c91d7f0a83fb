package yarnlog

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"

	"github.com/allocledger/allocledger/internal/sources"
)

// record is a line that has a time.
type record struct {
	fact
	at sources.Position
	stamp
	digest uint64 // of the line, if it has a fact
	fault  error  // why a line that matters cannot be read
}

var digestSeed = maphash.MakeSeed()

// scanner reads one file's records.
type scanner struct {
	name     string
	lines    *lineReader
	previous record
	growing  bool // an unfinished last line will be finished
	cutLine  int  // the last line, if it was unfinished and left out
}

func newScanner(name string, input io.Reader) *scanner {
	return &scanner{name: name, lines: newLineReader(input)}
}

// next returns io.EOF after the last record.
func (s *scanner) next() (record, error) {
	for {
		line, err := s.lines.next()
		if errors.Is(err, io.EOF) {
			return s.last()
		} else if err != nil {
			return record{}, fmt.Errorf("%s: after line %d: %w", s.name, s.lines.number, err)
		}
		if found, ok := s.parse(line); ok {
			return found, nil
		}
	}
}

// last reads a line that lacks its newline, if it is of a kind whose pattern shows that nothing was cut off.
func (s *scanner) last() (record, error) {
	line := bytes.TrimSpace(s.lines.partial)
	if s.growing || len(line) == 0 {
		return record{}, io.EOF
	}
	s.lines.partial = nil
	s.lines.number++
	found, _ := s.parse(line)
	switch found.kind {
	case containerTransition, containerAssigned, containerFreed, nodeAdded, nodeRemoved, nodeResized, nodeLabelled, appSummary:
		return found, nil
	case auditReleased:
		if found.size != nil {
			found.queue, found.label = "", ""
			return found, nil
		}
	default:
	}
	if found.kind != nothing || found.fault != nil {
		s.cutLine = s.lines.number
	}
	return record{}, io.EOF
}

func (s *scanner) parse(line []byte) (record, bool) {
	found := record{at: sources.Position{File: s.name, Line: s.lines.number}}
	when, message, timed := splitHeader(line)
	if !timed {
		return s.continuation(found, line)
	}
	found.stamp = when
	found.fact, found.fault = parseMessage(message)
	if found.kind != nothing {
		found.digest = maphash.Bytes(digestSeed, line)
	}
	s.previous = found
	return found, true
}

func (s *scanner) continuation(found record, line []byte) (record, bool) {
	if s.previous.kind != queueBegun {
		return record{}, false
	}
	groups := shareLine.pattern.FindSubmatch(line)
	if groups == nil {
		return record{}, false
	}
	found.fact, found.fault = shareLine.read(groups)
	found.queue, found.wall, found.digest = s.previous.queue, s.previous.wall, s.previous.digest+1
	return found, true
}
