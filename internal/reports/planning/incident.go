package planning

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Incidents gives the first page of a post-mortem.
var Incidents = &define.Report[report.Question, Observation]{
	Name: "incident", Summary: "Tell what happened in a window, for a post-mortem",
	Example: `  allocledger incident --from '2026-03-10 03:00' --to '2026-03-10 06:00'
  allocledger incident --cluster prod --from -6h -o markdown`,
	Takes: "cluster label " + report.Window, Answer: answerIncident,
	Title: "Incident", Empty: "The ledger has nothing in this window." + render.SpanHint, Table: incidentText,
	Columns: func(p *render.Page, _ report.Question, rows []Observation) []render.Column {
		return render.Fields(p, rows, "section cluster time until count nodes reason text command")
	},
	Formats: map[render.Format]func(io.Writer, *render.Page, *report.Result[Observation]) error{render.Markdown: incidentMarkdown},
}

// Observation is a row of incident. Which of the optional fields it has depends on its section.
type Observation struct {
	Section string         `json:"section" enum:"capacity,nodes,containers,backlog,anomalies,changes"`
	Cluster string         `json:"cluster"`
	Label   *string        `json:"label,omitempty"`
	Time    time.Time      `json:"time,omitzero" doc:"When it began; for capacity, when it first fell to a lowest amount."`
	Until   time.Time      `json:"until,omitzero" doc:"When the nodes came back, or the backlog ended."`
	Count   int64          `json:"count,omitempty" doc:"Of nodes, containers, anomalies or records."`
	Nodes   []string       `json:"nodes,omitempty" nullable:"false"`
	Reason  string         `json:"reason,omitempty" doc:"Why the nodes left or the containers ended; the kind of the anomalies; the type of the records."`
	Who     string         `json:"who,omitempty" doc:"Whose containers they were, or who sent the records."`
	Before  report.Amounts `json:"before,omitzero"`
	Lowest  report.Amounts `json:"lowest,omitzero"`
	After   report.Amounts `json:"after,omitzero"`
	Text    string         `json:"text" doc:"For people. Its wording may change."`
	Command string         `json:"command" doc:"The command that shows the detail."`
}

// telling gathers the lines of one incident.
type telling struct {
	scope
	page  *render.Page // for its way with times
	lines []Observation
}

func answerIncident(v *query.View, _ report.Question) (*report.Result[Observation], error) {
	if v.From.IsZero() {
		return nil, report.Wrong("from", "is required, or month")
	}
	window, err := newScope(v)
	t := &telling{scope: window, page: render.NewPage(v.Frame(), report.Money{})}
	for _, tell := range []func() error{t.capacity, t.nodes, t.containers, t.backlog, t.anomalies, t.changes} {
		if err == nil && t.from < t.end {
			err = tell()
		}
	}
	result := report.NewResult(v.FrameOver(t.from, t.to), t.lines)
	if err == nil {
		result.Uncovered, err = v.Uncovered(t.from, t.to, false)
	}
	return result, err
}

func (t *telling) add(line Observation, text string, args ...any) {
	line.Text = fmt.Sprintf(text, args...)
	t.lines = append(t.lines, line)
}

func (t *telling) containers() error {
	terms, err := t.Terms()
	if err != nil {
		return err
	}
	key := cmp.Or(render.If(len(terms.Owners) > 0, report.TeamKey), "queue")
	groups, err := t.Casualties(key, t.from, t.end)
	for _, g := range groups {
		from := t.Time(min(t.from, g.First.UnixMilli()-1)) // One that ended in the window's first instant used none of it.
		t.add(Observation{
			Section: "containers", Cluster: g.Cluster, Time: g.First, Count: g.Containers, Reason: g.Reason, Who: g.Group,
			Command: t.command("containers", g.Cluster, append(exactly(key, g.Group), "--end-reason", g.Reason, "--from", exactTime(from), "--to", exactTime(t.To))...),
		}, "%s of %s %s ended as %s, the first at %s.", render.Count(g.Containers, "container"), key, render.GroupName(report.Group{key: g.Group}, key), g.Reason, t.page.Time(g.First))
	}
	return err
}

func (t *telling) anomalies() error {
	counts, err := t.CountAnomalies(query.AnomalyFilter{}, "cluster", "kind")
	for _, c := range counts {
		cluster, kind := c.Values[0], c.Values[1]
		t.add(Observation{Section: "anomalies", Cluster: cluster, Time: c.First, Count: c.Count, Reason: kind, Command: t.commandOver("anomalies", cluster, "--kind", kind)},
			"%s %s, the first at %s.", render.Whole(c.Count), kind, t.page.Time(c.First))
	}
	return err
}

func (t *telling) changes() error {
	changes, err := t.Interventions(t.from, t.end)
	for _, c := range changes {
		t.add(Observation{
			Section: "changes", Cluster: c.Cluster, Time: c.RecordedAt, Count: c.Records, Reason: c.Type, Who: c.Sender,
			Command: t.command("history", c.Cluster, "--type", c.Type),
		}, "%s sent %s %s, the first as sequence %d at %s.", cmp.Or(c.Sender, "A Kafka producer"), render.Whole(c.Records), c.Type, c.FirstSequence, t.page.Time(c.RecordedAt))
	}
	return err
}

var sectionTitles = map[string]string{
	"capacity": "Capacity", "nodes": "Nodes", "containers": "Containers lost or preempted", "backlog": "Backlog",
	"anomalies": "Anomalies", "changes": "Voids and settings",
}

// eachLine gives a line's text with its cluster, if the answer has several, and the title of a section that it begins.
func eachLine(lines []Observation, visit func(title, text, command string)) {
	several := render.OnlyCluster(lines) == ""
	for i, line := range lines {
		visit(render.If(i == 0 || lines[i-1].Section != line.Section, sectionTitles[line.Section]),
			render.Escape(render.If(several && line.Cluster != "", line.Cluster+": ")+line.Text), render.Escape(line.Command))
	}
}

func incidentText(p *render.Page, _ report.Question, result *report.Result[Observation]) {
	separator := ""
	eachLine(result.Rows, func(title, text, command string) {
		if title != "" {
			p.Line("%s%s", separator, title)
			separator = "\n"
		}
		p.Line("  %s\n    %s", text, command)
	})
}

// markup matches what Markdown or a ticket system could act on. A backslash makes each of these plain.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#@$!]|^[-+]|:/")

func incidentMarkdown(w io.Writer, p *render.Page, result *report.Result[Observation]) error {
	plain := func(text string) string { return markup.ReplaceAllString(text, `\$0`) }
	p.Line("# %s", plain(render.Escape(render.Join(" ", "Incident", render.Named("in", render.OnlyCluster(result.Rows)), "from", p.Time(p.From), "to", p.Time(p.To)))))
	p.Line("\nTimes are in %s, and figures as of sequence %d.", plain(p.Zone), p.Sequence)
	for _, gap := range p.Uncovered {
		p.Line("No source covers cluster %s from %s to %s.", plain(render.Escape(gap.Cluster)), p.Time(gap.From), p.Time(gap.To))
	}
	eachLine(result.Rows, func(title, text, command string) {
		if title != "" {
			p.Line("\n## %s\n", title)
		}
		fence := strings.Repeat("`", 1+strings.Count(command, "`"))
		p.Line("- %s  \n  %s%s%[2]s", plain(text), fence, command)
	})
	return p.Flush(w)
}
