package report

import (
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/values/calendar"
)

const maxSteps = 100_000

// Step is hour, day, week or month, or a number of minutes such as 5m. The empty step is the whole window.
type Step string

// minutes returns 0 unless the step is a valid number of them.
func (s Step) minutes() int64 {
	digits, inMinutes := strings.CutSuffix(string(s), "m")
	if minutes, err := strconv.ParseInt(digits, 10, 64); inMinutes && err == nil && minutes > 0 && minutes <= 24*60 {
		return minutes
	}
	return 0
}

// Boundaries returns from, each start of a step after it and before to, and to. Time that is still to come is left out,
// so that nothing is averaged over it.
func (s Step) Boundaries(from, to int64, now time.Time) ([]int64, error) {
	boundaries := []int64{from}
	to = max(from, min(to, now.UnixMilli()))
	for at := from; s != ""; {
		if at = nextStep(time.UnixMilli(at).In(now.Location()), s).UnixMilli(); at >= to {
			break
		}
		if boundaries = append(boundaries, at); len(boundaries) > maxSteps {
			return nil, Wrong("step", "the window has more than %d of them; take a longer step or a shorter window", maxSteps)
		}
	}
	return append(boundaries, to), nil
}

func nextStep(after time.Time, step Step) time.Time {
	if length := 60 * step.minutes(); length > 0 {
		_, offset := after.Zone()
		onClock := after.Unix() + int64(offset)
		return time.Unix(after.Unix()+length-(onClock%length+length)%length, 0)
	}
	if step == "hour" {
		return nextHour(after)
	}
	year, month, day := after.Date()
	for {
		switch step {
		case "day":
			day++
		case "week":
			sinceMonday := (int(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday()) + 6) % 7
			day += 7 - sinceMonday
		default:
			month, day = month+1, 1
		}
		// Where clocks go back over midnight, the next date may already have begun once.
		if next := calendar.StartOfDay(year, month, day, after.Location()); next.After(after) {
			return next
		}
	}
}

// nextHour returns when the zone's clock next shows a whole hour, or jumps into another hour.
func nextHour(after time.Time) time.Time {
	for {
		_, minute, second := after.Clock()
		next := after.Add(time.Hour - time.Duration(minute)*time.Minute - time.Duration(second)*time.Second - time.Duration(after.Nanosecond()))
		_, change := after.ZoneBounds()
		if change.IsZero() || change.After(next) || !change.After(after) {
			return next
		}
		if change.Hour() != after.Hour() || (change.Minute() == 0 && change.Second() == 0) {
			return change
		}
		after = change
	}
}
