package yarnlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// stream is a file that is being read.
type stream struct {
	clock
	input  io.ReadCloser
	lines  *scanner
	head   record
	now    time.Time // of head
	began  time.Time // its first line
	writer writer
}

func (s *stream) advance() (err error) {
	if s.head, err = s.lines.next(); err == nil {
		s.now, err = s.instant(&s.head)
		s.began = cmp.Or(s.began, s.now)
	}
	return err
}

// precedes puts an audit line after the main log's lines of the same instant, which it repeats.
func (s *stream) precedes(other *stream) bool {
	return s.now.Before(other.now) || s.now.Equal(other.now) && !s.writer.auditOnly && other.writer.auditOnly
}

// merger reads files as one sequence in order of time. Only those that overlap are open at once.
type merger struct {
	history *history
	waiting []*stream
	open    []*stream
	ended   writer // as the last main log left it, for the file that goes on from there

	// Which file each recent line came from, in two generations, to pass over its copies in others.
	seen, seenBefore map[uint64]*stream
	seenSince        time.Time
}

func merge(ctx context.Context, files []*survey, zone *time.Location, h *history) error {
	m := merger{history: h, seen: map[uint64]*stream{}}
	for _, file := range files {
		s := &stream{clock: clock{zone: zone, file: file}, writer: writer{auditOnly: !file.hasMain}}
		s.now, _ = (&clock{zone: zone, file: file}).instant(&record{stamp: stamp{wall: file.first}}) // A fault shows when the line is read.
		m.waiting = append(m.waiting, s)
	}
	slices.SortFunc(m.waiting, func(a, b *stream) int {
		return cmp.Or(a.now.Compare(b.now), a.file.last.Compare(b.file.last.Time), cmp.Compare(a.file.Name, b.file.Name))
	})
	defer func() {
		for _, s := range m.open {
			_ = s.input.Close()
		}
	}()
	for len(m.open)+len(m.waiting) > 0 {
		if err := cmp.Or(ctx.Err(), m.step()); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) step() error {
	var s *stream
	for _, other := range m.open {
		if s == nil || other.precedes(s) {
			s = other
		}
	}
	if len(m.waiting) > 0 && (s == nil || m.waiting[0].precedes(s)) {
		return m.openNext()
	}
	if m.isCopy(s) {
		s.writer.follow(s.head.kind, s.now)
	} else if err := m.history.apply(&s.head, s.now, &s.writer); err != nil {
		return err
	}
	return m.advance(s)
}

func (m *merger) openNext() (err error) {
	s := m.waiting[0]
	if s.input, err = s.file.Open(); err != nil {
		return fmt.Errorf("%s: %w", s.file.Name, err)
	}
	s.lines = newScanner(s.file.Name, s.input)
	if s.file.hasMain {
		s.writer, m.ended = m.ended, writer{}
	}
	m.waiting, m.open = m.waiting[1:], append(m.open, s)
	return m.advance(s)
}

func (m *merger) advance(s *stream) error {
	if err := s.advance(); !errors.Is(err, io.EOF) {
		return err
	}
	if s.file.hasMain {
		m.ended = s.writer
	}
	if watch := &m.history.out.watch; s.now.After(s.began) {
		watch.files = append(watch.files, fileStretch{s.file.Name, s.began, s.now})
	}
	m.open = slices.DeleteFunc(m.open, func(other *stream) bool { return other == s })
	return s.input.Close()
}

func (m *merger) isCopy(s *stream) bool {
	if s.head.kind == nothing {
		return false
	}
	if s.now.Sub(m.seenSince).Abs() > settleTime {
		m.seen, m.seenBefore, m.seenSince = map[uint64]*stream{}, m.seen, s.now
	}
	if first := cmp.Or(m.seen[s.head.digest], m.seenBefore[s.head.digest]); first != nil {
		return first != s
	}
	m.seen[s.head.digest] = s
	return false
}
