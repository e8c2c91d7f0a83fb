package render

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Containers shows what each container holds at an instant, or its part of a window's usage.
var Containers = View[report.Container]{
	title: "Containers", empty: "No container matches. --at, or --from and --to, look at another time." + spanHint,
	cluster: containerCluster, table: containersTable, fields: containerFields,
}

type containerLine = summed[report.Container]

func containerCluster(c report.Container) string          { return c.Cluster }
func containerSize(c report.Container) report.Amounts     { return c.Resources }
func containerSeconds(c report.Container) *report.Seconds { return c.Seconds }

func containersTable(p *page, result *report.Result[report.Container]) {
	if p.At.IsZero() {
		containersOverWindow(p, result.Rows)
	} else {
		containersAtInstant(p, result.Rows)
	}
}

func containersAtInstant(p *page, rows []report.Container) {
	lines := unsummed(rows)
	for _, state := range []string{"allocated", "reserved", "pending"} {
		inState := slices.DeleteFunc(slices.Clone(rows), func(c report.Container) bool { return c.State != state })
		if len(inState) > 0 && len(rows) > 1 {
			name := "total of " + count(int64(len(inState)))
			lines = append(lines, containerLine{report.Container{Container: name, State: state, Resources: sum(inState, containerSize)}, true})
		}
	}
	columns := containerColumns(p, lines, len(rows))
	for _, r := range shownIn(mapped(rows, containerSize)...) {
		columns = append(columns, numbers(header(r.unit()), lines, func(l containerLine) *big.Rat { return r.amount(l.row.Resources) }))
	}
	p.table(append(columns,
		figures("FOR", lines, unlessTotal(func(c report.Container) string { return age(p.At.Sub(c.Start)) })),
	), ruleAbove(len(rows)))
}

func containersOverWindow(p *page, rows []report.Container) {
	total := sumSeconds(rows, containerSeconds)
	lines := withTotal(rows, report.Container{Container: "total of " + count(int64(len(rows))), Seconds: total})
	columns := append(containerColumns(p, lines, len(rows)),
		words("START", lines, func(l containerLine) string { return p.time(l.row.Start) }),
		words("END", lines, func(l containerLine) string { return p.time(l.row.End) }),
	)
	for _, r := range shownIn(total.Allocated) {
		columns = append(columns, numbers(header(r.hoursUnit()), lines, func(l containerLine) *big.Rat {
			return r.hours(cmp.Or(l.row.Seconds, new(report.Seconds)).Allocated)
		}))
	}
	p.table(columns, ruleAbove(len(rows)))
	p.otherBooks(nil, total)
}

// containerColumns moves what all of the containers have in common into a line above the table, since ids are long.
func containerColumns(p *page, lines []containerLine, containers int) []column {
	columns := []column{
		words("STATE", lines, func(l containerLine) string { return l.row.State }),
		words("NODE", lines, func(l containerLine) string { return l.row.Node }).ifAny(),
		words("LABEL", lines, unlessTotal(func(c report.Container) string { return labelName(c.Label) })),
		words("APP", lines, func(l containerLine) string { return l.row.App }).ifAny(),
		words("USER", lines, func(l containerLine) string { return l.row.User }).ifAny(),
		words("QUEUE", lines, func(l containerLine) string { return l.row.Queue }).ifAny(),
		words("TAGS", lines, func(l containerLine) string { return tagList(l.row.Tags) }).ifAny(),
	}
	var common []string
	for i, c := range columns {
		if containers > 1 && !c.hidden && !slices.ContainsFunc(c.cells[:containers], func(cell string) bool { return cell != c.cells[0] }) {
			common, columns[i] = append(common, strings.ToLower(c.header)+" "+c.cells[0]), c.when(false)
		}
	}
	if len(common) > 0 {
		p.line("All have %s\n", strings.Join(common, "; "))
	}
	return append([]column{
		words("CLUSTER", lines, unlessTotal(containerCluster)).when(p.cluster == ""),
		words("CONTAINER", lines, func(l containerLine) string { return l.row.Container }),
		words("NAME", lines, func(l containerLine) string { return l.row.Name }).ifAny(),
	}, columns...)
}

func containerFields(p *page, rows []report.Container) []field[report.Container] {
	fields := slices.Concat([]field[report.Container]{
		textField("cluster", containerCluster),
		textField("container", func(c report.Container) string { return c.Container }),
		textField("name", func(c report.Container) string { return c.Name }),
		textField("state", func(c report.Container) string { return c.State }),
		textField("node", func(c report.Container) string { return c.Node }),
		textField("label", func(c report.Container) string { return labelName(c.Label) }),
		textField("app", func(c report.Container) string { return c.App }),
		textField("user", func(c report.Container) string { return c.User }),
		textField("queue", func(c report.Container) string { return c.Queue }),
	}, tagFields(rows), []field[report.Container]{
		timeField(p, "start", func(c report.Container) time.Time { return c.Start }),
		timeField(p, "since", func(c report.Container) time.Time { return c.Since }),
		timeField(p, "end", func(c report.Container) time.Time { return c.End }),
	}, amountFields(rows, book[report.Container]{"size", containerSize}))
	if p.At.IsZero() {
		return append(fields, secondsFields(rows, secondsBooks("", containerSeconds)...)...)
	}
	return fields
}

func tagFields(rows []report.Container) []field[report.Container] {
	all := report.Tags{}
	for _, c := range rows {
		maps.Copy(all, c.Tags)
	}
	return mapped(slices.Sorted(maps.Keys(all)), func(name string) field[report.Container] {
		return textField(report.TagPrefix+name, func(c report.Container) string { return c.Tags[name] })
	})
}
