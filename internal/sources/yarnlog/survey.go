package yarnlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
)

// survey is what a first reading of a file shows about its times.
type survey struct {
	sources.File
	first, last wallTime
	lastLine    int
	hasMain     bool     // it has more than audit lines
	stepsBack   []record // lines that are much earlier than the line before
	cutLine     int
	firm, weak  []offsets // weak ones may be coincidences

	activated wallTime
	running   map[string]bool // applications whose summary will be news, and not one repeated by a recovery
}

// offsets is a stretch of a file in which every line that reveals the zone gives the same offset from UTC.
type offsets struct {
	offset      time.Duration
	at          sources.Position
	first, last wallTime
}

const (
	// jitter is more than lines ever step back by when threads race to the log.
	jitter = 5 * time.Minute
	// A summary follows its finishTime once the application master has exited.
	maxSummaryLag = 5 * time.Minute
	clockSlack    = 2 * time.Second
)

func newSurvey(file sources.File) *survey { return &survey{File: file, running: map[string]bool{}} }

// surveyFile reads a file once, and adds what it shows to the hindsight.
func surveyFile(ctx context.Context, file sources.File, ahead *hindsight) (*survey, error) {
	input, err := file.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	defer func() { _ = input.Close() }()
	s := newSurvey(file)
	for lines := newScanner(file.Name, input); ctx.Err() == nil; {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			ahead.endFile()
			s.running, s.cutLine = nil, lines.cutLine
			if s.first.IsZero() && lines.lines.number > 1 {
				return nil, fmt.Errorf("%s: no line begins with a time such as 2026-03-01 10:00:00,000: is it a ResourceManager log?", file.Name)
			}
			return s, nil
		} else if err != nil {
			return nil, err
		}
		s.see(&line)
		ahead.see(&line)
	}
	return nil, ctx.Err()
}

func (s *survey) see(line *record) {
	if s.first.IsZero() {
		s.first = line.wall
	} else if s.last.Sub(line.wall.Time) > jitter {
		s.stepsBack = append(s.stepsBack, *line)
	}
	s.last, s.lastLine = line.wall, line.at.Line
	s.hasMain = s.hasMain || line.kind != nothing && line.kind < auditAllocated
	if !line.exact.IsZero() {
		s.firm = withOffset(s.firm, line.at, line.wall, line.exact.UnixMilli(), 0)
	}
	switch line.kind {
	case becomingActive:
		s.activated = line.wall
		clear(s.running)
	case appStored:
		// An application's id holds the instant at which its ResourceManager became active.
		if millis, err := strconv.ParseInt(strings.Split(line.app, "_")[1], 10, 64); err == nil && !s.activated.IsZero() {
			s.weak = withOffset(s.weak, line.at, s.activated, millis, clockSlack)
		}
		s.activated = wallTime{}
	case appLaunched:
		s.firm = withOffset(s.firm, line.at, line.wall, line.epochMillis, maxSummaryLag)
	case appAccepted, appEnding:
		s.running[line.app] = true
	case containerTransition:
		if line.to == "ALLOCATED" {
			s.running[line.app] = true
		}
	case appSummary:
		if s.running[line.app] {
			s.firm = withOffset(s.firm, line.at, line.wall, line.epochMillis, maxSummaryLag)
		} else if len(s.firm) == 0 {
			s.weak = withOffset(s.weak, line.at, line.wall, line.epochMillis, time.Minute)
		}
		delete(s.running, line.app)
	default:
	}
}

// withOffset adds the offset shown by a line that was written at most lag after an instant that it names.
func withOffset(known []offsets, at sources.Position, wall wallTime, epochMillis int64, lag time.Duration) []offsets {
	difference := wall.Sub(time.UnixMilli(epochMillis))
	offset := difference.Round(15 * time.Minute)
	if late := difference - offset; offset.Abs() > 14*time.Hour || late < -clockSlack || late > lag {
		return known
	}
	// A stretch is kept short, so that its two ends speak for all of it.
	if n := len(known) - 1; n >= 0 && known[n].offset == offset && wall.Sub(known[n].first.Time).Abs() < 7*24*time.Hour {
		known[n].last = wall
		return known
	}
	return append(known, offsets{offset, at, wall, wall})
}
