package model

import (
	"fmt"
	"time"
)

// tick divides every zone's offset and every change of it since 1980.
const tick = 15 * time.Minute

// edges returns a window's start, each start of a step inside it, and its end.
// It watches the zone's clock tick by tick and does no calendar arithmetic.
func edges(q Query) []time.Time {
	zone, err := time.LoadLocation(q.Zone)
	if err != nil {
		panic(err)
	}
	found := []time.Time{q.From}
	if length, err := time.ParseDuration(q.Step); err == nil {
		for t := q.From.Truncate(time.Minute).Add(time.Minute).In(zone); t.Before(q.To); t = t.Add(time.Minute) {
			if t.Minute()%int(length.Minutes()) == 0 {
				found = append(found, t)
			}
		}
		return append(found, q.To)
	}
	for t := q.From.Truncate(tick).Add(tick).In(zone); q.Step != "" && t.Before(q.To); t = t.Add(tick) {
		if period(t, q.Step) != period(t.Add(-tick), q.Step) || (q.Step == "hour" && t.Minute() == 0) {
			found = append(found, t)
		}
	}
	return append(found, q.To)
}

// period tells a step from its neighbours.
func period(t time.Time, step string) int {
	switch step {
	case "hour":
		return t.Hour()
	case "day":
		return t.Day()
	case "week":
		_, week := t.ISOWeek()
		return week
	case "month":
		return int(t.Month())
	}
	panic(fmt.Sprintf("%q is not a step", step))
}
