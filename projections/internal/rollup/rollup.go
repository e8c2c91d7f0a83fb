// Package rollup says how postings are bucketed by time and classed by length, for those who write and read them.
package rollup

import (
	"math/bits"
	"time"
)

// Level is a size of bucket, in UTC. The numbers are stored, so they never change.
type Level int16

// The levels.
const (
	Raw   Level = iota // the postings themselves
	Hours              // as many as the table says
	Day
	Month
	Year
	AllTime
)

// Table is a rollup by time.
type Table struct {
	Name  string
	Hours int64 // in a bucket of its finest level
}

// The tables. Accounts are so many that single hours would hold only a few postings each, and take more room than they save time.
var (
	ByAccount = Table{"account_rollups", 6}
	ByUser    = Table{"user_rollups", 1}
	ByLabel   = Table{"label_rollups", 1}
)

// Bucket returns the bounds of the bucket that holds an instant, from 1970 on, at a level from Hours to Year.
// All are Unix milliseconds.
func (t Table) Bucket(l Level, at int64) (start, end int64) {
	if l <= Day {
		length := t.Hours * time.Hour.Milliseconds()
		if l == Day {
			length = 24 * time.Hour.Milliseconds()
		}
		return at - at%length, at - at%length + length
	}
	year, month, _ := time.UnixMilli(at).UTC().Date()
	months := 1
	if l == Year {
		month, months = time.January, 12
	}
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return first.UnixMilli(), first.AddDate(0, months, 0).UnixMilli()
}

// SpanClasses is the class of the longest spans.
const SpanClasses = 16

// SpanClass returns the least class, from 1, whose SpanLimit is above a span's length in milliseconds.
func SpanClass(length int64) int16 {
	return int16(max(1, (bits.Len64(uint64(length))+1)/2-7))
}

// SpanLimit returns a length that no span of the class reaches.
func SpanLimit(class int16) int64 { return 1 << (2 * (7 + class)) }
