package bills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Terms lists those that stand.
var Terms = &define.Report[report.Question, Term]{
	Name: "terms", Summary: "List the terms of billing: owners, rates, idle policies, charges and budgets",
	Example: `  allocledger terms
  allocledger terms --at 2026-03-10 --cluster prod`,
	Takes: "cluster at", InBillingZone: true, OfRecords: true, Answer: answerTerms,
	Title: "Terms", Empty: "No term matches. `allocledger terms apply FILE` records some.", Table: termsTable, Columns: termColumns,
}

// Why shows which terms win for some usage, and which they beat.
var Why = &define.Report[report.Question, Term]{
	Name: "terms/why", Summary: "Show which owner, rates and idle policy hold for some usage, and which they beat",
	Example: `  allocledger terms why --cluster prod --queue root.web.api --user u1 --label gpu --at 2026-03-10`,
	Takes:   "cluster label queue user tag at", InBillingZone: true, TakesNewNames: true, Answer: answerWhy,
	Title: "Terms", Empty: "No term holds for this usage then, so it would be unassigned and unpriced.", Table: termsTable, Columns: termColumns,
}

// Term is a row of terms. It has the fields of its event.
type Term struct {
	Sequence int64       `json:"sequence,omitempty" doc:"Absent if it is not recorded yet."`
	Source   string      `json:"source"`
	ID       string      `json:"id"`
	Type     events.Type `json:"type"`
	Cluster  string      `json:"cluster" doc:"A cluster, or * for all."`
	Wins     *bool       `json:"wins,omitempty" doc:"In terms why."`
	Change   string      `json:"change,omitempty" enum:"new,gone" doc:"In bill terms with since: it is behind the lines only now, or was only then."`

	From     time.Time   `json:"from,omitzero"`
	To       time.Time   `json:"to,omitzero"`
	At       time.Time   `json:"at,omitzero"`
	Priority int64       `json:"priority,omitempty"`
	Label    *string     `json:"label,omitempty"`
	Queue    string      `json:"queue,omitempty"`
	User     string      `json:"user,omitempty"`
	Tags     report.Tags `json:"tags,omitempty"`

	Team           string      `json:"team,omitempty"`
	TeamFrom       string      `json:"team_from,omitempty"`
	Resource       string      `json:"resource,omitempty"`
	Price          json.Number `json:"price,omitempty"`
	PreemptedPrice json.Number `json:"preempted_price,omitempty"`
	Policy         string      `json:"policy,omitempty"`
	Amount         json.Number `json:"amount,omitempty"`
	Currency       string      `json:"currency,omitempty"`
	Zone           string      `json:"zone,omitempty"`
	Decimals       *int64      `json:"decimals,omitempty"`
	Reason         string      `json:"reason,omitempty"`
}

func termOf(term billing.Term, zone *time.Location) Term {
	e := term.Event
	row := Term{Sequence: term.Sequence, Source: e.Source, ID: e.ID, Type: e.Type, Cluster: e.Cluster}
	_ = json.Unmarshal(e.DataJSON(), &row) // Each field of a term's data is one of the row's.
	for _, at := range []*time.Time{&row.From, &row.To, &row.At} {
		if !at.IsZero() {
			*at = at.In(zone)
		}
	}
	return row
}

func byType(a, b Term) int {
	return cmp.Or(slices.Index(events.TermTypes(), a.Type)-slices.Index(events.TermTypes(), b.Type), cmp.Compare(a.Resource, b.Resource))
}

func answerTerms(v *query.View, _ report.Question) (*report.Result[Term], error) {
	terms, err := v.Terms()
	if err != nil {
		return nil, err
	}
	result := report.NewResult[Term](v.Frame(), nil)
	if !v.At.IsZero() {
		result.Frame = v.FrameAt()
	}
	for _, term := range terms.All {
		// A term for all clusters may name the users and teams of any, so it is not for a caller who sees only some.
		general := term.Event.Cluster == events.AllClusters && (v.Visible == nil || term.Event.Type == events.BillingConfigured)
		if (general || v.Selects(billing.Key{Cluster: term.Event.Cluster})) && (v.At.IsZero() || billing.Overlaps(term, v.Instant(), v.Instant()+1)) {
			result.Rows = append(result.Rows, termOf(term, terms.Zone))
		}
	}
	slices.SortStableFunc(result.Rows, byType)
	return result, nil
}

func answerWhy(v *query.View, _ report.Question) (*report.Result[Term], error) {
	terms, err := v.Terms()
	if err != nil {
		return nil, err
	} else if len(v.Clusters) != 1 {
		return nil, report.Wrong("cluster", "is required, once")
	}
	account := billing.Account{Cluster: v.Clusters[0], Label: *cmp.Or(v.Label, new("")), Queue: v.Queue, User: v.User, Tags: v.Tags}
	result := report.NewResult[Term](v.FrameAt(), nil)
	for _, rivals := range append(slices.Collect(maps.Values(terms.Rates)), terms.Owners, terms.Idles) {
		for rank, term := range account.Meeting(rivals, v.Instant(), v.Instant()+1) {
			row := termOf(term, terms.Zone)
			if owner, names := term.Event.Fact.(*events.Ownership); names {
				row.Team = account.TeamUnder(owner)
			}
			row.Wins = new(rank == 0)
			result.Rows = append(result.Rows, row)
		}
	}
	slices.SortStableFunc(result.Rows, byType)
	return result, nil
}

func termColumns(p *render.Page, _ report.Question, rows []Term) []render.Column {
	return render.Fields(p, rows, render.If(len(rows) > 0 && rows[0].Wins != nil, "wins ")+`sequence source id type cluster from to charged_at=at priority label queue user tags
		team team_from resource price preempted_price policy amount currency zone decimals reason`)
}

func (t Term) says() string {
	switch t.Type { //nolint:exhaustive // These are all the types of term.
	case events.OwnerSet:
		return render.Join(", ", render.Named("team", t.Team), render.Named("team by", t.TeamFrom))
	case events.RateSet:
		return render.Join(", ", t.Resource+" at "+string(t.Price), render.Named("preempted at", string(t.PreemptedPrice)))
	case events.IdleSet:
		return render.Join(", ", "idle "+t.Policy, render.Named("paid by", t.Team))
	case events.ChargeAdded:
		return fmt.Sprintf("%s to %s: %s", t.Amount, t.Team, t.Reason)
	case events.BudgetSet:
		unit := render.If(t.Resource != "", report.Resource(t.Resource).Units().Hours)
		return render.Join(" ", string(t.Amount), unit, render.If(t.To.IsZero(), "a month"), "for", t.Team)
	}
	return fmt.Sprintf("%s, to %d places, in %s", t.Currency, (&events.Billing{Decimals: t.Decimals}).Places(), t.Zone)
}

func (t Term) conditions() string {
	return render.Join("; ", render.If(t.Cluster != events.AllClusters, "cluster "+t.Cluster), render.If(t.Label != nil, "label "+render.LabelName(*cmp.Or(t.Label, new("")))),
		render.Named("queue", t.Queue), render.Named("user", t.User), render.Named("tags", t.Tags.String()), render.If(t.Priority != 0, fmt.Sprint("priority ", t.Priority)))
}

func termsTable(p *render.Page, _ report.Question, result *report.Result[Term]) {
	verdicts := render.Words("", result.Rows, func(t Term) string {
		return render.If(t.Wins != nil, map[bool]string{true: "wins", false: "beaten"}[*cmp.Or(t.Wins, new(false))])
	})
	writeTerms(p, result.Rows, verdicts.IfAny())
}

func writeTerms(p *render.Page, rows []Term, first render.Column) {
	day := func(at time.Time) string { return strings.TrimSuffix(p.Time(at), " 00:00:00") }
	p.Table([]render.Column{
		first,
		render.Figures("SEQUENCE", rows, func(t Term) string { return render.If(t.Sequence > 0, fmt.Sprint(t.Sequence)) }).IfAny(),
		render.Words("TYPE", rows, func(t Term) string { return string(t.Type) }),
		render.Words("FROM", rows, func(t Term) string { return day(cmp.Or(t.From, t.At)) }),
		render.Words("TO", rows, func(t Term) string { return day(t.To) }).IfAny(),
		render.Words("SAYS", rows, Term.says),
		render.Words("FOR", rows, Term.conditions).IfAny(),
	}, nil)
}
