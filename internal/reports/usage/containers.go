package usage

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// Containers shows what each container holds at an instant, or its part of a window's usage.
var Containers = &define.Report[ContainerParams, Container]{
	Name: "containers", Summary: "List the containers at an instant, or each one's part of a window's usage",
	Example: `  allocledger containers --node worker7 --at '2026-03-10 03:12'
  allocledger containers --month 2026-03 --user u1
  allocledger containers --older-than 7d`,
	Takes: report.Filters + report.Window + "name at state older-than since cost", ForTeams: true, Answer: answerContainers, ShowsLastSight: true,
	Title: "Containers", Empty: "No container matches. --at, or --from and --to, look at another time." + render.SpanHint, Table: containersTable,
	Columns: func(p *render.Page, params ContainerParams, rows []Container) []render.Column {
		return render.Fields(p, rows, "cluster container name state node label app user queue tags start since end size=resources"+
			render.If(p.At.IsZero(), report.SecondsFields)+render.If(params.Since != nil, changeFields)+p.CostFields())
	},
}

// ContainerParams are those of Containers.
type ContainerParams struct {
	report.Question
	report.Costing
	State     string         `param:"state,STATE,heading" choices:"pending,reserved,allocated" help:"at an instant, only those pending, reserved or allocated"`
	OlderThan *time.Duration `param:"older-than,DURATION,heading" help:"at an instant, only those in their state for longer than this, such as 36h or 7d"`
	Since     *int64         `param:"since,SEQUENCE" help:"over a window, only those whose usage has changed since this sequence, with the adjustment"`
}

// Container is a row of containers. At an instant it is the container's state then. Over a window it is the
// container's last state that matches the filters, with its part of the window's usage.
type Container struct {
	Cluster   string `json:"cluster"`
	Container string `json:"container"`
	Name      string `json:"name"`
	State     string `json:"state" enum:"pending,reserved,allocated"`
	Node      string `json:"node"`
	Label     string `json:"label"`
	report.Owner
	OwnLabel  bool           `json:"own_label" doc:"Whether it has a label of its own, rather than its node's."`
	Resources report.Amounts `json:"resources"`
	Since     time.Time      `json:"since" doc:"When it last changed state, place, owner or size."`
	Start     time.Time      `json:"start" doc:"When it entered this state."`
	End       time.Time      `json:"end,omitzero" doc:"Over a window: when this state ended, if it has."`
	*report.Seconds
	Change
	report.Cost
}

func containerOf(v *query.View, span query.Span) Container {
	return Container{
		Cluster: span.Cluster, Container: span.Container, Name: span.Name, State: query.BookNames[span.Book], Node: span.Node, Label: span.Label,
		Owner: span.Owner, OwnLabel: span.OwnLabel, Resources: span.Size.Amounts(), Since: v.Time(span.Since), Start: v.Time(span.Entered),
	}
}

func answerContainers(v *query.View, params ContainerParams) (*report.Result[Container], error) {
	if v.HasWindow() {
		if name := cmp.Or(render.If(!v.At.IsZero(), "at"), render.If(params.State != "", "state"), render.If(params.OlderThan != nil, "older-than")); name != "" {
			return nil, report.Wrong(name, "is about an instant, so from, to and month cannot be given with it")
		}
		return containersOver(v, params)
	} else if params.Since != nil || params.Cost {
		return nil, report.Wrong(cmp.Or(render.If(params.Cost, "cost"), "since"), "is about a window; give month, or from and to")
	}
	only := query.SpanFilter{First: v.Instant(), Last: v.Instant(), LastBook: ledger.Allocated, EnteredBefore: query.Forever}
	if params.State != "" {
		only.FirstBook = ledger.Book(slices.Index(query.BookNames, params.State))
		only.LastBook = only.FirstBook
	}
	if params.OlderThan != nil {
		only.EnteredBefore = v.Instant() - params.OlderThan.Milliseconds()
	}
	var rows []Container
	budget := v.Budget()
	err := v.Spans(only, func(span query.Span) error {
		rows = append(rows, containerOf(v, span))
		return budget.Row(span.Bytes)
	})
	return report.NewResult(v.FrameAt(), rows), err
}

func containersOver(v *query.View, params ContainerParams) (*report.Result[Container], error) {
	from, to, err := v.DefaultWindow()
	money, more := v.Priced(params.Cost)
	if err = cmp.Or(err, more); err != nil {
		return nil, err
	}
	result := report.NewResult[Container](v.FrameOver(from, to), nil)
	if result.Money, result.Since = money, params.Since; params.Since != nil {
		return result, addChangedContainers(v, params, result)
	}
	return result, eachContainer(v, from, to, params.Cost, func(row Container, used *query.Books) {
		row.Seconds = new(used.Seconds())
		result.Rows = append(result.Rows, row)
	})
}

// eachContainer visits, in order, the last matching state of each container in a window, and what it used there.
func eachContainer(v *query.View, from, to int64, priced bool, visit func(Container, *query.Books)) error {
	to = min(to, v.Now.UnixMilli()) // What still runs counts only that far.
	meter, err := v.Meter(from, to, priced)
	if err != nil || from >= to {
		return err
	}
	var last Container
	var used query.Books
	pieces, budget := map[*billing.Piece]*query.Books{}, v.Budget()
	finish := func() {
		var cost billing.Cost
		for piece, part := range pieces {
			cost.Add(piece, part[ledger.Allocated], part[ledger.Preempted])
		}
		if clear(pieces); priced {
			last.Cost = query.CostOf(&cost)
		}
		if last.Container != "" {
			visit(last, &used)
		}
		used = query.Books{}
	}
	err = v.Spans(query.SpanFilter{First: from, Last: to - 1, LastBook: ledger.Preempted, EnteredBefore: query.Forever}, func(span query.Span) (err error) {
		meter.Measure(&span, func(piece *billing.Piece, length int64) {
			if last.Container != span.Container || last.Cluster != span.Cluster {
				finish()
				err = budget.Row(span.Bytes)
			}
			if used[span.Book].Add(span.Size, length); priced {
				pieces[piece] = cmp.Or(pieces[piece], new(query.Books))
				pieces[piece][span.Book].Add(span.Size, length)
			}
			if span.Book == ledger.Preempted {
				return
			}
			if last = containerOf(v, span); span.Until != query.Forever {
				last.End = v.Time(span.Until)
			}
		})
		return err
	})
	finish()
	return err
}

type containerLine = render.Summed[Container]

func (c Container) size() report.Amounts { return c.Resources }

func totalOf(rows []Container) string { return "total of " + render.Whole(int64(len(rows))) }

func containersTable(p *render.Page, _ ContainerParams, result *report.Result[Container]) {
	if p.At.IsZero() {
		containersOverWindow(p, result.Rows)
		return
	}
	var totals []Container
	for _, state := range []string{"allocated", "reserved", "pending"} {
		if inState := slices.DeleteFunc(slices.Clone(result.Rows), func(c Container) bool { return c.State != state }); len(inState) > 0 {
			totals = append(totals, Container{Container: totalOf(inState), State: state, Resources: report.Sum(inState, Container.size)})
		}
	}
	lines := render.WithTotals(result.Rows, totals...)
	columns := containerColumns(p, lines, len(result.Rows))
	for _, r := range render.ShownIn(report.Map(result.Rows, Container.size)...) {
		columns = append(columns, render.Numbers(render.Header(r.Units().Amount), lines, func(l containerLine) *big.Rat { return r.Amount(l.Row.Resources) }))
	}
	age := func(c Container) string { return render.Age(p.At.Sub(c.Start)) }
	p.Table(append(columns, render.Figures("FOR", lines, render.OrTotal(age, ""))), render.RuleAbove(len(result.Rows)))
}

func containersOverWindow(p *render.Page, rows []Container) {
	total := sumSeconds(rows, func(c Container) *report.Seconds { return c.Seconds })
	change := sumChanges(rows, func(c Container) Change { return c.Change })
	lines := render.WithTotals(rows, Container{Container: totalOf(rows), Seconds: total, Change: change})
	columns := append(containerColumns(p, lines, len(rows)),
		render.Words("START", lines, func(l containerLine) string { return p.Time(l.Row.Start) }),
		render.Words("END", lines, func(l containerLine) string { return p.Time(l.Row.End) }),
	)
	for _, r := range render.ShownIn(total.Allocated, change.Reported.Allocated) {
		hours := render.Numbers(render.Header(r.Units().Hours), lines, func(l containerLine) *big.Rat { return r.Hours(orZero(l.Row.Seconds).Allocated) })
		columns = append(columns, withChanges(p, hours, r, lines, func(l containerLine) Change { return l.Row.Change })...)
	}
	p.Table(append(columns, render.CostColumn(p, lines, func(c Container) report.Cost { return c.Cost })), render.RuleAbove(len(rows)))
	otherBooks(p, nil, total, report.Sum(rows, func(c Container) report.Amounts { return c.Unpriced }))
}

// containerColumns moves what all of the containers have in common into a line above the table, since ids are long.
func containerColumns(p *render.Page, lines []containerLine, containers int) []render.Column {
	columns := []render.Column{
		render.Words("STATE", lines, func(l containerLine) string { return l.Row.State }),
		render.Words("NODE", lines, func(l containerLine) string { return l.Row.Node }).IfAny(),
		render.Words("LABEL", lines, render.OrTotal(func(c Container) string { return render.LabelName(c.Label) }, "")),
		render.Words("APP", lines, func(l containerLine) string { return l.Row.App }).IfAny(),
		render.Words("USER", lines, func(l containerLine) string { return l.Row.User }).IfAny(),
		render.Words("QUEUE", lines, func(l containerLine) string { return l.Row.Queue }).IfAny(),
		render.Words("TAGS", lines, func(l containerLine) string { return l.Row.Tags.String() }).IfAny(),
	}
	var common []string
	for i, c := range columns {
		if containers > 1 && !c.Hidden && !slices.ContainsFunc(c.Cells[:containers], func(cell string) bool { return cell != c.Cells[0] }) {
			common, columns[i] = append(common, strings.ToLower(c.Header)+" "+c.Cells[0]), c.When(false)
		}
	}
	if len(common) > 0 {
		p.Line("All have %s\n", render.Escape(strings.Join(common, "; ")))
	}
	return append([]render.Column{
		render.Words("CLUSTER", lines, func(l containerLine) string { return l.Row.Cluster }).When(p.Cluster == ""),
		render.Words("CONTAINER", lines, func(l containerLine) string { return l.Row.Container }),
		render.Words("NAME", lines, func(l containerLine) string { return l.Row.Name }).IfAny(),
	}, columns...)
}
