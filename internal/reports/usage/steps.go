package usage

import (
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

const maxSteps = 100_000

// stepBoundaries returns from, each start of a step after it and before to, and to. Without a step there are no others.
func stepBoundaries(from, to int64, step string, zone *time.Location) ([]int64, bool) {
	boundaries := []int64{from}
	for at := from; step != ""; {
		if at = nextStep(time.UnixMilli(at).In(zone), step).UnixMilli(); at >= to {
			break
		}
		if boundaries = append(boundaries, at); len(boundaries) > maxSteps {
			return nil, false
		}
	}
	return append(boundaries, to), true
}

func nextStep(after time.Time, step string) time.Time {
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

// stepName leaves off the part of a step's start that the step makes plain.
func stepName(p *render.Page, step string, start time.Time) string {
	name := p.Time(start)
	day, atMidnight := strings.CutSuffix(name, " 00:00:00")
	switch {
	case step == "hour" || !atMidnight:
		return name
	case step == "month":
		return strings.TrimSuffix(day, "-01")
	default:
		return day
	}
}
