// Package calendar turns the times, zones and durations that people type into instants.
package calendar

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones must not depend on what the machine has installed.
)

const day = 24 * time.Hour

// ParseZone returns an IANA zone, UTC for "".
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%q is not an IANA zone, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// ParseTime reads RFC 3339, a time or date in the zone, "now", or a duration before now such as "-24h".
// The result is cut to the millisecond.
func ParseTime(text string, zone *time.Location, now time.Time) (time.Time, error) {
	instant, err := parseTime(strings.TrimSpace(text), zone, now)
	return time.UnixMilli(instant.UnixMilli()).In(zone), err
}

func parseTime(text string, zone *time.Location, now time.Time) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	if ago, ok := strings.CutPrefix(text, "-"); ok {
		duration, err := ParseDuration(ago)
		return now.Add(-duration), err
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return StartOfDay(date.Year(), date.Month(), date.Day(), zone), nil
	}
	joined := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if instant, err := time.Parse(layout+"Z07:00", joined); err == nil {
			return instant, nil
		}
		if wall, err := time.Parse(layout, joined); err == nil {
			return onlyInstant(text, wall, zone)
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; use 2026-03-10T03:12:00Z, 2026-03-10 03:12, 2026-03-10, now or -24h", text)
}

func onlyInstant(text string, wall time.Time, zone *time.Location) (time.Time, error) {
	switch early, late, shown := Instants(wall, zone); {
	case !shown:
		return time.Time{}, fmt.Errorf("%q does not exist in %s, where the clocks skip it", text, zone)
	case !early.Equal(late):
		return time.Time{}, fmt.Errorf("%q happens twice in %s; write %s or %s",
			text, zone, early.In(zone).Format(time.RFC3339), late.In(zone).Format(time.RFC3339))
	default:
		return early, nil
	}
}

// Instants returns when the zone's clocks showed what wall shows in UTC. The two differ only in a repeated hour.
// A time that the clocks skipped was not shown, and gets the instant that it would have had without the change.
func Instants(wall time.Time, zone *time.Location) (early, late time.Time, shown bool) {
	before, after := Offset(wall.Add(-day), zone), Offset(wall.Add(day), zone)
	early, late = wall.Add(-before), wall.Add(-after)
	switch {
	case before == after:
	case Offset(late, zone) != after:
		return early, early, Offset(early, zone) == before
	case Offset(early, zone) != before:
		early = late
	}
	return early, late, true
}

// Offset returns how far the zone's clocks are ahead of UTC at an instant.
func Offset(instant time.Time, zone *time.Location) time.Duration {
	_, seconds := instant.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// StartOfDay returns the first instant of a date, also where midnight is skipped or repeated.
// As in time.Date, a day or month out of range carries over.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if early, _, shown := Instants(midnight, zone); shown {
		return early.In(zone)
	}
	_, change := midnight.Add(-24 * time.Hour).In(zone).ZoneBounds()
	return change
}

var leadingDays = regexp.MustCompile(`^(\d{1,5})([dw])(.*)$`)

// ParseDuration reads a Go duration that is not negative, which may begin with days or weeks: "36h", "7d", "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	var days int64
	rest := text
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, _ = strconv.ParseInt(match[1], 10, 64)
		if match[2] == "w" {
			days *= 7
		}
		rest = "0s" + match[3]
	}
	duration, err := time.ParseDuration(rest)
	if err != nil || duration < 0 || days > int64((math.MaxInt64-duration)/day) {
		return 0, fmt.Errorf("%q is not a duration, such as 90m, 36h or 7d", text)
	}
	return duration + time.Duration(days)*day, nil
}
