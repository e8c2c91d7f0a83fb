package yarnlog

import (
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/values/calendar"
)

// clock turns the times of one file's lines, in order, into instants.
type clock struct {
	zone     *time.Location
	file     *survey
	previous time.Time
}

func (c *clock) instant(line *record) (time.Time, error) {
	instant, late, shown := calendar.Instants(line.wall.Time, c.zone)
	if !shown {
		return instant, fmt.Errorf("%s: clocks in %s never showed %s; %s", line.at, c.zone, line.wall, askForZone)
	}
	if !instant.Equal(late) && c.secondTime(line, instant, late) {
		instant = late
	}
	c.previous = instant
	return instant, nil
}

// secondTime decides whether a line in a repeated hour belongs to its second pass.
func (c *clock) secondTime(line *record, early, late time.Time) bool {
	if c.previous.Sub(early) > jitter {
		return true
	}
	sameHour := func(wall wallTime) bool { return wall.Sub(line.wall.Time).Abs() < time.Hour && repeated(wall, c.zone) }
	if slices.ContainsFunc(c.file.stepsBack, func(step record) bool { return step.at.Line > line.at.Line && sameHour(step.wall) }) {
		return false
	}
	opensFile := c.previous.IsZero()
	for _, stretch := range slices.Concat(c.file.firm, c.file.weak) {
		if !sameHour(stretch.first) && !sameHour(stretch.last) {
			continue
		}
		second := stretch.offset == line.wall.Sub(late)
		if opensFile || second && stretch.first.Sub(line.wall.Time) < time.Minute {
			return second
		}
	}
	// Had the file begun in the first pass and outlasted the second, it would have stepped back.
	return opensFile && c.file.last.After(line.wall.Time) && !sameHour(c.file.last)
}
