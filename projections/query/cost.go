package query

import (
	"cmp"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Priced returns what an answer with costs says of its money, or nothing if no cost is wanted.
func (v *View) Priced(wanted bool) (report.Money, error) {
	if !wanted {
		return report.Money{}, nil
	}
	terms, err := v.BillingTerms()
	if err != nil {
		return report.Money{}, err
	}
	return report.Money{Currency: terms.Config.Currency, Decimals: new(terms.Config.Places())}, nil
}

// CostOf converts a cost, which may be nil for nothing.
func CostOf(cost *billing.Cost) report.Cost {
	cost = cmp.Or(cost, new(billing.Cost))
	return report.Cost{Cost: report.Rounded(&cost.Money, 9), Unpriced: Quantity(cost.Unpriced).Seconds()}
}

// Meter measures spans within a window, for as long as they were a wanted team's.
type Meter struct {
	view       *View
	from, to   int64
	classifier *billing.Classifier // nil if the terms play no part
	classes    map[int64]*billing.Class
}

// Meter returns one, which can also tell costs if it is priced.
func (v *View) Meter(from, to int64, priced bool) (*Meter, error) {
	m := &Meter{view: v, from: from, to: to, classes: map[int64]*billing.Class{}}
	if !priced && !v.ByTeam() {
		return m, nil
	}
	terms, err := v.Terms()
	if err == nil {
		m.classifier = terms.Classifier(from, to, priced)
	}
	return m, err
}

// Measure visits each part of a span that counts. Its piece is nil if the terms play no part.
func (m *Meter) Measure(span *Span, visit func(piece *billing.Piece, length int64)) {
	from, to := max(span.Since, m.from), min(span.Until, m.to)
	if m.classifier == nil {
		visit(nil, to-from)
		return
	}
	if m.classes[span.account] == nil {
		index := m.classifier.Classify(span.billingAccount())
		m.classes[span.account] = m.classifier.Classes[index]
	}
	m.classes[span.account].Split(from, to, func(piece *billing.Piece, length int64) {
		if m.view.HasTeam(piece.Team) {
			visit(piece, length)
		}
	})
}
