// Package query answers the reports from one snapshot of the books.
package query

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/resources"
)

// Params is a request's parameters. Its getters give a zero value for one that is absent or wrong,
// and Err tells of the first that was wrong.
type Params struct {
	values url.Values
	zone   *time.Location
	now    time.Time
	err    error

	visible []string // the only clusters that an answer may tell of; nil for all
}

// Confine keeps every report to some clusters, whatever its filters. Nil leaves all of them visible.
func (p *Params) Confine(clusters []string) { p.visible = clusters }

// NewParams checks a query string against the parameters that its route takes.
func NewParams(values url.Values, allowed []report.Param, now time.Time) *Params {
	p := &Params{values: values, zone: time.UTC, now: now.Truncate(time.Millisecond)}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		index := slices.IndexFunc(allowed, func(param report.Param) bool { return param.Name == name })
		switch given := values[name]; {
		case index < 0:
			p.fail(fmt.Sprintf("%q", name), "is not a parameter here; the parameters are %s", paramNames(allowed))
		case len(given) > 1 && !allowed[index].Repeats:
			p.fail(name, "is given more than once")
		case slices.ContainsFunc(given, func(value string) bool { return strings.TrimSpace(value) == "" }):
			p.failEmpty(name)
		case slices.ContainsFunc(given, func(value string) bool { return !utf8.ValidString(value) || strings.ContainsRune(value, 0) }):
			p.fail(name, "has a NUL or invalid UTF-8")
		}
	}
	if zone, err := calendar.ParseZone(p.Text("tz")); err != nil {
		p.fail("tz", "%v", err)
	} else {
		p.zone = zone
	}
	return p
}

// NoParams returns the parameters of a question about all of the books as they are now.
func NoParams() *Params { return NewParams(nil, nil, time.Now()) }

func paramNames(params []report.Param) string {
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.Name
	}
	return strings.Join(names, ", ")
}

// Err returns a *report.Problem about the first wrong parameter, or nil.
func (p *Params) Err() error { return p.err }

func (p *Params) fail(name, format string, arguments ...any) {
	if p.err == nil {
		p.err = report.Invalid(name + ": " + fmt.Sprintf(format, arguments...))
	}
}

// failEmpty refuses what is most often an unset shell variable, which would otherwise select everything.
func (p *Params) failEmpty(name string) {
	if name == "label" {
		p.fail(name, "is empty; the default label is <default>")
	}
	p.fail(name, "is empty; give a value or leave it out")
}

func (p *Params) has(name string) bool { return p.values.Has(name) }

// Text returns a parameter as it was given.
func (p *Params) Text(name string) string { return p.values.Get(name) }

// All returns the values of a parameter that may be repeated.
func (p *Params) All(name string) []string { return p.values[name] }

// list returns the items of a parameter that may be repeated and holds lists.
func (p *Params) list(name string) (items []string) {
	for _, value := range p.values[name] {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
	}
	return items
}

func parsed[Value any](p *Params, name string, parse func(string) (Value, error)) (value Value) {
	if !p.has(name) {
		return value
	}
	result, err := parse(p.Text(name))
	if err != nil {
		p.fail(name, "%v", err)
		return value
	}
	return result
}

// Switch returns a parameter that is true or false.
func (p *Params) Switch(name string) bool {
	return parsed(p, name, func(text string) (bool, error) {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return false, fmt.Errorf("%q is not true or false", text)
		}
		return value, nil
	})
}

func (p *Params) count(name string, least int64) int64 {
	return parsed(p, name, func(text string) (int64, error) {
		value, err := strconv.ParseInt(text, 10, 64)
		if err != nil || value < least {
			return 0, fmt.Errorf("%q is not a whole number from %d up", text, least)
		}
		return value, nil
	})
}

func choice[Value ~string](p *Params, name string, choices ...Value) Value {
	return parsed(p, name, func(text string) (Value, error) {
		if !slices.Contains(choices, Value(text)) {
			return "", fmt.Errorf("%q is not one of %s", text, strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", "))
		}
		return Value(text), nil
	})
}

func (p *Params) resources(name string) resources.Resources { return parsed(p, name, resources.Parse) }

// instant returns Unix milliseconds.
func (p *Params) instant(name string, absent int64) int64 {
	if !p.has(name) {
		return absent
	}
	return parsed(p, name, func(text string) (int64, error) {
		instant, err := calendar.ParseTime(text, p.zone, p.now)
		if err == nil && (instant.Year() < 1900 || instant.Year() > 3000) {
			err = fmt.Errorf("%q is not between the years 1900 and 3000", text)
		}
		return instant.UnixMilli(), err
	})
}

func (p *Params) at() int64 { return p.instant("at", p.now.UnixMilli()) }

func (p *Params) hasWindow() bool { return p.has("from") || p.has("to") || p.has("month") }

// window returns the bounds that were given, and the defaults for those that were not.
func (p *Params) window(defaultFrom, defaultTo int64) (from, to int64) {
	if p.has("month") {
		month, err := time.Parse("2006-01", p.Text("month"))
		if err != nil || month.Year() < 1900 || month.Year() > 3000 {
			p.fail("month", "%q is not a month, such as 2026-03", p.Text("month"))
		}
		if p.has("from") || p.has("to") {
			p.fail("month", "sets the window, so from and to cannot be given with it")
		}
		return calendar.StartOfDay(month.Year(), month.Month(), 1, p.zone).UnixMilli(),
			calendar.StartOfDay(month.Year(), month.Month()+1, 1, p.zone).UnixMilli()
	}
	to = p.instant("to", defaultTo)
	if from = p.instant("from", min(defaultFrom, to)); from > to && p.has("to") {
		p.fail("from", "%s is after to, %s", p.time(from).Format(time.RFC3339), p.time(to).Format(time.RFC3339))
	}
	return from, max(from, to)
}

// time returns an instant in the request's zone, or in UTC where RFC 3339 cannot write that zone's offset.
func (p *Params) time(milliseconds int64) time.Time {
	instant := time.UnixMilli(milliseconds).In(p.zone)
	if _, offset := instant.Zone(); offset%60 != 0 {
		return instant.UTC()
	}
	return instant
}
