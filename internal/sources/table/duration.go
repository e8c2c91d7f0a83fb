package table

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

var (
	durationSuffixes = []string{"ms", "s", "m", "h", "d"}
	millisecondsIn   = map[string]string{"ms": "1", "s": "1000", "m": "60000", "h": "3600000", "d": "86400000"}

	// timeUnits are the words that may end the name of a column of durations, or one of its cells.
	timeUnits = map[string]string{
		"ms": "ms", "millis": "ms", "milliseconds": "ms", "s": "s", "sec": "s", "secs": "s", "seconds": "s",
		"m": "m", "min": "m", "mins": "m", "minutes": "m", "h": "h", "hr": "h", "hrs": "h", "hour": "h", "hours": "h",
		"d": "d", "day": "d", "days": "d",
	}

	// A clock has all three parts, since 10:30 may be hours or minutes. Slurm and pandas put the days before it.
	clock = regexp.MustCompile(`^(?:(\d+)(?:-| days?,? ))?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
)

// longest is in milliseconds, and keeps a sum of times in range.
const longest = 100 * 365 * 86_400_000

// parseDuration reads a number in the column's unit or in seconds, a number with its own unit, 1h30m, or a clock.
func (r *reader) parseDuration(cell, columnUnit string) (time.Duration, error) {
	if parts := clock.FindStringSubmatch(cell); parts != nil {
		return calendar.ParseDuration(fmt.Sprintf("%sd%sh%sm%ss", cmp.Or(parts[1], "0"), parts[2], parts[3], parts[4]))
	}
	number, stated := splitUnit(cell)
	unit, known := timeUnits[strings.ToLower(stated)]
	if !numeric.MatchString(number) || (stated != "" && !known) {
		if length, err := calendar.ParseDuration(strings.ReplaceAll(cell, " ", "")); err == nil {
			return length, nil
		}
		return 0, fmt.Errorf("%.40q is not a duration, such as 5400, 90m, 1h30m or 01:30:00", cell)
	}
	number, err := r.numbers.Parse(number)
	if err != nil {
		return 0, err
	}
	milliseconds, err := decimal.Scale(multiply(number, millisecondsIn[cmp.Or(unit, columnUnit, "s")]), 0, 0)
	if err != nil || milliseconds > longest {
		return 0, fmt.Errorf("%s is over 100 years; if it is in another unit, give that, as in --map duration=COLUMN:ms", cell)
	}
	if cmp.Or(unit, columnUnit) == "" {
		r.noteBare(duration, milliseconds)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}
