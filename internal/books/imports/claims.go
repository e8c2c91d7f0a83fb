package imports

import (
	"slices"

	"github.com/allocledger/allocledger/events"
)

// claim is one event, however often it was recorded, and who stands behind it.
type claim struct {
	event    *events.Event
	standing *Record
	held     *Record // the first record of it that an import can hold
	tellers  []*Import
	// fixed says that it was sent as it is, outside of any import or in a file of events. No input overrules it.
	fixed bool
	// retracted says that somebody voided it on purpose.
	retracted bool
	told      bool // by the draft
	wanted    bool
}

type identity struct{ source, id string }

func identityOf(e *events.Event) identity { return identity{e.Source, e.ID} }

// claims are all that has been said of one subject, in the order in which it was first said.
type claims struct {
	all        []*claim
	byIdentity map[identity][]*claim
	// takenBack holds the latest guessed end of each container that somebody voided, having seen it run on.
	takenBack map[string]*events.Event
}

func (c *claims) of(e *events.Event) *claim {
	same := c.byIdentity[identityOf(e)]
	if at := slices.IndexFunc(same, func(old *claim) bool { return old.event == e || events.SameContent(old.event, e) }); at >= 0 {
		return same[at]
	}
	added := &claim{event: e}
	c.all, c.byIdentity[identityOf(e)] = append(c.all, added), append(same, added)
	return added
}

// aspect is what a void on purpose speaks of. It also rules out what older inputs told of the same, or that would come back in its place.
type aspect struct {
	container string
	kind      events.Type
	identity
}

func aspectOf(e *events.Event) aspect {
	if e.Data.Container != "" && (IsStart(e) || isEnd(e)) {
		return aspect{e.Data.Container, e.Type, identity{source: e.Source}}
	}
	return aspect{identity: identityOf(e)}
}

// gather reads a subject's records, which are in order of sequence.
func (p *Planner) gather(records []Record, told int) *claims {
	c := &claims{byIdentity: make(map[identity][]*claim, max(len(records), told))}
	retractedAt := map[aspect]int64{}
	for _, r := range records {
		if r.Void == nil || !p.isOnPurpose(r.Void) {
			continue
		}
		retractedAt[aspectOf(r.Event)] = max(retractedAt[aspectOf(r.Event)], r.Void.Sequence)
		if name := r.Event.Data.Container; isLastSight(r.Event) && (c.takenBack[name] == nil || r.Event.Time.After(c.takenBack[name].Time)) {
			if c.takenBack == nil {
				c.takenBack = map[string]*events.Event{}
			}
			c.takenBack[name] = r.Event
		}
	}
	for i := range records {
		r := &records[i]
		said := c.of(r.Event)
		if r.Stands() {
			said.standing = r
		} else if r.Sequence < retractedAt[aspectOf(r.Event)] {
			said.retracted = true
			continue
		}
		if said.held == nil {
			said.held = r
		}
		said.fixed = said.fixed || r.Event.Import == ""
		for _, teller := range p.tellersOf(r) {
			if teller.ImportStart != nil && teller.reading(r.Event.Source) == nil && !events.LatestRules.Supersedes(r.Event) {
				said.fixed = true
			}
			said.tellers = append(said.tellers, teller)
		}
	}
	return c
}

// isOnPurpose holds for a void that no change in the standing imports undoes.
func (p *Planner) isOnPurpose(void *Record) bool {
	return !isSettlingVoid(void.Event) && (void.Event.Import == "" || len(p.tellersOf(void)) > 0)
}

// tellersOf returns the standing imports that sent a record or hold it.
func (p *Planner) tellersOf(r *Record) (tellers []*Import) {
	if id := idOf(r.Event.Import); id != "" && !isSettlement(r.Event) {
		if p.byID[id] == nil {
			p.byID[id] = &Import{ID: id}
		}
		if p.byID[id].standsBehind(r.Sequence) {
			tellers = append(tellers, p.byID[id])
		}
	}
	for _, i := range p.standing {
		if last := len(i.Holds) - 1; last >= 0 && i.Holds[last].Last >= r.Sequence && i.Holds.Has(r.Sequence) {
			tellers = append(tellers, i)
		}
	}
	return tellers
}

// tellings sorts claims by who told them. Imports that are not on record sent only what was new, so they make one telling together.
func tellings(claims []*claim) (all []*telling) {
	var tellers []*Import
	var told [][]*events.Event
	places := map[*events.ImportStart]int{}
	for _, said := range claims {
		for _, teller := range said.tellers {
			if teller.ImportStart != nil && teller.reading(said.event.Source) == nil {
				continue
			}
			at, seen := places[teller.ImportStart]
			if !seen {
				at, tellers, told = len(tellers), append(tellers, teller), append(told, nil)
				places[teller.ImportStart] = at
			}
			if last := len(told[at]) - 1; last < 0 || told[at][last] != said.event {
				told[at] = append(told[at], said.event)
			}
		}
	}
	for at, teller := range tellers {
		all = append(all, split(teller, teller.reading(told[at][0].Source), told[at])...)
	}
	return all
}
