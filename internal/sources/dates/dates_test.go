package dates

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

var berlin, _ = time.LoadLocation("Europe/Berlin")

func TestSpellings(t *testing.T) {
	want := time.Date(2026, 3, 14, 12, 30, 0, 0, time.UTC)
	for _, date := range spellings {
		p := Parser{Options: Options{Zone: berlin}}
		if got, err := p.Instant(date); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v and %v", date, got, err)
		}
	}
}

var spellings = []string{
	"2026-03-14T13:30:00", "2026-03-14 13:30", "2026-03-14t12:30:00z", "2026-03-14T18:00:00+05:30", "2026-03-14 07:30:00-0500",
	"2026-03-14 14:30:00+02", "2026-03-14 12:30:00.000 UTC", "2026-03-14 13:30:00,000", "2026-03-14 13:30:00 +0100 CET", "2026/03/14 13:30",
	"20260314T123000Z", "14/03/2026 13:30", "3/14/2026 1:30 PM", "3/14/2026, 1:30:00\u202fPM", "14.03.2026 13:30", "14-03-2026 13:30",
	"14 Mar 2026 13:30", "14-MAR-26 13:30", "March 14, 2026 1:30pm", "Sat, 14 Mar 2026 12:30:00 GMT", "Sat Mar 14 13:30:00 CET 2026",
	"Sat Mar 14 13:30:00 2026", "2026-03-14 13:30 GMT+01:00",
}

func TestDoubts(t *testing.T) {
	for _, c := range []struct {
		dates   string // the last is the one that is checked
		options Options
		want    string
	}{
		{"2026-03-14 13:30", Options{}, "--tz"},
		{"2026-03-14", Options{Zone: berlin}, "2026-03-13T23:00:00Z"},
		{"2026-03-14 12:05 AM", Options{Zone: time.UTC}, "2026-03-14T00:05:00Z"},
		{"2026-03-14 13:30 EST", Options{Zone: berlin}, "uses EST"},
		{"2026-02-30", Options{Zone: berlin}, "not on the calendar"},
		{"2026-03-14 24:00", Options{Zone: berlin}, "not on the calendar"},
		{"0001-01-01T00:00:00Z", Options{}, "before 1970"},
		{"2026-03-29 02:30", Options{Zone: berlin}, "skipped"},
		{"2026-10-25 02:30", Options{Zone: berlin}, "--repeated-hour"},
		{"2026-10-25 02:30", Options{Zone: berlin, RepeatedHour: First}, "2026-10-25T00:30:00Z"},
		{"2026-10-25 02:30", Options{Zone: berlin, RepeatedHour: Second}, "2026-10-25T01:30:00Z"},
		{"2026-10-25 02:30 CET", Options{Zone: berlin}, "2026-10-25T01:30:00Z"},
		{"01/02/2026", Options{Zone: time.UTC}, "--date-order"},
		{"02/02/2026", Options{Zone: time.UTC}, "2026-02-02"},
		{"01.02.2026", Options{Zone: time.UTC}, "2026-02-01"},
		{"01/02/2026", Options{Zone: time.UTC, Order: MonthFirst}, "2026-01-02"},
		{"13/02/2026", Options{Zone: time.UTC, Order: MonthFirst}, "--date-order is month-first"},
		{"13/02/2026|01/02/2026", Options{Zone: time.UTC}, "2026-02-01"},
		{"13/02/2026|02/13/2026", Options{Zone: time.UTC}, "in one way"},
		{"14/03/26", Options{Zone: time.UTC}, "two digits"},
		{"14/03/26", Options{Zone: time.UTC, Order: DayFirst}, "2026-03-14"},
	} {
		p := Parser{Options: c.options}
		var got string
		for date := range strings.SplitSeq(c.dates, "|") {
			instant, err := p.Instant(date)
			if got = instant.UTC().Format(time.RFC3339); err != nil {
				got = err.Error()
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s, want %s", c.dates, got, c.want)
		}
	}
}

func TestOrderSettlesTheRepeatedHour(t *testing.T) {
	p := Parser{Options: Options{Zone: berlin}}
	start, _ := p.Parse("2026-10-25 02:50")
	end, _ := p.Parse("2026-10-25 02:10")
	if got, err := p.Settle([]Reading{{}, start, end}, nil); err != nil || got[2].Sub(got[1]) != 20*time.Minute {
		t.Errorf("got %v and %v, want 20 minutes", got, err)
	}
}

// FuzzParse checks against the time package wherever that reads the text too.
func FuzzParse(f *testing.F) {
	for _, date := range spellings {
		f.Add(date)
	}
	f.Fuzz(func(t *testing.T, date string) {
		p := Parser{Options: Options{Zone: time.UTC, Order: MonthFirst}}
		got, err := p.Instant(date)
		for _, layout := range []string{time.RFC3339, time.DateTime, time.ANSIC, time.RFC1123Z, "1/2/2006 3:04 PM"} {
			if want, refErr := time.Parse(layout, date); err == nil && refErr == nil && !got.Equal(want) {
				t.Errorf("%q gave %v, want %v", date, got, want)
			}
		}
	})
}
