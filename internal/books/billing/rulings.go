package billing

import (
	"maps"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/events"
)

// Ruling is a piece with the terms that won in it. Where a class merges all that come to the same, rulings explain one account.
type Ruling struct {
	Piece
	To          int64
	owner, idle []Term // one, or none
	rates       map[string][]Term
}

// Rulings cuts a window wherever a term that the account meets begins or ends.
func (t *Terms) Rulings(a *Account, from, to int64) (all []*Ruling) {
	owners, idles := a.Meeting(t.Owners, from, to), a.Meeting(t.Idles, from, to)
	rates := a.Meeting(slices.Concat(slices.Collect(maps.Values(t.Rates))...), from, to)
	bounds := append(changes(slices.Concat(owners, idles, rates), from, to), to)
	for i, at := range bounds[:len(bounds)-1] {
		strongest := func(rivals []Term) []Term {
			met := a.Meeting(rivals, at, at+1)
			return met[:min(len(met), 1)]
		}
		ruling := &Ruling{pieceOf(a, owners, rates, at), bounds[i+1], strongest(owners), strongest(idles), map[string][]Term{}}
		for resource := range ruling.Prices {
			ruling.rates[resource] = strongest(t.Rates[resource])
		}
		all = append(all, ruling)
	}
	return all
}

// Behind returns the terms that gave a resource's usage its team and its price.
func (r *Ruling) Behind(resource string) []Term { return slices.Concat(r.owner, r.rates[resource]) }

// Behind returns, with repeats, the terms that made a line of charges or of idle capacity in a window.
func (t *Terms) Behind(line Key, from, to int64) (found []Term) {
	if line.Kind == Charge {
		return slices.DeleteFunc(slices.Clone(t.Charges), func(term Term) bool {
			return !Overlaps(term, from, to) || term.Event.Fact.(*events.Charge).Team != line.Team || term.Event.Data.Reason != line.Reason
		})
	}
	for _, r := range t.Rulings(&Account{Cluster: line.Cluster, Label: line.Label}, from, to) {
		idle := winner[*events.Idle](r.idle, r.From)
		if idle != nil && r.Prices[line.Resource].Price == line.Price &&
			(idle.Policy == events.IdleShared || (idle.Policy == events.IdleSeparate && idle.Team == line.Team)) {
			found = slices.Concat(found, r.idle, r.rates[line.Resource])
		}
	}
	return found
}

// Unrounded returns what some usage adds to a line.
func Unrounded(line Key, used *big.Int) Figures {
	return Figures{secondsOf(line.Resource, used), costOf(line.Resource, used, line.Price)}
}
