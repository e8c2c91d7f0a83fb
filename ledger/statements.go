package ledger

import (
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// loadStatements keeps them in memory from the first record that bears on a statement, so none can be missed.
func (l *Ledger) loadStatements() (_ *recall.Statements, err error) {
	if l.statements == nil {
		l.statements, err = l.store.Statements()
	}
	return l.statements, err
}

func bearsOnStatements(e *events.Event) bool {
	return e != nil && (e.Type == events.BillingConfigured || e.Type == events.StatementLines || e.Type == events.StatementClosed)
}

// againstStatements says why the record's event, or its void of a target, would change what has been billed.
func (s *step) againstStatements(target *identity) (reason string, err error) {
	e, voids := s.Event, target != nil
	if voids {
		e = target.standing.Event
	}
	if !bearsOnStatements(e) {
		return "", nil
	}
	standing, err := s.loadStatements()
	if err != nil {
		return "", err
	}
	latest := new(events.Statement)
	if len(standing.Closed) > 0 {
		latest = standing.Closed[len(standing.Closed)-1]
	}
	isClosed := func(id string) bool {
		return slices.ContainsFunc(standing.Closed, func(closed *events.Statement) bool { return closed.Statement == id })
	}
	switch fact := e.Fact.(type) {
	case *events.Billing:
		if latest.Month != "" {
			return "the currency, zone and decimals cannot change while a statement stands", nil
		}
	case *events.StatementPart:
		if isClosed(fact.Statement) {
			return "the lines of a statement cannot change while it stands", nil
		}
	case *events.Statement:
		switch {
		case voids && fact.Statement != latest.Statement:
			return "only the latest statement can be withdrawn, which is that of " + latest.Month, nil
		case voids:
		case fact.Previous != latest.Statement || isClosed(fact.Statement) || (latest.Month != "" && fact.Month != latest.NextMonth()):
			return "the statement does not follow the latest that stands", nil
		case fact.Parts != standing.Parts[fact.Statement]:
			return fmt.Sprintf("the statement has %d parts, and %d stand", fact.Parts, standing.Parts[fact.Statement]), nil
		case len(standing.Billings) == 0 || !fact.Same(standing.Billings[len(standing.Billings)-1].Event.Fact.(*events.Billing)):
			return "the statement's currency, zone or decimals are not those that are configured", nil
		}
	}
	return "", nil
}

// amendStatements follows againstStatements, which has loaded them.
func (s *step) amendStatements(change edit) {
	standing := s.statements
	switch fact := change.Event.Fact.(type) {
	case *events.Billing:
		if standing.Billings = slices.DeleteFunc(standing.Billings, func(e Entry) bool { return e.Sequence == change.Sequence }); !change.remove {
			standing.Billings = append(standing.Billings, change.Entry)
		}
	case *events.StatementPart:
		if change.remove {
			standing.Parts[fact.Statement]--
		} else {
			standing.Parts[fact.Statement]++
		}
	case *events.Statement:
		if change.remove {
			standing.Closed = standing.Closed[:len(standing.Closed)-1]
		} else {
			standing.Closed = append(standing.Closed, fact)
		}
	}
}
