package yarnlog

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/values/calendar"
)

// changingZones has a zone for each common pair of an offset and a daylight-saving rule.
var changingZones = []string{
	"America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Anchorage", "America/Halifax",
	"America/St_Johns", "America/Mexico_City", "America/Sao_Paulo", "America/Santiago", "Europe/London", "Europe/Berlin",
	"Europe/Helsinki", "Asia/Jerusalem", "Asia/Tehran", "Africa/Cairo", "Australia/Adelaide", "Australia/Sydney", "Pacific/Auckland",
}

const askForZone = "give the ResourceManager's zone with --tz, as in --tz Europe/Berlin or --tz UTC"

// chooseZone checks the given zone against the logs, or works one out from them.
func chooseZone(files []*survey, given *time.Location, note func(string)) (*time.Location, error) {
	var firm, weak []offsets
	for _, file := range files {
		firm, weak = append(firm, file.firm...), append(weak, file.weak...)
	}
	if given != nil {
		if err := contradiction(given, firm); err != nil {
			return nil, fmt.Errorf("%w; correct --tz, or leave it out to have the zone worked out", err)
		}
		if err := contradiction(given, weak); err != nil && len(firm) == 0 {
			note(fmt.Sprintf("check --tz, which may be wrong: %v", err))
		}
		return given, nil
	}
	if len(firm) == 0 {
		firm = weak
	}
	if len(firm) == 0 {
		return nil, errors.New("the log's times state no zone and no line reveals it; " + askForZone)
	}
	return workOutZone(files, firm, note)
}

func workOutZone(files []*survey, evidence []offsets, note func(string)) (*time.Location, error) {
	fixed := time.FixedZone(offsetName(evidence[0].offset), int(evidence[0].offset.Seconds()))
	conflict := contradiction(fixed, evidence)
	changing, steady := changingZoneThatFits(files, evidence), conflict == nil
	switch {
	case changing != nil && (!steady || explainsStepBack(changing, files)):
		note(fmt.Sprintf("the log's clock changes as it does in %s, so its times are read in that zone; --tz names the zone", changing))
		return changing, nil
	case conflict != nil:
		return nil, fmt.Errorf("the log's offset from UTC changes (%w); %s", conflict, askForZone)
	case changing != nil:
		note(fmt.Sprintf("the log does not show whether its clock changed for daylight saving as it did in %s; if it did, %s", changing, askForZone))
	}
	note(fmt.Sprintf("times are read as %s, which %s reveals; --tz names the zone", fixed, evidence[0].at))
	return fixed, nil
}

// changingZoneThatFits returns a zone that agrees with the evidence and whose clocks change within the logs, if any.
func changingZoneThatFits(files []*survey, evidence []offsets) *time.Location {
	first := firstTime(files)
	last := slices.MaxFunc(files, func(a, b *survey) int { return a.last.Compare(b.last.Time) }).last
	for _, name := range changingZones {
		zone, err := time.LoadLocation(name)
		if err != nil || contradiction(zone, evidence) != nil {
			continue
		}
		from, _, _ := calendar.Instants(first.Time, zone)
		_, to, _ := calendar.Instants(last.Time, zone)
		if _, change := from.In(zone).ZoneBounds(); !change.IsZero() && !change.After(to) {
			return zone
		}
	}
	return nil
}

func firstTime(files []*survey) wallTime {
	return slices.MinFunc(files, func(a, b *survey) int { return a.first.Compare(b.first.Time) }).first
}

func explainsStepBack(zone *time.Location, files []*survey) bool {
	return slices.ContainsFunc(files, func(file *survey) bool {
		return slices.ContainsFunc(file.stepsBack, func(step record) bool { return repeated(step.wall, zone) })
	})
}

func contradiction(zone *time.Location, evidence []offsets) error {
	for _, stretch := range evidence {
		for _, wall := range []wallTime{stretch.first, stretch.last} {
			if actual := calendar.Offset(wall.Add(-stretch.offset), zone); actual != stretch.offset {
				return fmt.Errorf("%s: at %s the log's clock is on %s, not on %s",
					stretch.at, wall, offsetName(stretch.offset), zoneName(zone, actual))
			}
		}
	}
	return nil
}

// zoneName adds the zone's offset, unless its name is that already.
func zoneName(zone *time.Location, offset time.Duration) string {
	name := zone.String()
	if name == offsetName(offset) || "UTC"+name == offsetName(offset) {
		return offsetName(offset)
	}
	return fmt.Sprintf("%s (%s)", name, offsetName(offset))
}

func offsetName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(offset.Seconds()))).Format("UTC-07:00")
}

func repeated(wall wallTime, zone *time.Location) bool {
	early, late, _ := calendar.Instants(wall.Time, zone)
	return !early.Equal(late)
}
