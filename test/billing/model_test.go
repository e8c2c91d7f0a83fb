package billing

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
)

// This file reads docs/billing.md as plainly as it can, and shares no code with the product.

// holding is a container or, if it is capacity, a node. Its end is zero if it has none.
type holding struct {
	cluster, label, queue, user string
	tags                        map[string]string
	size                        map[string]*big.Rat // in cores, GiB and devices
	from, to                    time.Time
	capacity, preempted         bool
}

type term struct {
	kind, cluster  string
	From           time.Time         `json:"from,omitzero"`
	To             time.Time         `json:"to,omitzero"`
	At             time.Time         `json:"at,omitzero"`
	Priority       int               `json:"priority,omitempty"`
	Label          *string           `json:"label,omitempty"`
	Queue          string            `json:"queue,omitempty"`
	User           string            `json:"user,omitempty"`
	Tags           map[string]string `json:"tags,omitempty"`
	Team           string            `json:"team,omitempty"`
	TeamFrom       string            `json:"team_from,omitempty"`
	Resource       string            `json:"resource,omitempty"`
	Price          string            `json:"price,omitempty"`
	PreemptedPrice string            `json:"preempted_price,omitempty"`
	Policy         string            `json:"policy,omitempty"`
	Amount         string            `json:"amount,omitempty"`
	Reason         string            `json:"reason,omitempty"`
}

// world is what stands at one sequence. Its terms are in the order of the log.
type world struct {
	places   int
	holdings []holding
	terms    []term
}

type key struct{ Month, Team, Kind, Cluster, Label, Resource, Price, Reason string }

type figures struct{ seconds, amount *big.Rat }

type lines map[key]figures

func (l lines) add(k key, seconds, amount *big.Rat) {
	if was, ok := l[k]; ok {
		seconds, amount = plus(seconds, was.seconds), plus(amount, was.amount)
	}
	if l[k] = (figures{seconds, amount}); seconds.Sign() == 0 && amount.Sign() == 0 {
		delete(l, k)
	}
}

func (l lines) include(other lines, sign int64) {
	for k, f := range other {
		l.add(k, times(f.seconds, big.NewRat(sign, 1)), times(f.amount, big.NewRat(sign, 1)))
	}
}

func exactly[Text ~string](text Text) *big.Rat {
	value, _ := new(big.Rat).SetString(cmp.Or(string(text), "0"))
	return value
}

func plus(a, b *big.Rat) *big.Rat  { return new(big.Rat).Add(cmp.Or(a, exactly("")), b) }
func minus(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func over(a, b *big.Rat) *big.Rat  { return new(big.Rat).Quo(a, b) }

// rounded relies on FloatString, which rounds halves away from zero.
func rounded(value *big.Rat, places int) *big.Rat { return exactly(value.FloatString(places)) }

// byValue spells equal prices alike.
func byValue[Text ~string](price Text) string {
	if price == "" {
		return ""
	}
	return exactly(price).RatString()
}

func secondsIn(resource string, hours *big.Rat) *big.Rat {
	if resource == "memory" {
		return times(hours, big.NewRat(3600<<30, 1))
	}
	return times(hours, big.NewRat(3600, 1))
}

func during(at, from, to time.Time) bool { return !at.Before(from) && (to.IsZero() || at.Before(to)) }

func (t term) teamOf(h holding) string {
	return cmp.Or(t.Team, map[string]string{"queue": h.queue, "user": h.user, "tag.project": h.tags["project"]}[t.TeamFrom])
}

func (t term) matches(h holding) bool {
	for name, value := range t.Tags {
		if h.tags[name] != value {
			return false
		}
	}
	return (t.cluster == "*" || t.cluster == h.cluster) && (t.Label == nil || *t.Label == h.label) && (t.User == "" || t.User == h.user) &&
		(t.Queue == "" || strings.HasPrefix(h.queue+".", t.Queue+".")) && (t.TeamFrom == "" || t.teamOf(h) != "")
}

func (t term) rank() []int64 {
	count := map[bool]int64{true: 1}
	depth := len(strings.FieldsFunc(t.Queue, func(r rune) bool { return r == '.' }))
	return []int64{int64(t.Priority), count[t.User != ""], int64(len(t.Tags)), int64(depth), count[t.Label != nil], count[t.cluster != "*"], t.From.UnixMilli()}
}

// winner returns an empty term if none matches.
func (w world) winner(kind, resource string, h holding, at time.Time) (best term) {
	for _, t := range w.terms {
		if t.kind == kind && t.Resource == resource && during(at, t.From, t.To) && t.matches(h) && (best.kind == "" || slices.Compare(t.rank(), best.rank()) >= 0) {
			best = t
		}
	}
	return best
}

// slices visits the stretches of a window in which nothing at all changes.
func (w world) slices(from, to time.Time, visit func(at time.Time, hours *big.Rat)) {
	instants := []time.Time{from, to}
	for _, h := range w.holdings {
		instants = append(instants, h.from, h.to)
	}
	for _, t := range w.terms {
		instants = append(instants, t.From, t.To)
	}
	slices.SortFunc(instants, time.Time.Compare)
	for i, at := range instants[:len(instants)-1] {
		if length := instants[i+1].Sub(at); length > 0 && during(at, from, to) {
			visit(at, big.NewRat(length.Milliseconds(), 3600_000))
		}
	}
}

// used gives the unit-hours of each line that is not of idle or a charge.
func (w world) used(from, to time.Time) map[key]*big.Rat {
	used := map[key]*big.Rat{}
	w.slices(from, to, func(at time.Time, hours *big.Rat) {
		for _, h := range w.holdings {
			for resource, size := range h.size {
				if h.capacity || !during(at, h.from, h.to) {
					continue
				}
				rate := w.winner("rate.set", resource, h, at)
				k := key{from.Format("2006-01"), w.winner("owner.set", "", h, at).teamOf(h), "usage", h.cluster, h.label, resource, byValue(rate.Price), ""}
				if rate.Price == "" {
					k.Kind = "unpriced"
				} else if h.preempted && rate.PreemptedPrice != "" {
					k.Kind, k.Price = "preempted", byValue(rate.PreemptedPrice)
				}
				used[k] = plus(used[k], times(size, hours))
			}
		}
	})
	return used
}

func (w world) bill(month time.Time) lines {
	end, name, unrounded := month.AddDate(0, 1, 0), month.Format("2006-01"), lines{}
	for k, hours := range w.used(month, end) {
		unrounded.add(k, secondsIn(k.Resource, hours), times(hours, exactly(k.Price)))
	}
	for _, t := range w.terms {
		if t.kind == "charge.added" && during(t.At, month, end) {
			unrounded.add(key{Month: name, Team: t.Team, Kind: "charge", Reason: t.Reason}, exactly(""), exactly(t.Amount))
		}
	}
	for _, cluster := range clusters {
		for _, label := range labels {
			for _, resource := range resources {
				for _, s := range w.stretches(holding{cluster: cluster, label: label}, resource, month, end) {
					s.share(w.places, func(team string, hours, amount *big.Rat) {
						unrounded.add(key{name, team, "idle", cluster, label, resource, s.price, ""}, secondsIn(resource, hours), amount)
					})
				}
			}
		}
	}
	bill := lines{}
	for k, f := range unrounded {
		bill.add(k, rounded(f.seconds, 9), rounded(f.amount, w.places))
	}
	return bill
}

type stretch struct {
	price, policy, payer string
	capacity, allocated  *big.Rat
	byTeam               map[string]*big.Rat
}

func (w world) stretches(pool holding, resource string, from, to time.Time) (all []*stretch) {
	s := new(stretch)
	w.slices(from, to, func(at time.Time, hours *big.Rat) {
		idle, price := w.winner("idle.set", "", pool, at), byValue(w.winner("rate.set", resource, pool, at).Price)
		if policy := cmp.Or(idle.Policy, "none"); s.price != price || s.policy != policy || s.payer != idle.Team {
			s = &stretch{price, policy, idle.Team, exactly(""), exactly(""), map[string]*big.Rat{}}
			all = append(all, s)
		}
		for _, h := range w.holdings {
			if h.cluster != pool.cluster || h.label != pool.label || h.size[resource] == nil || !during(at, h.from, h.to) {
				continue
			}
			if part := times(h.size[resource], hours); h.capacity {
				s.capacity = plus(s.capacity, part)
			} else {
				team := w.winner("owner.set", "", h, at).teamOf(h)
				s.allocated, s.byTeam[team] = plus(s.allocated, part), plus(s.byTeam[team], part)
			}
		}
	})
	return all
}

func (s *stretch) share(places int, give func(team string, hours, amount *big.Rat)) {
	idle := minus(s.capacity, s.allocated)
	if s.price == "" || s.policy == "none" || idle.Sign() <= 0 {
		return
	}
	pot := rounded(times(idle, exactly(s.price)), places)
	if s.policy == "separate" || len(s.byTeam) == 0 {
		give(s.payer, idle, pot)
		return
	}
	minor, left, remainders := over(exactly("1"), exactly("1"+strings.Repeat("0", places))), pot, map[string]*big.Rat{}
	for team, used := range s.byTeam {
		exact := times(pot, over(used, s.allocated))
		down := rounded(exact, places)
		if down.Cmp(exact) > 0 {
			down = minus(down, minor)
		}
		give(team, times(idle, over(used, s.allocated)), down)
		left, remainders[team] = minus(left, down), minus(exact, down)
	}
	teams := slices.Sorted(maps.Keys(remainders))
	slices.SortStableFunc(teams, func(a, b string) int { return remainders[b].Cmp(remainders[a]) })
	for i := 0; left.Sign() > 0; i, left = i+1, minus(left, minor) {
		give(teams[i], exactly(""), minor)
	}
}
