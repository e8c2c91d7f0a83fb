package query

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Statement is one that stands.
type Statement struct {
	*events.Statement
	Closing recall.Entry
}

// Statements returns them in order of month.
func (v *View) Statements() ([]Statement, error) {
	closings, err := v.statement().factsOfAll("true", events.StatementClosed)
	return report.Map(closings, func(closing recall.Entry) Statement {
		return Statement{closing.Event.Fact.(*events.Statement), closing}
	}), err
}

// StatementParts returns all of a statement's lines and findings, whatever the caller may see.
func (v *View) StatementParts(of Statement) (whole events.StatementPart, err error) {
	s := v.statement()
	parts, err := s.factsOfAll("f.key <> '' AND f.key = "+s.text(of.Statement.Statement), events.StatementLines)
	for _, entry := range parts {
		part := entry.Event.Fact.(*events.StatementPart)
		whole.Lines, whole.Despite = append(whole.Lines, part.Lines...), append(whole.Despite, part.Despite...)
	}
	return whole, err
}

// Closed returns the months that statements stand for, or nil.
func (v *View) Closed() (*report.Closed, error) {
	all, err := v.Statements()
	if len(all) == 0 {
		return nil, err
	}
	return &report.Closed{Zone: all[0].Zone, First: all[0].Month, Last: all[len(all)-1].Month}, err
}

// ImportHasTerms reports whether an import brought an event to the question's clusters that only an admin of all may void.
func (v *View) ImportHasTerms() (has bool, err error) {
	s := v.statement()
	err = s.one(`SELECT EXISTS (SELECT FROM facts f JOIN journal j USING (sequence) JOIN origins o ON o.id = j.origin
		WHERE f.type = ANY (`+s.texts(report.Strings(events.TermTypes()))+`) AND `+s.inCluster("f.cluster").String()+` AND `+s.inImport()+` AND `+v.factStands("f")+`)`, &has)
	return has, err
}
