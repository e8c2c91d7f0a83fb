package render

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

const noUsage = "Nothing that matches was held in this window." + spanHint

// Usage shows allocated resource-hours, a row for each group and step.
var Usage = View[report.Usage]{
	title: "Usage", empty: noUsage,
	table: usageTable, fields: usageFields,
}

type usageLine = summed[report.Usage]

func usageSeconds(u report.Usage) *report.Seconds  { return &u.Seconds }
func usageReported(u report.Usage) *report.Seconds { return cmp.Or(u.Reported, new(report.Seconds)) }
func usageAdjustment(u report.Usage) *report.Seconds {
	return cmp.Or(u.Adjustment, new(report.Seconds))
}
func usageCapacity(u report.Usage) report.Amounts { return u.CapacitySeconds }

// groupKeys returns the keys of --by in the order in which they were given.
func (p *page) groupKeys() []string {
	var keys []string
	for key := range strings.SplitSeq(strings.Join(p.query["by"], ","), ",") {
		if key = strings.TrimSpace(key); key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// hasCapacity reports whether the question is one that capacity applies to: capacity has no owner.
func (p *page) hasCapacity() bool {
	ofOwner := func(key string) bool { return key != "cluster" && key != "label" && key != "node" }
	return !slices.ContainsFunc(p.groupKeys(), ofOwner) &&
		!slices.ContainsFunc([]string{"container", "app", "user", "queue", "tag", "without"}, p.query.Has)
}

func groupValue(u report.Usage, key, missing string) string {
	switch {
	case u.Other:
		return "<other>"
	case key == "label":
		return labelName(u.Group[key])
	default:
		return cmp.Or(u.Group[key], missing)
	}
}

func sumSeconds[Row any](rows []Row, seconds func(Row) *report.Seconds) *report.Seconds {
	sums := mapped(secondsBooks("", seconds), func(b book[Row]) report.Amounts { return sum(rows, b.amounts) })
	return &report.Seconds{Allocated: sums[0], Reserved: sums[1], Pending: sums[2], Preempted: sums[3]}
}

func usageTable(p *page, result *report.Result[report.Usage]) {
	rows := result.Rows
	total := report.Usage{
		Seconds: *sumSeconds(rows, usageSeconds), CapacitySeconds: sum(rows, usageCapacity),
		Reported: sumSeconds(rows, usageReported), Adjustment: sumSeconds(rows, usageAdjustment),
	}
	if len(resourcesIn(total.Allocated, total.Reserved, total.Pending, total.CapacitySeconds)) == 0 && p.Since == nil {
		p.nothing(noUsage)
		return
	}
	compared := total
	if anyClusterLacksCapacity(rows) {
		compared.CapacitySeconds = nil
	}
	lines := withTotal(rows, compared)
	columns := usageKeyColumns(p, lines)
	for _, r := range shownIn(total.Allocated, total.CapacitySeconds, total.Reported.Allocated) {
		columns = append(columns, usageColumns(p, lines, r)...)
	}
	p.table(columns, ruleAbove(len(rows)))
	p.otherBooks(total.CapacitySeconds, &total.Seconds)
	if p.Since != nil {
		p.line("\nREPORTED is the allocated usage as of sequence %d, and ADJUSTMENT what has changed since.", *p.Since)
	}
}

// anyClusterLacksCapacity reports whether a total would set one cluster's usage against only the others' capacity.
func anyClusterLacksCapacity(rows []report.Usage) bool {
	reported := map[string]bool{}
	for _, u := range rows {
		if len(u.CapacitySeconds) > 0 {
			reported[u.Group["cluster"]] = true
		}
	}
	return slices.ContainsFunc(rows, func(u report.Usage) bool { return !u.Other && len(u.Allocated) > 0 && !reported[u.Group["cluster"]] })
}

func usageKeyColumns(p *page, lines []usageLine) []column {
	var columns []column
	total := "total"
	add := func(header string, cell func(report.Usage) string) {
		columns, total = append(columns, words(header, lines, orTotal(cell, total))), ""
	}
	if step := p.query.Get("step"); step != "" {
		add(strings.ToUpper(Escape(step)), func(u report.Usage) string { return p.stepName(step, u.Start) })
	}
	for _, key := range p.groupKeys() {
		add(strings.ToUpper(Escape(key)), func(u report.Usage) string { return groupValue(u, key, "<none>") })
	}
	return columns
}

// stepName leaves off the part of a step's start that the step makes plain.
func (p *page) stepName(step string, start time.Time) string {
	name := p.time(start)
	day, atMidnight := strings.CutSuffix(name, " 00:00:00")
	switch {
	case step == "hour" || !atMidnight:
		return name
	case step == "month":
		return strings.TrimSuffix(day, "-01")
	default:
		return day
	}
}

func usageColumns(p *page, lines []usageLine, r resource) []column {
	hours := numbers(header(r.hoursUnit()), lines, func(l usageLine) *big.Rat { return r.hours(l.row.Allocated) })
	if p.Since != nil {
		return alike([]column{
			hours,
			numbers("REPORTED", lines, func(l usageLine) *big.Rat { return r.hours(usageReported(l.row).Allocated) }),
			changes("ADJUSTMENT", lines, func(l usageLine) *big.Rat { return r.hours(usageAdjustment(l.row).Allocated) }),
		})
	}
	return []column{
		hours,
		figures("SHARE", lines, unlessTotal(func(u report.Usage) string {
			if share := u.Share[string(r)]; share > 0 {
				return percent(share)
			}
			return "-"
		})).when(len(p.groupKeys()) > 0),
		figures("UTILISATION", lines, func(l usageLine) string {
			return r.utilisation(l.row.Allocated, l.row.CapacitySeconds, 6)
		}).when(p.hasCapacity()),
	}
}

// otherBooks states the totals of the books that a table of allocated usage has no columns for.
func (p *page) otherBooks(capacity report.Amounts, total *report.Seconds) {
	if len(capacity)+len(total.Reserved)+len(total.Pending)+len(total.Preempted) > 0 {
		p.line("")
	}
	p.fact("Capacity", describeHours(capacity))
	p.fact("Also reserved", describeHours(total.Reserved))
	p.fact("Also pending", describeHours(total.Pending))
	p.fact("Preempted", describeHours(total.Preempted))
}

func usageFields(p *page, rows []report.Usage) []field[report.Usage] {
	fields := []field[report.Usage]{
		timeField(p, "start", func(u report.Usage) time.Time { return u.Start }),
		timeField(p, "end", func(u report.Usage) time.Time { return u.End }),
	}
	for _, key := range p.groupKeys() {
		fields = append(fields, textField(key, func(u report.Usage) string { return groupValue(u, key, "") }))
	}
	if p.query.Has("top") {
		fields = append(fields, boolField("other", func(u report.Usage) bool { return u.Other }))
	}
	books := secondsBooks("", usageSeconds)
	if p.Since != nil {
		books = slices.Concat(books, secondsBooks("reported_", usageReported), secondsBooks("adjustment_", usageAdjustment))
	}
	capacity := book[report.Usage]{"capacity", usageCapacity}
	shown := csvResources(rows, append(books, capacity))
	fields = append(fields, bookFields(shown, "_seconds", books)...)
	if p.hasCapacity() {
		fields = append(fields, mapped(bookFields(shown, "_seconds", []book[report.Usage]{capacity}), blankIfUnknown)...)
		fields = append(fields, fractionFields("utilization", shown, "", func(u report.Usage) report.Fractions { return u.Utilization })...)
	}
	if len(p.groupKeys()) > 0 {
		fields = append(fields, fractionFields("share", shown, "0", func(u report.Usage) report.Fractions { return u.Share })...)
	}
	// Spreadsheets keep a time with an offset as text, and take this one as a date.
	return append(fields, field[report.Usage]{"local_start", func(u report.Usage) string { return wallTime(u.Start.In(p.zone)) }})
}

func blankIfUnknown(capacity field[report.Usage]) field[report.Usage] {
	return field[report.Usage]{capacity.header, func(u report.Usage) string {
		if len(u.CapacitySeconds) == 0 {
			return ""
		}
		return capacity.cell(u)
	}}
}

func fractionFields(name string, shown []resource, absent string, fractions func(report.Usage) report.Fractions) []field[report.Usage] {
	return mapped(shown, func(r resource) field[report.Usage] {
		return field[report.Usage]{name + "_" + string(r), func(u report.Usage) string {
			if fraction, known := fractions(u)[string(r)]; known {
				return plainFloat(fraction)
			}
			return absent
		}}
	})
}
