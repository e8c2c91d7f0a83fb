package planning

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Checks lists the reasons to doubt a window's figures.
var Checks = &define.Report[report.Question, Finding]{
	Name: "check", Summary: "Say whether a month is complete, and exit with 1 if it is not",
	Example: `  allocledger check --month 2026-03 --tz Europe/Berlin`,
	Takes:   "cluster " + report.Window, AwaitsLog: true,
	Answer: func(v *query.View, _ report.Question) (*report.Result[Finding], error) { return Check(v) },
	Title:  "Findings", Empty: "None: the window is complete, as far as the ledger can tell.",
	Columns: func(p *render.Page, _ report.Question, rows []Finding) []render.Column {
		return render.Fields(p, rows, "kind cluster blocking finding_from=from finding_to=to share detail command")
	},
	Table: func(p *render.Page, _ report.Question, result *report.Result[Finding]) { writeFindings(p, result.Rows) },
}

// Finding is a row of check.
type Finding struct {
	Kind     string    `json:"kind"`
	Cluster  string    `json:"cluster" doc:"Empty if it is about none."`
	Blocking bool      `json:"blocking"`
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	Share    *float64  `json:"share,omitempty" doc:"The part of the cluster's allocated usage, in the resource where it is largest."`
	Detail   string    `json:"detail" doc:"For people. Its wording may change."`
	Command  string    `json:"command" doc:"The command that shows more."`

	resource string // that never_allocated is about
}

// Kinds holds every kind of finding.
var Kinds = strings.Fields("not_ended uncovered same_file skipped never_released inferred unplaced never_allocated anomalies unassigned unpriced unmatched_term idle_in_use")

// checking gathers the findings of one window.
type checking struct {
	scope
	findings []Finding
}

// Check returns a window's findings, those that block first.
func Check(v *query.View) (*report.Result[Finding], error) {
	window, err := newScope(v)
	c := &checking{scope: window}
	for _, find := range []func() error{c.notEnded, c.uncovered, c.imports, c.neverReleased, c.doubts, c.neverAllocated, c.anomalies, c.billing} {
		if err == nil {
			err = find()
		}
	}
	blocking := slices.DeleteFunc(slices.Clone(c.findings), func(f Finding) bool { return !f.Blocking })
	result := report.NewResult(v.FrameOver(c.from, c.to), append(blocking, slices.DeleteFunc(c.findings, func(f Finding) bool { return f.Blocking })...))
	if kinds := BlockingKinds(result.Rows); len(kinds) > 0 {
		result.Failure = "the window is not complete: " + strings.Join(kinds, ", ")
	}
	return result, err
}

// BlockingKinds returns the kinds of the findings that block, each once.
func BlockingKinds(findings []Finding) (kinds []string) {
	for _, f := range findings {
		if f.Blocking && !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

func (c *checking) add(finding Finding, detail string, args ...any) {
	finding.Detail = fmt.Sprintf(detail, args...)
	c.findings = append(c.findings, finding)
}

// writeFindings gives each a paragraph, since a command is too long for a column.
func writeFindings(p *render.Page, findings []Finding) {
	for i, f := range findings {
		p.Line("%s%s", render.If(i > 0, "\n"), render.Escape(render.Join(" ",
			f.Kind, render.If(f.Blocking, "(blocks)"), render.Named("in", f.Cluster), render.Named("from", p.Time(f.From)), render.Named("to", p.Time(f.To)))))
		p.Line("  %s\n  %s", render.Escape(f.Detail), render.Escape(f.Command))
	}
}
