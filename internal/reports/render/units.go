package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// Unknown stands for a ratio whose whole was never reported.
const Unknown = "unknown"

// Whole writes a count.
func Whole(n int64) string { return decimal.Format(big.NewRat(n, 1), 0, false) }

// Count writes a number of things, such as "1 event" or "1,200 events".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Whole(n) + " " + noun
}

// Tally writes counts by name, such as "2 clamped, 1 conflict".
func Tally(counts map[string]int64) string {
	return strings.Join(report.Map(slices.Sorted(maps.Keys(counts)), func(name string) string { return Whole(counts[name]) + " " + name }), ", ")
}

// Percent never rounds a fraction to a bare zero.
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(math.Round(1000*fraction)/10, 'f', 1, 64) + "%"
}

// Bar draws a fraction in so many characters, followed by its percentage.
func Bar(fraction float64, width int) string {
	full := int(math.Round(min(max(fraction, 0), 1) * float64(width)))
	text := Percent(fraction)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full) + " " + pad(text, max(len(text), len("100.0%")), true)
}

// Age writes a duration in its two largest units.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd %02dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	case d >= time.Minute:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return d.String()
	}
}

// Seconds is like Age, for a number of them. It writes no number as nothing.
func Seconds(seconds json.Number) string {
	value, err := seconds.Float64()
	return If(err == nil, Age(time.Duration(min(math.Round(1000*value), math.MaxInt64/1e6-1))*time.Millisecond))
}

// ShownIn is like report.ResourcesIn, but falls back on cpu and memory, so that a table of zeros still has columns.
func ShownIn(amounts ...report.Amounts) []report.Resource {
	if found := report.ResourcesIn(amounts...); len(found) > 0 {
		return found
	}
	return []report.Resource{resources.CPU, resources.Memory}
}

// Header writes a unit in capitals, apart from GiB.
func Header(unit string) string { return strings.ReplaceAll(strings.ToUpper(unit), "GIB", "GiB") }

// Utilisation draws used over capacity. With no capacity to compare with it is Unknown, never zero or infinite.
func Utilisation(r report.Resource, used, capacity report.Amounts, width int) string {
	switch part, whole := r.Amount(used), r.Amount(capacity); {
	case whole.Sign() > 0:
		fraction, _ := part.Quo(part, whole).Float64()
		return Bar(fraction, width)
	case part.Sign() == 0 && len(capacity) > 0:
		return "-"
	}
	return Unknown
}

// LabelName is what people call a label.
func LabelName(label string) string { return cmp.Or(label, report.DefaultLabel) }
