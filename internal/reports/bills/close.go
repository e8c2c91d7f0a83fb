package bills

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// CloseParams are those of closing a month.
type CloseParams struct {
	report.Question
	Despite []string `param:"despite,KINDS,list" help:"close it although findings of these kinds block, such as uncovered,unpriced"`
	Reason  string   `param:"reason,TEXT" help:"why, for the audit trail"`
	Yes     bool     `param:"yes" help:"do it, rather than only show what it would do"`
}

// CloseTakes describes those parameters.
func CloseTakes() []report.Param { return report.ParamsOf[CloseParams]("month despite reason yes") }

// WithdrawTakes describes those of withdrawing a statement.
func WithdrawTakes() []report.Param {
	params := report.ParamsOf[CloseParams]("month reason yes")
	params[0].Help = "refuse unless this is the latest statement's month"
	return params
}

func conflict(format string, arguments ...any) error {
	return report.Refuse(report.ErrConflict, format, arguments...)
}

// Close returns the events of a month's statement, in order, and the statement as it will be shown.
func (p CloseParams) Close(v *query.View) ([]*events.Event, *report.Result[Line], error) {
	terms, month, err := monthAsked(v)
	if err != nil {
		return nil, nil, err
	}
	earlier, err := v.Statements()
	if err = cmp.Or(err, p.checkTurn(v, month, earlier)); err != nil {
		return nil, nil, err
	}
	whole := events.StatementPart{Statement: month.Name + "-" + strings.ToLower(rand.Text()[:12])}
	if whole.Despite, err = p.objections(v); err != nil {
		return nil, nil, err
	}
	if whole.Lines, err = linesDue(v, terms, month, earlier); err != nil {
		return nil, nil, err
	}
	all := split(whole, v.Now)
	s := &events.Statement{
		Statement: whole.Statement, Month: month.Name, Billing: *terms.Config, Parts: int64(len(all)), Sequence: v.Head.Sequence, HeadHash: v.Head.HeadHash,
	}
	if len(earlier) > 0 {
		s.Previous = earlier[len(earlier)-1].Statement.Statement
	}
	closing := imports.NewFact(events.AllClusters, events.StatementClosed, s, v.Now)
	closing.Data.Reason = p.Reason
	result := statementResult(v, terms, query.Statement{Statement: s, Closing: recall.Entry{Event: closing}}, whole)
	if result.Done = &p.Yes; !p.Yes {
		result.Closing.ID, result.Closing.ClosedAt = "", time.Time{}
	}
	return append(all, closing), result, nil
}

func (p CloseParams) checkTurn(v *query.View, month billing.Month, earlier []query.Statement) error {
	switch last := len(earlier) - 1; {
	case len(p.Despite) > 0 && p.Reason == "":
		return report.Wrong("reason", "is required with despite")
	case month.To > v.Now.UnixMilli():
		return conflict("%s has not ended in %s; `allocledger bill` shows it so far", month.Name, v.Now.Location())
	case last >= 0 && month.Name >= earlier[0].Month && month.Name <= earlier[last].Month:
		return conflict("%s is closed already, and the next statement adjusts it; the next to close is %s", month.Name, earlier[last].NextMonth())
	case last >= 0 && month.Name != earlier[last].NextMonth():
		return conflict("months are closed in order, and the next is %s", earlier[last].NextMonth())
	}
	return nil
}

// objections returns the findings that block, if each is of a kind that is to be passed over.
func (p CloseParams) objections(v *query.View) (all []events.Objection, err error) {
	if at := slices.IndexFunc(p.Despite, func(kind string) bool { return !slices.Contains(planning.Kinds, kind) }); at >= 0 {
		return nil, report.Wrong("despite", "%q is not one of %s", p.Despite[at], strings.Join(planning.Kinds, ", "))
	}
	found, err := planning.Check(v)
	if err != nil {
		return nil, err
	}
	if kinds := slices.DeleteFunc(planning.BlockingKinds(found.Rows), func(kind string) bool { return slices.Contains(p.Despite, kind) }); len(kinds) > 0 {
		return nil, conflict("the month is not complete: %s. `allocledger check --month %s` has the findings; mend them, or close it with --despite %s --reason TEXT",
			strings.Join(kinds, ", "), v.From.Format("2006-01"), strings.Join(planning.BlockingKinds(found.Rows), ","))
	}
	for _, f := range found.Rows {
		if f.Blocking {
			all = append(all, events.Objection{Kind: f.Kind, Cluster: f.Cluster, Detail: f.Detail, From: f.From, To: f.To})
		}
	}
	return all, nil
}

// linesDue is what every closed month and this one come to now, less all that has been billed.
func linesDue(v *query.View, terms *billing.Terms, month billing.Month, earlier []query.Statement) ([]events.BillLine, error) {
	owed, err := v.Bill(terms, month)
	sent := billing.Lines{}
	for i := 0; i < len(earlier) && err == nil; i++ {
		var lines billing.Lines
		var whole events.StatementPart
		if lines, err = v.Bill(terms, terms.MonthNamed(earlier[i].Month)); err == nil {
			maps.Copy(owed, lines)
			whole, err = v.StatementParts(earlier[i])
		}
		for _, line := range whole.Lines {
			sent.Add(keyOf(&line), billing.Figures{Seconds: billing.Exactly(line.Seconds), Amount: billing.Exactly(line.Amount)})
		}
	}
	if err != nil {
		return nil, err
	}
	return billed(owed.Less(sent), terms.Config.Places()), nil
}

// split makes as many events as it takes to hold a statement's lines and findings.
func split(whole events.StatementPart, now time.Time) []*events.Event {
	event, items := imports.NewFact(events.AllClusters, events.StatementLines, &whole, now), len(whole.Lines)+len(whole.Despite)
	if items <= 1 {
		return []*events.Event{event}
	} else if items <= mostItems {
		if _, err := events.Encode(event); err == nil {
			return []*events.Event{event}
		}
	}
	first, second, lines := whole, whole, min(items/2, len(whole.Lines))
	first.Lines, second.Lines = whole.Lines[:lines], whole.Lines[lines:]
	first.Despite, second.Despite = whole.Despite[:items/2-lines], whole.Despite[items/2-lines:]
	return append(split(first, now), split(second, now)...)
}

// mostItems is more than a record ever has room for.
const mostItems = 1000

// Withdraw returns the void of the latest statement, and that statement.
func (p CloseParams) Withdraw(v *query.View) ([]*events.Event, *report.Result[Line], error) {
	terms, err := v.BillingTerms()
	all, more := v.Statements()
	switch err = cmp.Or(err, more); {
	case p.Reason == "":
		return nil, nil, report.Wrong("reason", "is required")
	case err != nil:
		return nil, nil, err
	case len(all) == 0:
		return nil, nil, conflict("no statement stands")
	}
	latest := all[len(all)-1]
	if !v.From.IsZero() && v.From.Format("2006-01") != latest.Month {
		return nil, nil, conflict("only the latest statement can be withdrawn, which is that of %s", latest.Month)
	}
	result, err := readStatement(v, terms, latest)
	result.Done = &p.Yes
	return []*events.Event{imports.NewVoid("void-", latest.Closing.Sequence, latest.Closing.Event, p.Reason)}, result, err
}

// WriteOutcome shows a statement, and then what was done to it or would be: verb is such as "close", and past such as "Closed".
func WriteOutcome(verb, past string) func(io.Writer, *report.Result[Line]) error {
	return func(w io.Writer, result *report.Result[Line]) error {
		if err := Statement.Write(w, render.Table, nil, result); err != nil {
			return err
		}
		outcome := fmt.Sprintf("Nothing has changed. Run this again with --yes to %s the statement of %s.", verb, result.Month)
		if *result.Done {
			outcome = fmt.Sprintf("%s the statement of %s.", past, result.Month)
		}
		_, err := fmt.Fprintln(w, "\n"+outcome)
		return err
	}
}
