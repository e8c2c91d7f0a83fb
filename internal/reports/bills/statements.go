package bills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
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

// Statement shows what was sent for a month.
var Statement = &define.Report[report.Question, Line]{
	Name: "statement/show", Summary: "Show a closed month's statement, as it was sent",
	Example: `  allocledger statement show --month 2026-03 --team web
  allocledger statement show --month 2026-03 -o focus > 2026-03.csv`,
	Takes: "month cluster team", InBillingZone: true, ForTeams: true, Answer: answerStatement,
	Title: "Statement", Empty: "It has no line that matches.", Table: linesTable, Columns: lineColumns,
	Formats: map[render.Format]func(io.Writer, *render.Page, *report.Result[Line]) error{render.FOCUS: writeFOCUS},
}

// Statements lists those that stand.
var Statements = &define.Report[report.Question, Summary]{
	Name: "statements", Summary: "List the statements that stand", Example: `  allocledger statements`,
	Takes: "cluster team", InBillingZone: true, ForTeams: true, Answer: answerStatements,
	Title: "Statements", Empty: "No month is closed. `allocledger statement close` closes one.",
	Columns: func(p *render.Page, _ report.Question, rows []Summary) []render.Column {
		return render.Fields(p, rows, "month currency total adjustments closed_at sequence head_hash despite reason")
	},
	Table: func(p *render.Page, _ report.Question, result *report.Result[Summary]) {
		rows := result.Rows
		p.Table([]render.Column{
			render.Words("MONTH", rows, func(s Summary) string { return s.Month }),
			render.Figures(result.Currency, rows, func(s Summary) string { return showMoney(p, s.Total) }),
			render.Figures("OF WHICH ADJUSTMENTS", rows, func(s Summary) string { return showMoney(p, s.Adjustments) }),
			render.Figures("AS OF", rows, func(s Summary) string { return fmt.Sprint(s.Sequence) }),
			render.Words("CLOSED DESPITE", rows, func(s Summary) string { return strings.Join(s.Despite, ", ") }).IfAny(),
		}, nil)
	},
}

// Summary is a row of statements.
type Summary struct {
	Month       string      `json:"month"`
	Currency    string      `json:"currency"`
	Total       json.Number `json:"total"`
	Adjustments json.Number `json:"adjustments" doc:"The part of the total that corrects earlier months."`
	ClosedAt    time.Time   `json:"closed_at"`
	Sequence    int64       `json:"sequence" doc:"The last record that it takes in."`
	HeadHash    string      `json:"head_hash"`
	Despite     []string    `json:"despite,omitempty" nullable:"false" doc:"The kinds of finding that would have blocked it."`
	Reason      string      `json:"reason,omitempty"`
}

func statementResult(v *query.View, terms *billing.Terms, s query.Statement, whole events.StatementPart) *report.Result[Line] {
	result := resultOf(v, &s.Billing, terms.MonthNamed(s.Month), whole.Lines)
	result.Sequence, result.Closing = s.Sequence, &report.Closing{ID: s.Statement.Statement, ClosedAt: v.Time(s.Closing.Time()), HeadHash: s.HeadHash}
	if v.Visible == nil && v.VisibleTeams == nil { // The reason may speak of any cluster or team.
		result.Closing.Reason, result.Closing.Despite = s.Closing.Event.Data.Reason, report.Map(whole.Despite, func(o events.Objection) report.Objection {
			return report.Objection(o)
		})
	}
	return result
}

func readStatement(v *query.View, terms *billing.Terms, s query.Statement) (*report.Result[Line], error) {
	whole, err := v.StatementParts(s)
	return statementResult(v, terms, s, whole), err
}

func answerStatement(v *query.View, _ report.Question) (*report.Result[Line], error) {
	terms, month, err := monthAsked(v)
	if err != nil {
		return nil, err
	}
	all, err := v.Statements()
	if at := slices.IndexFunc(all, func(s query.Statement) bool { return s.Month == month.Name }); at >= 0 {
		return readStatement(v, terms, all[at])
	}
	return nil, cmp.Or(err, report.Refuse(report.ErrNotFound, "no statement stands for %s; `allocledger bill` shows the month as it is known now", month.Name))
}

func answerStatements(v *query.View, _ report.Question) (*report.Result[Summary], error) {
	terms, err := v.Terms()
	all, more := v.Statements()
	if err = cmp.Or(err, more); err != nil {
		return nil, err
	}
	result := report.NewResult[Summary](v.Frame(), nil)
	for _, s := range all {
		sent, err := readStatement(v, terms, s)
		if err != nil {
			return nil, err
		}
		adjustments := new(big.Rat)
		for _, line := range sent.Rows {
			if line.Adjustment {
				adjustments.Add(adjustments, billing.Exactly(line.Amount))
			}
		}
		kinds := slices.Compact(report.Map(sent.Closing.Despite, func(o report.Objection) string { return o.Kind }))
		result.Currency, result.Decimals = sent.Currency, sent.Decimals
		result.Rows = append(result.Rows, Summary{
			s.Month, s.Currency, sent.Total, money(adjustments, s.Places()), sent.Closing.ClosedAt, s.Sequence, s.HeadHash, kinds, sent.Closing.Reason,
		})
	}
	return result, nil
}
