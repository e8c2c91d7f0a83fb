package calendar

import (
	"strings"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ text, zone, want string }{
		{"2026-03-10T03:12:00.9999+01:00", "", "2026-03-10T02:12:00.999Z"},
		{"2026-03-10 03:12", "Asia/Kolkata", "2026-03-10T03:12:00+05:30"},
		{"now", "", "2026-03-10T12:00:00Z"},
		{"-1d12h", "", "2026-03-09T00:00:00Z"},
		{"2026-09-06", "America/Santiago", "2026-09-06T01:00:00-03:00"}, // midnight is skipped
		{"2026-11-01", "America/Havana", "2026-11-01T00:00:00-04:00"},   // midnight comes twice
		{"2026-03-29 02:30", "Europe/Berlin", "does not exist in Europe/Berlin"},
		{"2026-10-25 02:30", "Europe/Berlin", "write 2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00"},
		{"03/10/2026", "", "is not a time"},
		{"-99999w", "", "is not a duration"},
	} {
		zone, err := ParseZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		instant, err := ParseTime(c.text, zone, now)
		got := instant.Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s in %s: got %s, want %s", c.text, zone, got, c.want)
		}
	}
	if _, err := ParseZone("Local"); err == nil {
		t.Error("the machine's zone was accepted")
	}
}
