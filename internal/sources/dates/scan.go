package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// spelling is what a text says, before any choice of order or zone.
type spelling struct {
	year, month, day                 int
	hour, minute, second, nanosecond int

	eitherOrder  bool // day and month may be the other way round
	dotted       bool // as in 01.02.2026, which by custom has the day first
	shortYear    bool
	hasOffset    bool
	offset       time.Duration
	abbreviation string // of a zone, such as PDT
}

// evidence returns the only order that the date can have, if there is one.
func (s *spelling) evidence() string {
	switch {
	case s.day > 12 && s.month <= 12:
		return DayFirst
	case s.month > 12 && s.day <= 12:
		return MonthFirst
	}
	return ""
}

const (
	weekday = `(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?`
	clock   = `(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([AP])M)?`
	zone    = `(?: ?(?:UTC|GMT)?([+-]\d\d):?(\d\d)?)?(?: ?([A-Z]{1,5}))?`
)

var (
	dateAndTime = regexp.MustCompile(`^` + weekday + `(.+?)(?:(?:T|,? |_|-)` + clock + zone + `)?$`)
	yearLast    = regexp.MustCompile(`^` + weekday + `([A-Z]+ \d{1,2}) (\d{1,2}:.+) (\d{4})$`) // as date(1) prints
	compact     = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(.*)$`)
	yearFirst   = regexp.MustCompile(`^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})$`)
	numbersOnly = regexp.MustCompile(`^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d\d)$`)
	dayAndName  = regexp.MustCompile(`^(\d{1,2})\.?[- /]([A-Z]{3,9})\.?[- /](\d{4}|\d\d)$`)
	nameAndDay  = regexp.MustCompile(`^([A-Z]{3,9})\.? (\d{1,2}),? (\d{4})$`)
)

func scan(date string) (s spelling, ok bool) {
	if len(date) == len("2006-01-02T15:04:05") { // The commonest spelling takes a short cut.
		if t, err := time.Parse("2006-01-02T15:04:05", date); err == nil {
			return spelling{year: t.Year(), month: int(t.Month()), day: t.Day(), hour: t.Hour(), minute: t.Minute(), second: t.Second()}, true
		}
	}
	if len(date) > 80 {
		return s, false
	}
	date = strings.ToUpper(strings.Join(strings.Fields(date), " "))
	date = compact.ReplaceAllString(yearLast.ReplaceAllString(date, "$1 $3 $2"), "$1-$2-$3 $4:$5:$6$7")
	parts := dateAndTime.FindStringSubmatch(date)
	ok = parts != nil && s.scanDay(parts[1]) && s.scanClock(parts[2:7]) && s.scanZone(parts[7], parts[8], parts[9])
	return s, ok
}

func (s *spelling) scanDay(day string) bool {
	var year string
	if m := yearFirst.FindStringSubmatch(day); m != nil {
		year, s.month, s.day = m[1], number(m[2]), number(m[3])
	} else if m := numbersOnly.FindStringSubmatch(day); m != nil {
		year, s.month, s.day = m[4], number(m[3]), number(m[1])
		s.eitherOrder, s.dotted, s.shortYear = true, m[2] == ".", len(year) == 2
	} else if m := dayAndName.FindStringSubmatch(day); m != nil {
		year, s.month, s.day = m[3], monthNamed(m[2]), number(m[1])
	} else if m := nameAndDay.FindStringSubmatch(day); m != nil {
		year, s.month, s.day = m[3], monthNamed(m[1]), number(m[2])
	}
	if s.year = number(year); len(year) == 2 {
		s.year = 1970 + (s.year+30)%100
	}
	return s.month != 0
}

func (s *spelling) scanClock(parts []string) bool {
	s.hour, s.minute, s.second = number(parts[0]), number(parts[1]), number(parts[2])
	s.nanosecond = number((parts[3] + "000000000")[:9])
	if half := parts[4]; half != "" {
		if s.hour < 1 || s.hour > 12 {
			return false
		}
		if s.hour %= 12; half == "P" {
			s.hour += 12
		}
	}
	return true
}

func (s *spelling) scanZone(hours, minutes, name string) bool {
	if hours == "" {
		s.hasOffset, s.abbreviation = slices.Contains([]string{"Z", "UTC", "GMT"}, name), name
		return true
	}
	s.hasOffset, s.offset = true, time.Duration(number(hours[1:])*60+number(minutes))*time.Minute
	valid := s.offset < 24*time.Hour && number(minutes) < 60
	if hours[0] == '-' {
		s.offset = -s.offset
	}
	return valid
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// number reads digits that a pattern has matched; none are 0.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
