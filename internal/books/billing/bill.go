package billing

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/events"
)

// Bill adds up one window. It must be given all usage and capacity of its clusters, since idle depends on all of it.
type Bill struct {
	*Classifier
	terms *Terms
	month string
	used  map[Key]*big.Int
	pools map[[2]string]*pool // by cluster and label
}

// NewBill returns an empty one, whose lines name a month. Billing must be configured.
func (t *Terms) NewBill(month string, from, to int64) *Bill {
	b := &Bill{Classifier: t.Classifier(from, to, true), terms: t, month: month, pools: map[[2]string]*pool{}}
	b.to = to
	return b
}

// Cuts returns the instants at which a class's usage must be cut before it is added.
func (b *Bill) Cuts(class *Class) []int64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(class.Cuts(), b.poolOf(class).cuts))))
}

// Add takes what a class held from an instant until its next cut.
func (b *Bill) Add(class *Class, from int64, allocated, preempted, capacity Used) {
	piece := class.At(from)
	piece.Each(allocated, preempted, func(kind, resource string, price json.Number, used *big.Int) {
		addTo(&b.used, Key{Month: b.month, Team: piece.Team, Kind: kind, Cluster: class.Cluster, Label: class.Label, Resource: resource, Price: price}, used)
	})
	b.poolOf(class).add(from, piece.Team, allocated, capacity)
}

// Lines returns those of all that was added, and those of the window's charges.
func (b *Bill) Lines() Lines {
	lines, places := Lines{}, b.terms.Config.Places()
	for key, used := range b.used {
		lines.Add(key, Figures{secondsOf(key.Resource, used), Round(costOf(key.Resource, used, key.Price), places)})
	}
	unrounded := Lines{}
	for name, p := range b.pools {
		p.eachShare(places, func(team, resource string, price json.Number, share Figures) {
			unrounded.Add(Key{Month: b.month, Team: team, Kind: Idle, Cluster: name[0], Label: name[1], Resource: resource, Price: price}, share)
		})
	}
	for _, term := range b.terms.Charges {
		if charge := term.Event.Fact.(*events.Charge); Overlaps(term, b.from, b.to) {
			unrounded.Add(Key{Month: b.month, Team: charge.Team, Kind: Charge, Reason: term.Event.Data.Reason}, Figures{new(big.Rat), Exactly(charge.Amount)})
		}
	}
	for key, figures := range unrounded {
		const secondsPlaces = 9
		lines.Add(key, Figures{Round(figures.Seconds, secondsPlaces), Round(figures.Amount, places)})
	}
	return lines
}
