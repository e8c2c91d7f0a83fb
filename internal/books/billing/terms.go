// Package billing turns usage and terms into lines of money, in exact arithmetic. It has no clock and does no I/O.
// Times are Unix milliseconds, and usage is held units times milliseconds.
package billing

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// Term is an event of one of events.TermTypes, and its place in the log.
type Term = recall.Entry

// Terms are those that stand at some sequence. Each list has the strongest first.
type Terms struct {
	Config *events.Billing // nil until billing is configured
	Zone   *time.Location  // UTC until then

	All                             []Term // in the order of the log
	Owners, Idles, Charges, Budgets []Term
	Rates                           map[string][]Term // by resource
}

// NewTerms takes terms in the order of the log.
func NewTerms(all []Term) (t *Terms, err error) {
	t = &Terms{All: all, Zone: time.UTC, Rates: map[string][]Term{}}
	for _, term := range all {
		switch fact := term.Event.Fact.(type) {
		case *events.Billing:
			t.Config = fact
		case *events.Ownership:
			t.Owners = append(t.Owners, term)
		case *events.Rate:
			t.Rates[fact.Resource] = append(t.Rates[fact.Resource], term)
		case *events.Idle:
			t.Idles = append(t.Idles, term)
		case *events.Charge:
			t.Charges = append(t.Charges, term)
		case *events.Budget:
			t.Budgets = append(t.Budgets, term)
		}
	}
	for _, rivals := range append(slices.Collect(maps.Values(t.Rates)), t.Owners, t.Idles, t.Budgets) {
		slices.SortFunc(rivals, func(a, b Term) int {
			return cmp.Or(slices.Compare(strength(b), strength(a)), cmp.Compare(b.Sequence, a.Sequence))
		})
	}
	if t.Config != nil {
		t.Zone, err = calendar.ParseZone(t.Config.Zone)
	}
	return t, err
}

// ScopeOf returns that of any term. A charge holds for its instant, and the configuration always.
func ScopeOf(term Term) *events.Scope {
	switch fact := term.Event.Fact.(type) {
	case events.Scoped:
		return fact.Holds()
	case *events.Charge:
		return &events.Scope{From: fact.At, To: fact.At.Add(time.Millisecond)}
	}
	return &events.Scope{From: time.UnixMilli(0)}
}

// strength orders rival terms, all but for their place in the log.
func strength(term Term) []int64 {
	scope, one := ScopeOf(term), map[bool]int64{true: 1}
	return []int64{
		scope.Priority, one[scope.User != ""], int64(len(scope.Tags)), one[scope.Queue != ""] + int64(strings.Count(scope.Queue, ".")),
		one[scope.Label != nil], one[term.Event.Cluster != events.AllClusters], scope.From.UnixMilli(),
	}
}

// Forever is the end of what has none.
const Forever = math.MaxInt64

// Period returns when a term holds.
func Period(term Term) (from, to int64) {
	scope := ScopeOf(term)
	if scope.To.IsZero() {
		return scope.From.UnixMilli(), Forever
	}
	return scope.From.UnixMilli(), scope.To.UnixMilli()
}

// Overlaps reports whether a term holds at some time from one instant to just before another.
func Overlaps(term Term, from, to int64) bool {
	begins, ends := Period(term)
	return begins < to && from < ends
}

// Account is all of a container that terms look at. That of capacity has only a cluster and a label.
type Account struct {
	Cluster, Label, Queue, User string
	Tags                        map[string]string
}

// Meets reports whether the account meets a term's subject and conditions.
func (a *Account) Meets(term Term) bool {
	scope := ScopeOf(term)
	if (scope.User != "" && scope.User != a.User) || (scope.Label != nil && *scope.Label != a.Label) ||
		(term.Event.Cluster != events.AllClusters && term.Event.Cluster != a.Cluster) {
		return false
	}
	if below, within := strings.CutPrefix(a.Queue, scope.Queue); scope.Queue != "" && (!within || (below != "" && below[0] != '.')) {
		return false
	}
	for name, value := range scope.Tags {
		if a.Tags[name] != value {
			return false
		}
	}
	owner, names := term.Event.Fact.(*events.Ownership)
	return !names || a.TeamUnder(owner) != ""
}

// TeamUnder returns the team that a term gives the account, or "" if it can give none.
func (a *Account) TeamUnder(owner *events.Ownership) string {
	team := owner.Team
	switch tag, isTag := strings.CutPrefix(owner.TeamFrom, "tag."); {
	case isTag:
		team = a.Tags[tag]
	case owner.TeamFrom == "queue":
		team = a.Queue
	case owner.TeamFrom == "user":
		team = a.User
	}
	if team == events.Unassigned {
		return ""
	}
	return team
}

// Teams returns, with repeats, those that the terms name or would give some accounts.
func (t *Terms) Teams(accounts []*Account) (teams []string) {
	derived := map[string]bool{}
	for _, term := range t.All {
		switch fact := term.Event.Fact.(type) {
		case *events.Ownership:
			if teams = append(teams, fact.Team); fact.TeamFrom != "" && !derived[fact.TeamFrom] {
				derived[fact.TeamFrom] = true
				for _, a := range accounts {
					teams = append(teams, a.TeamUnder(fact))
				}
			}
		case *events.Idle:
			teams = append(teams, fact.Team)
		case *events.Charge:
			teams = append(teams, fact.Team)
		case *events.Budget:
			teams = append(teams, fact.Team)
		}
	}
	return slices.DeleteFunc(teams, func(team string) bool { return team == "" })
}

// Meeting returns those of some rivals that an account meets at some time in a window, the strongest first.
func (a *Account) Meeting(rivals []Term, from, to int64) (met []Term) {
	for _, term := range rivals {
		if a.Meets(term) && Overlaps(term, from, to) {
			met = append(met, term)
		}
	}
	return met
}

// winner returns the data of the strongest of some terms that holds at an instant, or nil.
func winner[Fact events.Fact](met []Term, at int64) (fact Fact) {
	if index := slices.IndexFunc(met, func(term Term) bool { return Overlaps(term, at, at+1) }); index >= 0 {
		fact, _ = met[index].Event.Fact.(Fact)
	}
	return fact
}

// changes returns, in order, a window's start and each instant inside it at which one of some terms begins or ends.
func changes(terms []Term, from, to int64) []int64 {
	instants := []int64{from}
	for _, term := range terms {
		begins, ends := Period(term)
		instants = append(instants, begins, ends)
	}
	slices.Sort(instants)
	return slices.DeleteFunc(slices.Compact(instants), func(at int64) bool { return at != from && (at < from || at >= to) })
}

// Month is a month of the billing zone.
type Month struct {
	Name     string // such as 2026-03
	From, To int64
}

// MonthAt returns the month that holds an instant.
func (t *Terms) MonthAt(at int64) Month {
	year, month, _ := time.UnixMilli(at).In(t.Zone).Date()
	return t.month(year, month)
}

// MonthNamed takes a valid name.
func (t *Terms) MonthNamed(name string) Month {
	first, _ := time.Parse("2006-01", name)
	return t.month(first.Year(), first.Month())
}

func (t *Terms) month(year int, month time.Month) Month {
	return Month{
		fmt.Sprintf("%04d-%02d", year, month), calendar.StartOfDay(year, month, 1, t.Zone).UnixMilli(), calendar.StartOfDay(year, month+1, 1, t.Zone).UnixMilli(),
	}
}

// Months returns those that a window touches.
func (t *Terms) Months(from, to int64) (months []Month) {
	for at := from; at < to; at = months[len(months)-1].To {
		month := t.MonthAt(at)
		if month.To <= at { // The clocks went back over the midnight with which the next began.
			month = t.MonthAt(at + 24*time.Hour.Milliseconds())
		}
		months = append(months, month)
	}
	return months
}
