package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// ownership lets SQL find the team of any account at any time. A piece's key is its class above its start, so one search finds it.
type ownership struct {
	classOf []int64 // by account, from id 1
	keys    []int64
	teams   []int64 // of each piece, as places from 1 among the names
	names   []string
}

const timeBits = 43

// ownership keeps any error for when the statement is run.
func (s *statement) ownership() *ownership {
	terms, err := s.Terms()
	accounts, more := s.accounts()
	if s.err = cmp.Or(s.err, err, more); s.err != nil {
		return new(ownership)
	} else if known := s.shelf.ownerships[terms]; known != nil {
		return known
	}
	o, classifier, places := new(ownership), terms.Classifier(0, 1<<timeBits, false), map[string]int64{}
	o.classOf = byAccount(accounts, func(a *storedAccount) int64 { return int64(classifier.Classify(&a.Account)) })
	if len(classifier.Classes) >= 1<<(63-timeBits) {
		s.err = ErrTooManyRows
	}
	for index, class := range classifier.Classes {
		for _, piece := range class.Pieces {
			if places[piece.Team] == 0 {
				o.names = append(o.names, piece.Team)
				places[piece.Team] = int64(len(o.names))
			}
			o.keys, o.teams = append(o.keys, int64(index)<<timeBits+piece.From), append(o.teams, places[piece.Team])
		}
	}
	s.shelf.ownerships[terms] = o
	return o
}

// byAccount makes a list that SQL can index by an account's id.
func byAccount(accounts []storedAccount, value func(*storedAccount) int64) (values []int64) {
	for i := range accounts {
		values = append(values, make([]int64, accounts[i].id-int64(len(values)))...)
		values[accounts[i].id-1] = value(&accounts[i])
	}
	return values
}

func (s *statement) element(values []int64, index string) string {
	return "(" + s.argument(values, "bigint[]") + ")[" + index + "]"
}

// pieceAt is the place of the piece that holds for an account at the view's teamTime.
func (s *statement) pieceAt(account string) string {
	o := s.ownership()
	return `width_bucket((` + s.element(o.classOf, account) + ` << ` + fmt.Sprint(timeBits) + `) + least(greatest(` + s.teamTime + `, 0), ` + number(1<<timeBits-1) + `), ` +
		s.argument(o.keys, "bigint[]") + `)`
}

func (s *statement) teamOf(account string) string {
	return `(` + s.texts(s.ownership().names) + `)[` + s.element(s.ownership().teams, s.pieceAt(account)) + `] COLLATE "C"`
}

// matchingTeam matches an account that is a wanted team's at the view's teamTime, or if it has none, at any time.
func (s *statement) matchingTeam(account string) conditions {
	if !s.ByTeam() {
		return nil
	}
	o, ever := s.ownership(), map[int64]int64{}
	wanted := make([]int64, len(o.teams))
	for piece, team := range o.teams {
		if s.HasTeam(o.names[team-1]) {
			wanted[piece], ever[o.keys[piece]>>timeBits] = 1, 1
		}
	}
	if s.teamTime != "" {
		return conditions{s.element(wanted, s.pieceAt(account)) + " = 1"}
	}
	return conditions{s.element(report.Map(o.classOf, func(class int64) int64 { return ever[class] }), account) + " = 1"}
}

// withTeamsAt returns the view in which accounts have the teams of one time, given in SQL.
func (v View) withTeamsAt(time string) *View {
	v.teamTime = time
	return &v
}

// teamsAt is like withTeamsAt, for the rest of a statement.
func (s *statement) teamsAt(time string) *statement {
	return &statement{View: s.withTeamsAt(time), parameters: s.parameters}
}

// teamCuts returns a window's start, each instant in it at which an account changes its team if that matters, and its end.
func (v *View) teamCuts(keys []string, from, to int64) ([]int64, error) {
	cuts := []int64{from, to}
	if !v.ByTeam() && !slices.Contains(keys, report.TeamKey) {
		return cuts, nil
	}
	s := v.statement()
	for _, key := range s.ownership().keys {
		if at := key & (1<<timeBits - 1); at > from && at < to {
			cuts = append(cuts, at)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(cuts))), s.err
}

// checkTeam is like CheckNames. A team is known from the terms, even if it has used nothing.
func (v *View) checkTeam() error {
	if v.Team == "" || v.Team == events.Unassigned || v.VisibleTeams != nil {
		return nil
	}
	latest := *v
	latest.asOf = v.Head.Sequence
	var known []string
	for _, view := range []*View{v, &latest} {
		terms, err := view.Terms()
		accounts, more := v.accounts()
		if err = cmp.Or(err, more); err != nil {
			return err
		}
		known = append(known, terms.Teams(report.Map(accounts, func(a storedAccount) *billing.Account { return &a.Account }))...)
	}
	s := v.statement()
	billed, err := column[string](s, `SELECT DISTINCT team FROM public_statement_lines WHERE team <> '' AND NOT `+s.argument(slices.Contains(known, v.Team), "boolean"))
	if known = slices.Compact(slices.Sorted(slices.Values(append(known, billed...)))); err != nil || slices.Contains(known, v.Team) {
		return err
	} else if v.Visible != nil { // Which other teams there are may be another cluster's business.
		return report.Wrong("team", "the ledger has never seen the team %q", v.Team)
	}
	return report.Wrong("team", "the ledger has never seen the team %q%s", v.Team, nearest(v.Team, known[:min(len(known), mostCompared)]))
}
