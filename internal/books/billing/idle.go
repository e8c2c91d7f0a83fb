package billing

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

// pool is one label of one cluster, cut into stretches for each resource whose idle capacity may be billed.
type pool struct {
	stretches map[string][]*stretch
	cuts      []int64
}

// idleTerms is all that a stretch depends on. The price is empty if capacity has none.
type idleTerms struct {
	price        json.Number
	policy, team string
}

func (t idleTerms) billed() bool { return t.price != "" && t.policy != events.IdleNone }

type stretch struct {
	from int64
	idleTerms
	capacity big.Int
	used     map[string]*big.Int // by team
}

func (b *Bill) poolOf(class *Class) *pool {
	name := [2]string{class.Cluster, class.Label}
	if b.pools[name] == nil {
		b.pools[name] = newPool(b.terms, &Account{Cluster: class.Cluster, Label: class.Label}, b.from, b.to)
	}
	return b.pools[name]
}

func newPool(terms *Terms, capacity *Account, from, to int64) *pool {
	p, idles := &pool{stretches: map[string][]*stretch{}}, capacity.Meeting(terms.Idles, from, to)
	for resource, rivals := range terms.Rates {
		rates := capacity.Meeting(rivals, from, to)
		var all []*stretch
		for _, at := range changes(slices.Concat(rates, idles), from, to) {
			next := idleTerms{policy: events.IdleNone}
			if idle := winner[*events.Idle](idles, at); idle != nil {
				next.policy, next.team = idle.Policy, idle.Team
			}
			if rate := winner[*events.Rate](rates, at); rate != nil {
				next.price = rate.Price
			}
			if len(all) > 0 && all[len(all)-1].idleTerms == next {
				continue
			}
			if len(all) > 0 && (next.billed() || all[len(all)-1].billed()) {
				p.cuts = append(p.cuts, at)
			}
			all = append(all, &stretch{from: at, idleTerms: next})
		}
		p.stretches[resource] = all
	}
	return p
}

func (p *pool) add(from int64, team string, allocated, capacity Used) {
	for resource, all := range p.stretches {
		next, _ := slices.BinarySearchFunc(all, from+1, func(s *stretch, at int64) int { return cmp.Compare(s.from, at) })
		s := all[next-1]
		if allocated[resource] != nil {
			addTo(&s.used, team, allocated[resource])
		}
		if capacity[resource] != nil {
			s.capacity.Add(&s.capacity, capacity[resource])
		}
	}
}

// eachShare visits what each stretch gives each team. The amounts are rounded, and the seconds are not.
func (p *pool) eachShare(places int, visit func(team, resource string, price json.Number, share Figures)) {
	for resource, all := range p.stretches {
		for _, s := range all {
			used := new(big.Int)
			for _, own := range s.used {
				used.Add(used, own)
			}
			idle := new(big.Int).Sub(&s.capacity, used)
			if !s.billed() || idle.Sign() <= 0 {
				continue
			}
			seconds, pot := secondsOf(resource, idle), Round(costOf(resource, idle, s.price), places)
			if s.policy == events.IdleSeparate || used.Sign() == 0 {
				visit(s.team, resource, s.price, Figures{seconds, pot})
				continue
			}
			for team, amount := range apportion(pot, places, s.used, used) {
				part := new(big.Rat).SetFrac(s.used[team], used)
				visit(team, resource, s.price, Figures{part.Mul(part, seconds), amount})
			}
		}
	}
}

// apportion rounds each share down, and gives the minor units left over to the largest remainders.
func apportion(pot *big.Rat, places int, weights map[string]*big.Int, whole *big.Int) map[string]*big.Rat {
	perUnit := decimal.Power(places)
	minor := new(big.Rat).Mul(pot, new(big.Rat).SetInt(perUnit)).Num()
	shares, remainders, left := map[string]*big.Int{}, map[string]*big.Int{}, new(big.Int).Set(minor)
	for team, weight := range weights {
		shares[team], remainders[team] = new(big.Int).QuoRem(new(big.Int).Mul(minor, weight), whole, new(big.Int))
		left.Sub(left, shares[team])
	}
	amounts := map[string]*big.Rat{}
	for rank, team := range slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(remainders[b].Cmp(remainders[a]), cmp.Compare(a, b)) }) {
		if int64(rank) < left.Int64() {
			shares[team].Add(shares[team], big.NewInt(1))
		}
		amounts[team] = new(big.Rat).SetFrac(shares[team], perUnit)
	}
	return amounts
}
