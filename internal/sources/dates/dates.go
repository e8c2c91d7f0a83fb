// Package dates reads the usual spellings of dates and times, and refuses to guess at ambiguous ones.
package dates

import (
	"fmt"
	"time"

	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// The values of Options.Order and Options.RepeatedHour.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"
	First      = "first"
	Second     = "second"
)

// Options holds what the user said. Each may be left out.
type Options struct {
	Zone         *time.Location
	Order        string // of day and month in 01/02/2026
	RepeatedHour string // which of its two instants a time in autumn's repeated hour is
}

// Parser reads the dates of one file.
type Parser struct {
	Options
	// Survey, if set, shows every date in the file to see. It is called once, when a date leaves the order of
	// day and month open, since another may settle it.
	Survey func(see func(date string)) error

	witness string // the date that settled Order, if the user did not
}

// Reading is what a text may mean: one instant, or two in the hour that repeats when clocks go back.
// The zero value is a time that was not given.
type Reading struct {
	Text           string
	Earlier, Later time.Time
}

// Exactly returns the reading that means one instant.
func Exactly(instant time.Time) Reading { return Reading{Earlier: instant, Later: instant} }

// Instant reads a date that must mean one instant.
func (p *Parser) Instant(date string) (time.Time, error) {
	reading, err := p.Parse(date)
	if err != nil {
		return time.Time{}, err
	}
	instants, err := p.Settle([]Reading{reading}, nil)
	if err != nil {
		return time.Time{}, err
	}
	return instants[0], nil
}

// Parse reads a date with or without a time of day and an offset.
func (p *Parser) Parse(date string) (Reading, error) {
	s, ok := scan(date)
	if !ok {
		return Reading{}, fmt.Errorf("%.60q is not a date and time, such as 2026-03-01T10:00:00Z", date)
	}
	if s.shortYear && p.orderIsUnstated() {
		return Reading{}, text.Unsettled("%q has a year of two digits; if that comes last, give --date-order %s or %s",
			date, DayFirst, MonthFirst)
	}
	if s.eitherOrder {
		if err := p.order(&s, date); err != nil {
			return Reading{}, err
		}
	}
	wall := time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second, s.nanosecond, time.UTC)
	if int(wall.Month()) != s.month || wall.Day() != s.day || s.hour > 23 || s.minute > 59 || s.second > 59 {
		return Reading{}, fmt.Errorf("%q is not on the calendar or the clock", date)
	}
	if wall.Year() < 1969 {
		return Reading{}, fmt.Errorf("%q is before 1970", date)
	}
	if s.hasOffset {
		return Exactly(wall.Add(-s.offset)), nil
	}
	return p.place(wall, s.abbreviation, date)
}

func (p *Parser) orderIsUnstated() bool { return p.Order == "" || p.witness != "" }

// order puts day and month, which scan read as day first, in the order of the file.
func (p *Parser) order(s *spelling, date string) error {
	if p.Order == "" && s.evidence() == "" && s.day != s.month && p.Survey != nil {
		survey := p.Survey
		p.Survey = nil
		if err := survey(p.observe); err != nil {
			return err
		}
	}
	p.observe(date)
	switch evidence := s.evidence(); {
	case p.Order == "" && s.day != s.month && !s.dotted && s.day <= 12:
		return text.Unsettled("%q may have the day or the month first; give --date-order %s or %s", date, DayFirst, MonthFirst)
	case evidence != "" && evidence != p.Order && p.witness != "":
		return text.Unsettled("%q is %s but %q is %s; write all dates in one way", date, evidence, p.witness, p.Order)
	case evidence != "" && evidence != p.Order:
		return text.Unsettled("%q is %s, but --date-order is %s", date, evidence, p.Order)
	case p.Order == MonthFirst:
		s.day, s.month = s.month, s.day
	}
	return nil
}

func (p *Parser) observe(date string) {
	if p.Order != "" {
		return
	}
	if s, ok := scan(date); ok && s.eitherOrder && s.evidence() != "" {
		p.Order, p.witness = s.evidence(), date
	}
}

// place finds the instants at which the zone's clocks showed a time.
func (p *Parser) place(wall time.Time, abbreviation, date string) (Reading, error) {
	if p.Zone == nil {
		return Reading{}, text.Unsettled("%q has no offset; give its zone with --tz, such as --tz UTC or --tz Europe/Berlin", date)
	}
	early, late, shown := calendar.Instants(wall, p.Zone)
	named := func(instant time.Time) bool {
		return abbreviation == "" || instant.In(p.Zone).Format("MST") == abbreviation
	}
	switch {
	case shown && named(early) && named(late):
		return Reading{date, early, late}, nil
	case shown && named(early):
		return Exactly(early), nil
	case shown && named(late):
		return Exactly(late), nil
	case abbreviation != "":
		return Reading{}, text.Unsettled("%q is not a time in %s; give the zone that uses %s with --tz", date, p.Zone, abbreviation)
	}
	return Reading{}, fmt.Errorf("%q does not exist in %s, where the clocks skipped it; is --tz right?", date, p.Zone)
}
