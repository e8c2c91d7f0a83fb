package model

import (
	"fmt"
	"testing"
	"time"
)

func TestStepsFollowTheZonesClock(t *testing.T) {
	for _, c := range []struct{ zone, step, from, to, want string }{
		{"Europe/Berlin", "day", "2024-03-29T23:00:00Z", "2024-04-01T00:00:00Z", "[24h0m0s 23h0m0s 2h0m0s]"},
		{"Europe/Berlin", "day", "2024-10-26T21:00:00Z", "2024-10-27T23:00:00Z", "[1h0m0s 25h0m0s]"},
		{"Europe/Berlin", "hour", "2024-10-27T00:00:00Z", "2024-10-27T03:00:00Z", "[1h0m0s 1h0m0s 1h0m0s]"},
		{"America/Havana", "day", "2024-11-03T04:00:00Z", "2024-11-04T06:00:00Z", "[25h0m0s 1h0m0s]"},
		{"Asia/Kathmandu", "hour", "2024-01-01T00:00:00Z", "2024-01-01T02:00:00Z", "[15m0s 1h0m0s 45m0s]"},
		{"Australia/Lord_Howe", "hour", "2024-10-05T14:30:00Z", "2024-10-05T17:00:00Z", "[1h0m0s 30m0s 1h0m0s]"},
		{"UTC", "week", "2024-12-29T00:00:00Z", "2025-01-07T00:00:00Z", "[24h0m0s 168h0m0s 24h0m0s]"},
		{"UTC", "month", "2024-01-31T23:59:59.999Z", "2024-03-01T00:00:00Z", "[1ms 696h0m0s]"},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		to, _ := time.Parse(time.RFC3339, c.to)
		var lengths []time.Duration
		for _, row := range Replay(nil).Usage(Query{From: from, To: to, Zone: c.zone, Step: c.step}) {
			lengths = append(lengths, row.End.Sub(row.Start))
		}
		if got := fmt.Sprint(lengths); got != c.want {
			t.Errorf("%ss in %s from %s: got %s, want %s", c.step, c.zone, c.from, got, c.want)
		}
	}
}
