package imports

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Books is what planning asks of one snapshot of storage, about one cluster.
type Books interface {
	// Load fills in the cases' records.
	Load(cases []*Case) error
	// Places returns some of the places within a reach, and the cursor for the next, which is 0 at first and after the last.
	// The last has the nodes, so that containers go before the nodes that they are on.
	Places(reach Reach, cursor int64) (places []Place, next int64, err error)
}

// Place names a container, a node or a lone event that is to be settled.
type Place struct {
	Sequence  int64     `json:"-"`
	Container string    `json:"container,omitempty"`
	Node      string    `json:"node,omitempty"`
	Source    string    `json:"source,omitempty"`
	ID        string    `json:"id,omitempty"`
	Time      time.Time `json:"time,omitzero"`
}

// Subject returns what the place is part of.
func (p *Place) Subject() Subject {
	return SubjectOf(&events.Event{Source: p.Source, ID: p.ID, Data: events.Data{Container: p.Container, Node: p.Node}})
}

// Reach is all that may change, beyond the subjects of an input, when imports come or go.
type Reach struct {
	Imports   Catalog     // whatever they sent or hold
	Sightings []time.Time // the containers whose guessed end is at one of these
	Nodes     bool
}

// Reach returns what a draft, which may be nil, and the going of some imports bear on.
func (c Catalog) Reach(draft *Import, going Catalog) Reach {
	changing := slices.Clone(going)
	if draft != nil {
		changing = append(changing, draft)
	}
	return Reach{going, c.sightings(changing...), listsNodes(changing...)}
}

// Entry describes an import to an importer.
type Entry struct {
	Import   string          `json:"import"`
	Stands   bool            `json:"stands"`
	LeftOver bool            `json:"left_over" doc:"It was interrupted or withdrawn, and the books may still show it."`
	Start    json.RawMessage `json:"start,omitempty" doc:"Its import.started event."`
}

// Entries describes a cluster's imports.
func (c Catalog) Entries(cluster string) (entries []Entry, err error) {
	entries = make([]Entry, len(c))
	for at, i := range c {
		entries[at] = Entry{Import: i.ID, Stands: !i.LeftOver() && i.Shows(), LeftOver: i.LeftOver()}
		if i.ImportStart == nil {
			continue
		}
		entries[at].Stands = i.Stands()
		if entries[at].Start, err = events.Encode(NewFact(cluster, events.ImportStarted, i.ImportStart, i.StartedAt)); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Request asks how the books must change for a part of an input. Nothing is recorded.
type Request struct {
	Cluster string          `json:"cluster"`
	Start   json.RawMessage `json:"start,omitempty" doc:"The import.started event. Without it, the answer has only the holders."`
	Without []string        `json:"without,omitempty" doc:"The imports that it replaces."`

	Events []json.RawMessage `json:"events,omitempty" doc:"All that the input tells of some runs, containers and nodes."`
	Places []Place           `json:"places,omitempty" doc:"What is to be settled although the input does not tell of it."`
	Zone   string            `json:"tz,omitempty" doc:"The zone of the months."`
	Usage  bool              `json:"usage,omitempty" doc:"Whether to give the whole change in usage."`

	Going  []string `json:"going,omitempty" doc:"For /v1/imports/places: the imports that are being cleared."`
	Cursor int64    `json:"cursor,omitempty" doc:"For /v1/imports/places."`
}

// Places is a page of what a request must settle beside its events.
type Places struct {
	Places []Place `json:"places"`
	Next   int64   `json:"next,omitempty"`
}

// Plan is the answer to a Request.
type Plan struct {
	Sequence int64    `json:"sequence"`
	Clash    *Clash   `json:"clash,omitempty" doc:"Why the input cannot be imported."`
	Fates    string   `json:"fates" doc:"A letter for each event: n is new, r was voided and is sent again, k is known, b is known and comes back among the adds, s is sent as superseded."`
	Holds    []int64  `json:"holds,omitempty" doc:"The sequences of the known events."`
	Holders  []string `json:"holders,omitempty" doc:"The standing imports that have any of the events; an empty one is a sender that made none."`

	Leading  []json.RawMessage `json:"leading,omitempty" doc:"The voids to send first."`
	Adds     []json.RawMessage `json:"adds,omitempty" doc:"The events to send with the input's."`
	Trailing []json.RawMessage `json:"trailing,omitempty" doc:"The voids to send last."`
	// NeedsAdmin is the first void that only an admin may send. The server leaves it out for an admin.
	NeedsAdmin string `json:"needs_admin,omitempty" doc:"What is in the way, if the caller may not send the voids."`

	Touch Touch `json:"touch,omitempty" doc:"When the voids and the adds bear on, by quarters of an hour."`

	Corrected      int                  `json:"corrected" doc:"The runs and containers of which more than a guess is taken back."`
	Overruled      int                  `json:"overruled" doc:"Those that newer inputs tell otherwise."`
	CorrectedUsage []report.MonthChange `json:"corrected_usage,omitempty"`
	Usage          []report.MonthChange `json:"usage,omitempty"`
}

// Draft returns the import that an import.started event begins.
func Draft(start *events.Event) (*Import, error) {
	fact, ok := start.Fact.(*events.ImportStart)
	if !ok {
		return nil, errors.New("is not an import.started event")
	}
	return &Import{ID: fact.Import, ImportStart: fact, StartedAt: start.Time, Order: newest, Finished: true}, nil
}

const newest = 1<<63 - 1

// cases gathers events and places by subject, and says where each case's events were.
func cases(told []*events.Event, places []Place) (all []*Case, indexes [][]int) {
	bySubject := make(map[Subject]int, len(told)/2+len(places))
	caseOf := func(subject Subject) int {
		at, seen := bySubject[subject]
		if !seen {
			at, all, indexes = len(all), append(all, &Case{Subject: subject}), append(indexes, nil)
			bySubject[subject] = at
		}
		return at
	}
	for i, e := range told {
		at := caseOf(SubjectOf(e))
		all[at].Told, indexes[at] = append(all[at].Told, e), append(indexes[at], i)
		all[at].widen(e.Data.Container, e.Time)
	}
	for _, place := range places {
		all[caseOf(place.Subject())].widen(place.Container, place.Time)
	}
	return all, indexes
}

// Holders returns the standing imports that have any of some events, with "" for a sender that made none.
func Holders(books Books, catalog Catalog, told []*events.Event) (holders []string, err error) {
	all, _ := cases(told, nil)
	if err := books.Load(all); err != nil {
		return nil, err
	}
	planner := NewPlanner(catalog, nil, "")
	for _, c := range all {
		said := planner.gather(c.history(), len(c.Told))
		for _, e := range c.Told {
			one := said.of(e)
			if one.fixed && len(one.tellers) == 0 {
				holders = append(holders, "")
			}
			for _, teller := range one.tellers {
				holders = append(holders, teller.ID)
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders), nil
}

// Plan settles some of an input's events, and some places. The usage, which may be nil, takes the whole change.
func (p *Planner) Plan(books Books, told []*events.Event, places []Place, usage, corrections *Usage) (*Plan, error) {
	all, indexes := cases(told, places)
	if err := books.Load(all); err != nil {
		return nil, err
	}
	plan, fates, batch := new(Plan), make([]byte, len(told)), new(Batch)
	var changes []*Change
	for at, c := range all {
		change, err := p.settle(c)
		if clash, ok := errors.AsType[*Clash](err); ok {
			return &Plan{Clash: clash}, nil
		}
		for i, fate := range change.Fates {
			fates[indexes[at][i]] = byte(fate)
		}
		plan.Holds, plan.Overruled = append(plan.Holds, change.Holds...), plan.Overruled+change.Overruled
		batch.add(p, change)
		changes = append(changes, change)
	}
	usage.add(changes)
	changes = slices.DeleteFunc(changes, func(c *Change) bool { return !c.corrects() })
	corrections.add(changes)
	plan.Fates, plan.Corrected, plan.CorrectedUsage, plan.Usage = string(fates), len(changes), corrections.Months(), usage.Months()
	if at := slices.IndexFunc(batch.Voided, func(r *Record) bool { return !IsGuess(r.Event) }); at >= 0 {
		plan.NeedsAdmin = describe(batch.Voided[at])
	}
	plan.Touch = batch.Touch()
	var errs [3]error
	plan.Leading, errs[0] = encodeAll(batch.leading)
	plan.Adds, errs[1] = encodeAll(batch.adds)
	plan.Trailing, errs[2] = encodeAll(batch.trailing)
	return plan, errors.Join(errs[:]...)
}
