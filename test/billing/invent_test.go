package billing

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/allocledger/allocledger/test/model"
)

var (
	clusters  = []string{"east", "west"}
	labels    = []string{"", "fast"}
	resources = []string{"cpu", "memory", "gpu"}
	queues    = []string{"", "root", "root.a", "root.a.x", "root.ab", "root.b"}
	users     = []string{"", "u1", "u2", "web"}
	teams     = []string{"web", "Web", "ml", "é"}
	tagSets   = []map[string]string{nil, nil, {"project": "ml"}, {"project": "p"}, {"stage": "prod"}, {"project": "p", "stage": "prod"}}
	prices    = []string{"0", "0.005", "0.0371", "1", "1.00", "2.5", "0.000000000007", "1234.567"}
)

const monthCount = 3

// fact is an event that can be voided, with the holding that it begins or ends, or its term.
type fact struct {
	id, cluster  string
	begins, ends *holding
	term         *term
}

// inventor makes events, and knows what stands after them.
type inventor struct {
	model.Dice
	first    time.Time // the start of the first month, in the billing zone
	places   int
	standing []fact
	unsent   [][]byte
	count    int
}

func (v *inventor) month(index int) time.Time { return v.first.AddDate(0, index, 0) }

// instant is often one that others have too, or at the very edge of a month.
func (v *inventor) instant() time.Time {
	switch v.IntN(4) {
	case 0:
		return v.month(v.IntN(monthCount)).Add(model.Pick(v.Dice, 0, 0, 0, -time.Millisecond, time.Millisecond, time.Hour))
	case 1:
		return v.first.AddDate(0, 0, 9*v.IntN(10))
	}
	return v.first.Add(time.Duration(v.Int64N(100*24*3600_000)-5*24*3600_000) * time.Millisecond)
}

func (v *inventor) period() (from, to time.Time) {
	for !from.Before(to) {
		from, to = v.instant(), v.instant()
	}
	return from, to
}

func (v *inventor) emit(f fact, kind string, at time.Time, data any) {
	v.count++
	f.id = strconv.Itoa(v.count)
	event, _ := json.Marshal(map[string]any{"specversion": "1.0", "source": "s", "id": f.id, "subject": f.cluster, "type": kind, "time": at, "data": data})
	if v.unsent = append(v.unsent, event); f.begins != nil || f.ends != nil || f.term != nil {
		v.standing = append(v.standing, f)
	}
}

func (v *inventor) addHolding(capacity bool) {
	h := &holding{cluster: model.Pick(v.Dice, clusters...), label: model.Pick(v.Dice, labels...), capacity: capacity, size: map[string]*big.Rat{}}
	h.from, h.to = v.period()
	sizes, name := map[string]string{}, fmt.Sprint("h", v.count)
	for _, resource := range resources[:1+v.IntN(len(resources))] {
		size := model.Pick(v.Dice, "0.125", "1", "1", "3", "7")
		if capacity {
			size = model.Pick(v.Dice, "2", "16", "16")
		}
		h.size[resource], sizes[resource] = exactly(size), size+map[string]string{"memory": "Gi"}[resource]
	}
	if capacity {
		v.emit(fact{cluster: h.cluster, begins: h}, "node.added", h.from, map[string]any{"node": name, "label": h.label, "resources": sizes})
		if v.Chance(40) {
			v.emit(fact{cluster: h.cluster, ends: h}, "node.removed", h.to, map[string]any{"node": name})
		}
		return
	}
	h.queue, h.user, h.tags, h.preempted = model.Pick(v.Dice, queues...), model.Pick(v.Dice, users...), model.Pick(v.Dice, tagSets...), v.Chance(25)
	data := map[string]any{"container": name, "label": h.label, "resources": sizes, "queue": h.queue, "user": h.user}
	if h.tags != nil {
		data["tags"] = h.tags
	}
	v.emit(fact{cluster: h.cluster, begins: h}, "container.allocated", h.from, data)
	v.emit(fact{cluster: h.cluster, ends: h}, "container.released", h.to,
		map[string]any{"container": name, "reason": map[bool]string{true: "preempted", false: "completed"}[h.preempted]})
}

func (v *inventor) addTerm() {
	t := &term{kind: model.Pick(v.Dice, "owner.set", "owner.set", "rate.set", "rate.set", "rate.set", "idle.set", "charge.added"), cluster: "*"}
	if t.kind == "charge.added" {
		t.At, t.Team, t.Reason, t.Amount = v.instant(), model.Pick(v.Dice, teams[:2]...), model.Pick(v.Dice, "fee", "credit"), model.Pick(v.Dice, "5", "-5", "0.005", "-12.345")
	} else {
		v.scope(t)
	}
	switch {
	case t.kind == "owner.set" && v.Chance(25):
		t.TeamFrom = model.Pick(v.Dice, "queue", "user", "tag.project")
	case t.kind == "owner.set":
		t.Team = model.Pick(v.Dice, teams...)
	case t.kind == "idle.set":
		t.Policy, t.Team = model.Pick(v.Dice, "none", "separate", "shared", "shared", "shared"), model.Pick(v.Dice, "", "ml", "platform")
	case t.kind == "rate.set":
		t.Resource, t.Price, t.PreemptedPrice = model.Pick(v.Dice, resources...), model.Pick(v.Dice, prices...), model.Pick(v.Dice, "", "", "0", "1", "0.015")
	}
	v.emit(fact{cluster: t.cluster, term: t}, t.kind, v.instant(), t)
}

func (v *inventor) scope(t *term) {
	if t.From, t.To = v.period(); v.Chance(60) {
		t.To = time.Time{}
	}
	if v.Chance(40) {
		t.From = v.month(-1)
	}
	t.cluster, t.Priority = model.Pick(v.Dice, "*", "*", "*", "east", "west"), model.Pick(v.Dice, 0, 0, 0, 0, 0, 1, -1)
	if v.Chance(30) {
		t.Label = new(model.Pick(v.Dice, labels...))
	}
	if t.kind == "idle.set" {
		return
	}
	if v.Chance(30) {
		t.Queue = model.Pick(v.Dice, queues...)
	}
	if v.Chance(20) {
		t.User = model.Pick(v.Dice, users...)
	}
	if v.Chance(25) {
		t.Tags = model.Pick(v.Dice, tagSets...)
	}
}

func (v *inventor) void() {
	at := v.IntN(len(v.standing))
	target := v.standing[at]
	v.standing = slices.Delete(v.standing, at, at+1)
	v.emit(fact{cluster: target.cluster}, "event.voided", v.instant(), map[string]string{"source": "s", "id": target.id, "reason": "a mistake"})
}

// invent adds so many holdings, terms and voids, which fall in closed months as readily as in open ones.
func (v *inventor) invent(count int) {
	for range count {
		switch roll := v.IntN(20); {
		case roll < 9:
			v.addHolding(roll < 2)
		case roll < 18 || len(v.standing) == 0:
			v.addTerm()
		default:
			v.void()
		}
	}
}

func (v *inventor) world() world {
	w := world{places: v.places}
	for _, f := range v.standing {
		if f.term != nil {
			w.terms = append(w.terms, *f.term)
		} else if f.begins != nil {
			h := *f.begins
			if !slices.ContainsFunc(v.standing, func(end fact) bool { return end.ends == f.begins }) {
				h.to, h.preempted = time.Time{}, false
			}
			w.holdings = append(w.holdings, h)
		}
	}
	return w
}
