package yarnlog

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// clockLog has a line for each instant, on Berlin's clock. Those marked with ! reveal the zone.
func clockLog(t *testing.T, instants ...string) string {
	t.Helper()
	var script strings.Builder
	for _, text := range instants {
		instant, err := time.Parse(time.DateTime, "2026-"+strings.TrimSuffix(text, "!")+":00")
		if err != nil {
			t.Fatal(err)
		}
		wall := instant.In(zoneNamed(t, "Europe/Berlin")).Format(time.DateTime)
		fmt.Fprintf(&script, "%s Add labels: [at%d]\n", wall, instant.Unix())
		if strings.HasSuffix(text, "!") {
			fmt.Fprintf(&script, "%s update the launch time for applicationId: APP, attemptId: ATTEMPTlaunchTime: %d\n", wall, instant.UnixMilli())
		}
	}
	return logOf(script.String())
}

func TestClockChanges(t *testing.T) {
	// Berlin's clocks go forward at 01:00 UTC on 29 March 2026, and back at 01:00 UTC on 25 October.
	for name, test := range map[string]struct {
		files    [][]string
		revealed bool
	}{
		"spring":                       {[][]string{{"03-29 00:30!", "03-29 00:59", "03-29 01:00", "03-29 01:30!"}}, true},
		"repeated hour":                {[][]string{{"10-24 23:50", "10-25 00:10", "10-25 00:55", "10-25 01:05", "10-25 01:58", "10-25 02:10"}}, false},
		"revealed before the change":   {[][]string{{"10-24 23:50!", "10-25 00:55", "10-25 01:05", "10-25 02:10"}}, true},
		"no step back in a quiet log":  {[][]string{{"10-24 23:50!", "10-25 00:10", "10-25 01:20!", "10-25 01:30"}}, true},
		"rotated in the second pass":   {[][]string{{"10-25 01:20", "10-25 02:10"}, {"10-24 23:50", "10-25 00:55", "10-25 01:15"}}, false},
		"rotated in the first pass":    {[][]string{{"10-25 00:30", "10-25 00:55", "10-25 01:05", "10-25 02:10"}, {"10-24 23:50", "10-25 00:20"}}, false},
		"a file within each pass":      {[][]string{{"10-25 01:10", "10-25 01:40!"}, {"10-25 00:20", "10-25 00:30!"}}, true},
		"a year with both of its ends": {[][]string{{"01-10 00:00!", "07-01 00:00!", "10-25 00:30", "10-25 01:10", "12-01 00:00!"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			var logs []string
			for _, instants := range test.files {
				logs = append(logs, clockLog(t, instants...))
			}
			zones := []*time.Location{zoneNamed(t, "Europe/Berlin")}
			if test.revealed {
				zones = append(zones, nil)
			}
			for _, zone := range zones {
				r := read(t, zone, logs...)
				if len(r.events) < 4 {
					t.Errorf("only %d events", len(r.events))
				}
				for _, e := range r.events {
					if *e.Data.Label != fmt.Sprint("at", e.Time.Unix()) {
						t.Errorf("zone given: %v; %s was read as %d", zone != nil, *e.Data.Label, e.Time.Unix())
					}
				}
			}
		})
	}
}

func TestZoneErrors(t *testing.T) {
	for _, test := range []struct {
		zone      *time.Location
		log, want string
	}{
		{nil, clockLog(t, "03-01 10:00"), "no line reveals it; give the ResourceManager's zone with --tz"},
		{time.UTC, clockLog(t, "03-01 10:00!"), "rm0.log:2: at 2026-03-01 11:00:00 the log's clock is on UTC+01:00, not on UTC; correct --tz"},
		{time.FixedZone("+01:00", 3600), clockLog(t, "03-01 10:00!", "07-01 10:00!"), "is on UTC+02:00, not on UTC+01:00; correct"},
		{zoneNamed(t, "Asia/Tokyo"), clockLog(t, "03-01 10:00!"), "is on UTC+01:00, not on Asia/Tokyo (UTC+09:00); correct"},
		{zoneNamed(t, "Europe/Berlin"), logOf("2026-03-29 02:30:00 Add labels: [a]"), "never showed 2026-03-29 02:30:00"},
	} {
		if r, err := tryRead(t, test.zone, test.log); err == nil || !strings.Contains(err.Error(), test.want) || len(r.events) > 0 {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestSummaryRepeatedByARecoveryIsNoEvidence(t *testing.T) {
	const summary = " appId=APP,name=job,user=u1,queue=default,state=FINISHED,finishTime=1772359200000,\n"
	log := logOf("09:00:00 Accepted application APP from user: u1, in queue: default\n10:00:00" + summary + "13:00:00" + summary)
	if r := read(t, nil, log); !r.noted("times are read as UTC, which rm0.log:2 reveals") {
		t.Errorf("notes: %q", r.notes)
	}
}

func TestUnseenClockChangeIsNoted(t *testing.T) {
	if r := read(t, nil, clockLog(t, "03-01 10:00!", "04-01 10:00")); !r.noted("daylight saving as it did in Europe/Berlin") {
		t.Errorf("notes: %q", r.notes)
	}
}
