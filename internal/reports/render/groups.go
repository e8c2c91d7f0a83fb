package render

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

func groupValue(group report.Group, key string) string {
	if key == "label" {
		return LabelName(group[key])
	}
	return group[key]
}

// TeamName is what people call a team.
func TeamName(team string) string { return cmp.Or(team, events.Unassigned) }

// GroupName is a key's value as a table shows it. The word for a missing value is quoted where it is a real name.
func GroupName(group report.Group, key string) string {
	if key == report.TeamKey {
		return TeamName(group[key])
	} else if group[key] == report.None {
		return strconv.Quote(report.None)
	}
	return cmp.Or(groupValue(group, key), report.None)
}

// GroupColumns returns a table's column for each key. A total is named in the first.
func GroupColumns[Row any](keys []string, lines []Summed[Row], group func(Row) report.Group) (columns []Column) {
	for i, key := range keys {
		name := func(row Row) string { return GroupName(group(row), key) }
		columns = append(columns, Words(strings.ToUpper(key), lines, OrTotal(name, If(i == 0, "total"))))
	}
	return columns
}

// GroupFields is like GroupColumns, for CSV.
func GroupFields[Row any](keys []string, rows []Row, group func(Row) report.Group) []Column {
	return report.Map(keys, func(key string) Column {
		return Words(key, rows, func(row Row) string { return groupValue(group(row), key) })
	})
}

// StepColumn names each row's step, without the part of its start that the step makes plain.
func StepColumn[Row any](p *Page, step report.Step, rows []Row, start func(Row) time.Time) Column {
	inMinutes := strings.HasSuffix(string(step), "m")
	return Words(cmp.Or(If(inMinutes, "FROM"), strings.ToUpper(string(step))), rows, func(row Row) string {
		name := p.Time(start(row))
		day, atMidnight := strings.CutSuffix(name, " 00:00:00")
		switch {
		case step == "hour" || inMinutes || !atMidnight:
			return name
		case step == "month":
			return strings.TrimSuffix(day, "-01")
		default:
			return day
		}
	}).When(step != "")
}
