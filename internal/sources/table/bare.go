package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// extremes are the least and the most among the numbers of a column that have no unit.
type extremes struct{ least, most int64 }

// noteBare takes a number with no unit, as it was read: in bytes, or in milliseconds. Zero is the same in any unit.
func (r *reader) noteBare(field string, number int64) {
	if seen := r.bare[field]; number > 0 {
		r.bare[field] = extremes{min(cmp.Or(seen.least, number), number), max(seen.most, number)}
	}
}

// A spreadsheet counts days from the end of 1899. These are its numbers for the years 2010 and 2050.
const firstDayNumber, lastDayNumber = 40_179, 54_789

// checkBare doubts a column with no unit whose numbers, taken together, look like those of another unit.
func (r *reader) checkBare(file string) error {
	for _, b := range r.bindings {
		seen, noted := r.bare[b.field]
		switch column := strings.Join(b.columns, "*"); {
		case !noted:
		case isResource(b.field) && seen.most < 1<<30:
			return text.Unsettled("%s: %s has no unit and is never as much as 1 GiB in bytes, so it may be in KiB or more; %s", file, column, askForUnit(b))
		case b.field == duration && seen.most < time.Minute.Milliseconds():
			return text.Unsettled("%s: %s has no unit and is never as much as a minute in seconds, so it may be in hours or a spreadsheet's days; "+
				"give one, as in --map duration=%[2]s:h, or :d, or :s for seconds", file, column)
		case slices.Contains(timeFields, b.field) && r.mayBeDayNumbers():
			return text.Unsettled("%s: the numbers in %s may be a spreadsheet's day numbers; if so, save the column as dates, "+
				"and if they count seconds after --origin, give --map %s=%[2]s:%[4]s", file, column, b.field, secondsSuffix)
		}
	}
	return nil
}

// mayBeDayNumbers judges the columns of times together: one that surely counts seconds settles the others.
func (r *reader) mayBeDayNumbers() bool {
	return !slices.ContainsFunc(r.bindings, func(b binding) bool {
		seen, noted := r.bare[b.field]
		inRange := seen.least >= firstDayNumber*1000 && seen.most < lastDayNumber*1000
		return slices.Contains(timeFields, b.field) && (b.suffix != "" || (noted && !inRange))
	})
}
