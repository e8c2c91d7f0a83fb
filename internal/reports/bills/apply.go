package bills

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/termsfile"
	"github.com/allocledger/allocledger/projections/query"
)

// ApplyParams are those of applying a file of terms.
type ApplyParams struct {
	report.Question
	Name     string `param:"as,NAME" help:"what the ledger knows the file by, so that it voids only what this file gave (default: its name, without folders)"`
	Backdate bool   `param:"backdate" help:"allow it to change closed months, which the next statement then adjusts"`
	Yes      bool   `param:"yes" help:"do it, rather than only show what it would do"`
}

// ApplyTakes describes those parameters.
func ApplyTakes() []report.Param { return report.ParamsOf[ApplyParams]("as backdate yes") }

// Applied says what a file changed, or would.
type Applied struct {
	report.Frame
	Done     bool          `json:"done" doc:"False in a preview."`
	Currency string        `json:"currency"`
	Decimals int           `json:"decimals"`
	Added    []Term        `json:"added" nullable:"false"`
	Voided   []Term        `json:"voided" nullable:"false"`
	Months   []MonthEffect `json:"months" nullable:"false" doc:"Those in which a line changes."`
	Unseen   []string      `json:"unseen" nullable:"false" doc:"The file's conditions that name something which the ledger has never seen."`
}

// MonthEffect is a change in one month's bill.
type MonthEffect struct {
	Month  string      `json:"month"`
	Before json.Number `json:"before"`
	After  json.Number `json:"after"`
	Lines  int         `json:"lines" doc:"How many differ."`
	Closed bool        `json:"closed"`
}

// application is one file, set against the terms that stand.
type application struct {
	ApplyParams
	view          *query.View
	before, after *billing.Terms
	added, gone   []billing.Term
	lines         map[*events.Event]int // of the terms that the file has
}

// Apply returns the events that make the ledger's terms those of a file, and what they change.
func (p ApplyParams) Apply(v *query.View, text []byte) (all []*events.Event, _ *Applied, err error) {
	if p.Name == "" {
		return nil, nil, report.Wrong("as", "is required")
	}
	a := &application{ApplyParams: p, view: v, lines: map[*events.Event]int{}}
	if a.before, err = v.Terms(); err != nil {
		return nil, nil, err
	}
	if err := a.read(text); err != nil {
		return nil, nil, report.Invalid(fmt.Sprintf("%s: %v (nothing was recorded)", p.Name, err))
	}
	answer, err := a.effects()
	if err != nil {
		return nil, nil, err
	}
	for _, term := range a.added {
		all = append(all, term.Event)
	}
	for _, term := range a.gone {
		all = append(all, imports.NewVoid("void-", term.Sequence, term.Event, p.Name+" no longer has it"))
	}
	return all, answer, nil
}

// content is the same for terms that say the same.
func content(e *events.Event) string {
	if config, configures := e.Fact.(*events.Billing); configures {
		return fmt.Sprintf("%q %q %d", config.Currency, config.Zone, config.Places())
	}
	return string(e.Type) + "\x00" + e.Cluster + "\x00" + string(e.DataJSON())
}

func (a *application) read(text []byte) error {
	var zone *time.Location
	if a.before.Config != nil {
		zone = a.before.Zone
	}
	file, err := termsfile.Read(text, zone, a.view.Now)
	if err != nil {
		return err
	}
	source, standing, lines := "terms:"+a.Name, map[string]*events.Event{}, map[string]int{}
	for _, term := range a.before.All {
		if config, configures := term.Event.Fact.(*events.Billing); !configures || config == a.before.Config {
			standing[content(term.Event)] = term.Event
		}
	}
	for _, term := range file {
		if lines[content(term.Event)] != 0 {
			return fmt.Errorf("line %d: this is the same as the term on line %d", term.Line, lines[content(term.Event)])
		}
		lines[content(term.Event)], a.lines[cmp.Or(standing[content(term.Event)], term.Event)] = term.Line, term.Line
		if term.Source, term.ID = source, strings.ToLower(rand.Text()[:16]); standing[content(term.Event)] == nil {
			a.added = append(a.added, billing.Term{Sequence: a.view.Head.Sequence + int64(len(a.added)) + 1, Event: term.Event})
		}
	}
	// A file that says nothing of the currency and zone leaves them, since its own dates are read in that zone.
	configures := len(file) > 0 && file[0].Type == events.BillingConfigured
	var kept []billing.Term
	for _, term := range a.before.All {
		if term.Event.Source == source && lines[content(term.Event)] == 0 && (configures || term.Event.Type != events.BillingConfigured) {
			a.gone = append(a.gone, term)
		} else {
			kept = append(kept, term)
		}
	}
	if a.after, err = billing.NewTerms(append(kept, a.added...)); err != nil {
		return err
	}
	billing.Ties(a.after.All, func(one, other billing.Term) bool {
		if a.lines[one.Event]+a.lines[other.Event] > 0 {
			err = fmt.Errorf("%s and %s are equally strong for the same usage, so only their order would decide; give one a priority, or another from", a.place(one), a.place(other))
		}
		return err == nil
	})
	return err
}

func (a *application) place(term billing.Term) string {
	if line := a.lines[term.Event]; line != 0 {
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprintf("the term of sequence %d from %s", term.Sequence, term.Event.Source)
}

func (a *application) effects() (*Applied, error) {
	seen, err := a.view.SeenNames()
	closed, more := a.view.Closed()
	if err = cmp.Or(err, more); err != nil {
		return nil, err
	}
	changed := slices.Concat(a.added, a.gone)
	if closed != nil && slices.ContainsFunc(changed, func(term billing.Term) bool { return term.Event.Type == events.BillingConfigured }) {
		return nil, conflict("the currency, zone and decimals cannot change while a statement stands (nothing was recorded)")
	}
	row := func(term billing.Term) Term { return termOf(term, a.after.Zone) }
	answer := &Applied{
		Frame: report.Frame{Sequence: a.view.Head.Sequence, Zone: a.after.Zone.String()}, Done: a.Yes, Currency: a.after.Config.Currency, Decimals: a.after.Config.Places(),
		Added: report.Map(a.added, func(term billing.Term) Term { return row(billing.Term{Event: term.Event}) }), Voided: report.Map(a.gone, row), Unseen: []string{},
	}
	for _, term := range a.after.All {
		if names := seen.Unseen(term); a.lines[term.Event] != 0 && len(names) > 0 {
			answer.Unseen = append(answer.Unseen, a.place(term)+": "+strings.Join(names, ", "))
		}
	}
	if answer.Months, err = a.months(changed, cmp.Or(closed, new(report.Closed))); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(answer.Months, func(m MonthEffect) bool { return m.Closed }); at >= 0 && a.Yes && !a.Backdate {
		return nil, conflict("this would change %s, which is closed; give the new terms a later from, or add --backdate, "+
			"and the next statement adjusts it (nothing was recorded)", answer.Months[at].Month)
	}
	return answer, nil
}

// months compares the bills of each month up to now that a changed term bears on.
func (a *application) months(changed []billing.Term, closed *report.Closed) ([]MonthEffect, error) {
	first, _, err := a.view.DefaultWindow()
	for _, charge := range slices.Concat(a.before.Charges, a.after.Charges) {
		at, _ := billing.Period(charge)
		first = min(first, at)
	}
	effects := []MonthEffect{}
	for _, month := range a.after.Months(first, a.view.Now.UnixMilli()) {
		if err != nil || !slices.ContainsFunc(changed, func(term billing.Term) bool {
			return term.Event.Type != events.BudgetSet && billing.Overlaps(term, month.From, month.To)
		}) {
			continue
		}
		var was, is billing.Lines
		if is, err = a.view.Bill(a.after, month); err == nil && a.before.Config != nil {
			was, err = a.view.Bill(a.before, a.before.MonthNamed(month.Name))
		}
		if err != nil {
			continue
		}
		if differing, places := len(is.Less(was)), a.after.Config.Places(); differing > 0 {
			effects = append(effects, MonthEffect{
				month.Name, money(was.Total(), places), money(is.Total(), places), differing, month.Name >= closed.First && month.Name <= closed.Last,
			})
		}
	}
	return effects, err
}

// WriteApplied shows the answer to people.
func WriteApplied(w io.Writer, a *Applied) error {
	p := render.NewPage(a.Frame, report.Money{Decimals: &a.Decimals})
	rows := slices.Concat(a.Voided, a.Added)
	if len(rows) > 0 {
		writeTerms(p, rows, render.Words("", rows, func(t Term) string { return cmp.Or(render.If(t.Sequence > 0, "-"), "+") }))
		p.Line("")
	}
	closed := render.Words("", a.Months, func(m MonthEffect) string { return render.If(m.Closed, "closed") }).IfAny()
	if len(a.Months) > 0 {
		p.Table([]render.Column{
			render.Words("MONTH", a.Months, func(m MonthEffect) string { return m.Month }),
			render.Figures(a.Currency+" BEFORE", a.Months, func(m MonthEffect) string { return showMoney(p, m.Before) }),
			render.Figures("AFTER", a.Months, func(m MonthEffect) string { return showMoney(p, m.After) }),
			render.Figures("LINES CHANGED", a.Months, func(m MonthEffect) string { return fmt.Sprint(m.Lines) }),
			closed,
		}, nil)
		p.Line("")
	}
	for _, unseen := range a.Unseen {
		p.Line("Never seen, on %s", render.Escape(unseen))
	}
	switch {
	case len(rows) == 0:
		p.Line("The ledger has these terms already.")
	case a.Done:
		p.Line("Recorded %s, and voided %d.", render.Count(int64(len(a.Added)), "term"), len(a.Voided))
	default:
		p.Line("Nothing has changed. Run this again with %s--yes to go ahead.", render.If(!closed.Hidden, "--backdate, since it changes a closed month, and "))
	}
	return p.Flush(w)
}
