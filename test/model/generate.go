package model

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// Dice makes seeded choices.
type Dice struct{ *rand.Rand }

// NewDice returns one of a seed's independent streams.
func NewDice(seed, stream uint64) Dice { return Dice{rand.New(rand.NewPCG(seed, stream))} }

// Chance is true in so many cases of a hundred.
func (d Dice) Chance(percent int) bool { return d.IntN(100) < percent }

// Pick returns one of the choices. Repeat a choice to make it likelier.
func Pick[Value any](d Dice, choices ...Value) Value { return choices[d.IntN(len(choices))] }

// The names that generated logs use. They are few, so that events collide, and some are prefixes of others
// or hold characters that mean something in SQL patterns and arrays.
var (
	Clusters = []string{"prod", "prod", "prod", "prod", "lab"}
	Nodes    = []string{"n1:8041", "n1:8041", "n1:8042", "n1", "n10"}
	Labels   = []string{"", "x", "x", "GPU", "default"}
	Queues   = []string{"root.a", "root.a", "root.a.b", "root.ab", "root", "r_ot.a", "adhoc"}
	Apps     = []string{"etl", "etl", "web", "a,{\"é\"}\\"}
	Users    = []string{"u1", "u2", "U3"}
	Tags     = []string{"team", "cost.centre"}
	Sources  = []string{"rm", "rm", "rm", "poll"}
	Imports  = []string{"", "", "i1", "i2"}
)

// Case is a generated log and what is needed to ask telling questions about it.
type Case struct {
	Records    []Record
	Zone       string      // has a change of clocks or a calendar edge among the instants
	Instants   []time.Time // the events' times, in order
	Containers []string
}

var scenes = []struct{ zone, edge string }{
	{"UTC", "2025-01-01T00:00:00Z"},
	{"UTC", "1970-01-02T00:00:00Z"},
	{"Europe/Berlin", "2024-03-31T01:00:00Z"},
	{"Europe/Berlin", "2024-10-27T01:00:00Z"},
	{"America/St_Johns", "2024-11-03T04:30:00Z"},
	{"America/Havana", "2024-11-03T05:00:00Z"},      // midnight comes twice
	{"America/Santiago", "2024-09-08T04:00:00Z"},    // midnight is skipped
	{"Australia/Lord_Howe", "2024-04-06T15:00:00Z"}, // the clocks move by half an hour
	{"Australia/Lord_Howe", "2024-10-05T15:30:00Z"},
	{"Asia/Kolkata", "2024-02-29T18:30:00Z"},
	{"Asia/Kathmandu", "2023-12-31T18:15:00Z"},
}

// fields is a JSON object whose values are encoded already.
type fields map[string]json.RawMessage

func raw[Value any](value Value) json.RawMessage { return json.RawMessage(text(value)) }

// draft is an event before it is spelt.
type draft struct {
	cluster, source, id, run string
	kind                     events.Type
	time                     time.Time
	inferred                 bool
	data                     fields
}

type generator struct {
	Dice
	Case
	drafts    int
	oddity    int // the percentage of amounts that are extreme or of unusual resources
	clock     int64
	delivered []draft
}

// Generate returns a hostile log of about one and a half times so many events, the same for the same seed.
func Generate(seed uint64, count int) Case {
	g := &generator{Dice: NewDice(seed, 0)}
	g.chooseInstants(max(2, count/Pick(g.Dice, 1, 2, 8)))
	g.clock = g.Instants[len(g.Instants)-1].Add(time.Minute).UnixMilli()
	return g.generate(count)
}

// GenerateAround is Generate with events from two days before an instant to most of a day after it, all recorded before it.
func GenerateAround(seed uint64, count int, now time.Time) Case {
	g := &generator{Dice: NewDice(seed, 0), Case: Case{Zone: "UTC"}, clock: now.Add(-3 * time.Hour).UnixMilli()}
	for range count {
		g.Instants = append(g.Instants, instant(now.UnixMilli()).Add(time.Duration(g.IntN(68)-48)*time.Hour))
	}
	slices.SortFunc(g.Instants, time.Time.Compare)
	return g.generate(count)
}

func (g *generator) generate(count int) Case {
	g.oddity = Pick(g.Dice, 0, 5, 25)
	for i := range max(2, count/Pick(g.Dice, 4, 7, 15)) {
		g.Containers = append(g.Containers, fmt.Sprint("c", i))
	}
	var drafts []draft
	for i := range count {
		drafts = append(drafts, g.draft(float64(i)/float64(count)))
	}
	g.deliver(drafts)
	return g.Case
}

func (g *generator) chooseInstants(count int) {
	scene := Pick(g.Dice, scenes...)
	edge, _ := time.Parse(time.RFC3339, scene.edge)
	const day = 24 * time.Hour
	units := []time.Duration{time.Millisecond, time.Second, 15 * time.Minute, time.Hour, 7 * time.Hour, day, 11 * day, 61 * day}
	units = units[g.IntN(3) : 3+g.IntN(len(units)-2)]
	for range count {
		unit := Pick(g.Dice, units...)
		t := edge.Add(unit * time.Duration(g.IntN(13)-6))
		if g.Chance(30) {
			t = t.Truncate(min(unit, day))
		}
		t = t.Add(Pick(g.Dice, 0, 0, -time.Millisecond, time.Millisecond, time.Duration(g.Int64N(int64(unit)))))
		g.Instants = append(g.Instants, instant(max(0, t.UnixMilli())))
	}
	slices.SortFunc(g.Instants, time.Time.Compare)
	g.Zone = scene.zone
}

// draft invents an event at some fraction of the way through the case's time.
// Containers come and go with that fraction; otherwise nearly every event would find its container released.
func (g *generator) draft(progress float64) draft {
	g.drafts++
	d := draft{
		cluster: Pick(g.Dice, Clusters...), source: Pick(g.Dice, Sources...), id: fmt.Sprint(g.drafts), run: Pick(g.Dice, Imports...),
		time: g.Instants[int(progress*float64(len(g.Instants)))], data: fields{},
	}
	switch roll := g.IntN(100); {
	case progress < 0.08 && roll < 80:
		g.nodeEvent(&d, events.NodeAdded)
	case roll < 27:
		g.nodeEvent(&d, Pick(g.Dice, events.NodeAdded, events.NodeAdded, events.NodeUpdated, events.NodeUpdated,
			events.NodeRemoved, events.ResourcesAdded, events.ResourcesRemoved))
	case roll < 39:
		g.configuration(&d)
	default:
		g.containerEvent(&d, progress*float64(len(g.Containers)))
	}
	return d
}

func (g *generator) maybe(d *draft, percent int, field string, value json.RawMessage) {
	if g.Chance(percent) {
		d.data[field] = value
	}
}

func (g *generator) label() json.RawMessage {
	label := Pick(g.Dice, Labels...)
	if label == "" {
		return raw(Pick(g.Dice, "", "<default>", "<DEFAULT_PARTITION>"))
	}
	return raw(Pick(g.Dice, label, label, " "+label+" "))
}

func (g *generator) nodeEvent(d *draft, kind events.Type) {
	d.kind, d.data["node"] = kind, raw(Pick(g.Dice, Nodes...))
	switch kind {
	case events.NodeAdded:
		d.data["resources"] = g.resources(8)
		g.maybe(d, 50, "label", g.label())
	case events.NodeUpdated:
		g.maybe(d, 30, "resources", g.resources(8))
		g.maybe(d, 60, "label", g.label())
		g.maybe(d, 40, "active", raw(g.Chance(50)))
	case events.NodeRemoved:
	default:
		d.data["resources"] = g.resources(4)
	}
	g.maybe(d, 10, "reason", raw("maintenance"))
}

func (g *generator) configuration(d *draft) {
	switch d.kind = Pick(g.Dice, events.LabelConfigured, events.QueueConfigured, events.QueueConfigured, events.ClusterConfigured); d.kind {
	case events.LabelConfigured:
		d.data["label"], d.data["exclusive"] = g.label(), raw(g.Chance(30))
	case events.QueueConfigured:
		d.data["queue"] = raw(Pick(g.Dice, Queues...))
		d.data["share"] = json.RawMessage(Pick(g.Dice, "0", "0.1", "0.5", "0.7", "1", "0.333333333333333333"))
		g.maybe(d, 60, "label", g.label())
	default:
		d.data["calculator"] = raw(Pick(g.Dice, events.CalculatorDominant, events.CalculatorMemory))
	}
}

// containerEvent gives the newer containers the earlier stages, mostly.
func (g *generator) containerEvent(d *draft, newest float64) {
	lifetime := []events.Type{
		events.ContainerRequested, events.ContainerReserved, events.ContainerAllocated, events.ContainerAllocated,
		events.ContainerAllocated, events.ContainerUpdated, events.ResourcesAdded, events.ResourcesRemoved,
		events.ContainerAllocated, events.ContainerUpdated, events.ContainerReleased, events.ContainerReleased,
	}
	age := g.IntN(len(lifetime))
	index := (int(newest) + len(g.Containers) - age/4) % len(g.Containers)
	if g.Chance(15) {
		index = g.IntN(len(g.Containers))
	}
	d.kind, d.data["container"] = lifetime[age], raw(g.Containers[index])
	g.maybe(d, 10, "name", raw(Pick(g.Dice, "driver", "executor")))
	switch d.kind {
	case events.ContainerReleased:
		d.inferred = g.Chance(30)
		g.maybe(d, 35, "resources", g.resources(4))
		g.maybe(d, 50, "reason", raw(Pick(g.Dice, events.ReasonPreempted, events.ReasonPreempted, "finished")))
	case events.ResourcesAdded, events.ResourcesRemoved:
		d.data["resources"] = g.resources(3)
	case events.ContainerUpdated:
		g.maybe(d, 50, "resources", g.resources(4))
		g.placeAndOwner(d, 25)
	default:
		d.inferred = g.Chance(5)
		d.data["resources"] = g.resources(4)
		if d.kind != events.ContainerRequested {
			g.maybe(d, 85, "node", raw(Pick(g.Dice, Nodes...)))
		}
		g.placeAndOwner(d, 55)
	}
}

func (g *generator) placeAndOwner(d *draft, percent int) {
	g.maybe(d, 25, "label", g.label())
	g.maybe(d, percent, "app", raw(Pick(g.Dice, Apps...)))
	g.maybe(d, percent, "user", raw(Pick(g.Dice, append([]string{""}, Users...)...)))
	g.maybe(d, percent, "queue", raw(Pick(g.Dice, Queues...)))
	tags := map[string]string{}
	for _, name := range Tags {
		if g.Chance(60) {
			tags[name] = Pick(g.Dice, "a", "b")
		}
	}
	g.maybe(d, percent, "tags", raw(tags))
}

func (g *generator) resources(most int) json.RawMessage {
	given := fields{}
	if g.Chance(90) {
		given[Pick(g.Dice, "cpu", "cpu", "vcores")] = raw(g.IntN(most + 1))
	}
	if g.Chance(80) {
		given["memory"] = raw(fmt.Sprint(g.IntN(most+1), "Gi"))
	}
	if g.Chance(15) {
		given[Pick(g.Dice, "gpu", "yarn.io/gpu")] = raw(Pick(g.Dice, "1", "2", "500m"))
	}
	if g.Chance(g.oddity) {
		given[Pick(g.Dice, "memory", "hugepages-2Mi")] = json.RawMessage(Pick(g.Dice, "1", "9223372036854775807", "9223372036854775806"))
	}
	if g.Chance(g.oddity) {
		given[Pick(g.Dice, "example.com/fpga", "Licence \"é\"")] = json.RawMessage(Pick(g.Dice, "0.001", "0.0004", "3", "9223372036854775.807"))
	}
	return raw(given)
}
