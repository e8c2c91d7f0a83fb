package imports

import (
	"cmp"
	"slices"

	"github.com/allocledger/allocledger/events"
)

// Planner works out how the books must change for them to follow a catalog.
type Planner struct {
	standing Catalog
	byID     map[string]*Import
	watches  map[sight]watch
	draft    *Import
	command  string
	reason   string
}

// NewPlanner returns a planner for one command. The draft is the import that is being made, or nil.
// The reason goes into the voids.
func NewPlanner(catalog Catalog, draft *Import, reason string) *Planner {
	p := &Planner{byID: map[string]*Import{}, watches: map[sight]watch{}, draft: draft, command: randomID("void"), reason: reason}
	for _, i := range catalog {
		if p.byID[i.ID] = i; i.Stands() {
			p.standing = append(p.standing, i)
		}
	}
	if draft != nil {
		if same := p.standing.repeated(draft.Digest); same != nil {
			draft.Order = same.Order
		}
		p.standing, p.command = append(p.standing, draft), draft.ID
	}
	return p
}

// repeated returns the standing import of the same files with the same settings, or nil.
func (c Catalog) repeated(digest string) *Import {
	return find(c, func(i *Import) bool { return i.ImportStart != nil && i.Stands() && i.Digest == digest })
}

// Fate is what becomes of an event of the input.
type Fate byte

// The fates.
const (
	New        Fate = 'n' // it is sent
	Revived    Fate = 'r' // it is sent, though somebody voided it before
	Known      Fate = 'k' // the log has it
	Restored   Fate = 'b' // the log has it, but it does not stand, and comes back among the adds
	Superseded Fate = 's' // it is sent only to be kept, since a newer input tells it otherwise
)

// Change is what must be recorded about one subject.
type Change struct {
	Fates []Fate  // of what the case told
	Holds []int64 // the records that are Known

	Voids []*Record
	Adds  []*events.Event // what comes back, or follows from several inputs
	// Before and After are the subject's standing events, if they differ.
	Before, After []*events.Event
	Overruled     int // runs that newer inputs tell otherwise than the draft
}

// corrects reports whether the change takes back more than a guess.
func (c *Change) corrects() bool {
	return slices.ContainsFunc(c.Voids, func(r *Record) bool { return r.Event.Data.Container != "" && !IsGuess(r.Event) })
}

// settle returns the change for a case. An error is a *Clash.
func (p *Planner) settle(c *Case) (*Change, error) {
	said, change := p.gather(c.history(), len(c.Told)), new(Change)
	told := make([]*claim, len(c.Told))
	for i, e := range c.Told {
		if told[i] = said.of(e); !told[i].told {
			told[i].told, told[i].tellers = true, append(told[i].tellers, p.draft)
			told[i].fixed = told[i].fixed || p.draft.reading(e.Source) == nil
		}
	}
	deference := said.deference()
	var inOrder []*claim
	for _, ofSource := range groupBy(said.all, func(c *claim) string { return c.event.Source }) {
		m := merger{subject: c.Subject, standing: p.standing, watches: p.watches, draft: p.draft}
		for _, one := range ofSource {
			if one.fixed {
				m.followed = append(m.followed, one.event)
			}
		}
		if err := m.merge(tellings(ofSource)); err != nil {
			return nil, err
		}
		change.Overruled += m.overruled
		deference.yield(m.wanted, m.manner)
		for _, e := range m.wanted {
			one := said.of(e)
			admitted, err := deference.admits(one, m.manner)
			if err != nil {
				return nil, err
			}
			// What was only inferred from the inputs stays void if somebody voided it.
			if admitted && !one.wanted && (!one.retracted || len(one.tellers) > 0 || one.standing != nil || isLastSight(e)) {
				if one.wanted = true; m.manner == events.WholeLives || m.manner == events.Snapshots {
					inOrder = append(inOrder, one)
				}
			}
		}
	}
	c.keepOtherRuns(said)
	p.diff(change, said, outOfOrder(inOrder))
	for _, one := range told {
		change.decide(one)
	}
	return change, nil
}

// keepOtherRuns leaves alone the runs of a job that were loaded only to be compared with. A run with the same submission as
// one of the case's own is no other run, since its start may have moved.
func (c *Case) keepOtherRuns(said *claims) {
	if c.Kind != Job {
		return
	}
	runs := groupBy(said.all, func(one *claim) string { return RunOf(one.event.Data.Container) })
	if len(runs) < 2 {
		return
	}
	submitted := func(run []*claim) int64 {
		return slices.MinFunc(run, func(a, b *claim) int { return a.event.Time.Compare(b.event.Time) }).event.Time.UnixMilli()
	}
	own := map[int64]bool{}
	for _, run := range runs {
		if c.Runs[RunOf(run[0].event.Data.Container)] {
			own[submitted(run)] = true
		}
	}
	for _, run := range runs {
		if own[submitted(run)] {
			c.Runs[RunOf(run[0].event.Data.Container)] = true
			continue
		}
		for _, one := range run {
			one.wanted = one.standing != nil
		}
	}
}

// outOfOrder returns what stands, but must be recorded again after a new event of the same instant, since ties apply in log order.
func outOfOrder(wanted []*claim) map[*claim]bool {
	var again map[*claim]bool
	if !slices.ContainsFunc(wanted, func(c *claim) bool { return c.standing != nil }) || !slices.ContainsFunc(wanted, func(c *claim) bool { return c.standing == nil }) {
		return nil
	}
	type instant struct {
		container string
		at        int64
	}
	for _, tied := range groupBy(wanted, func(c *claim) instant { return instant{c.event.Data.Container, c.event.Time.UnixMilli()} }) {
		for _, old := range tied {
			if old.standing != nil && old.event.Type != events.NodeRemoved && slices.ContainsFunc(tied, func(added *claim) bool {
				return added.standing == nil && inLifeOrder(added.event, old.event) < 0
			}) {
				if again == nil {
					again = map[*claim]bool{}
				}
				again[old] = true
			}
		}
	}
	return again
}

func (p *Planner) diff(change *Change, said *claims, again map[*claim]bool) {
	changed := false
	for _, one := range said.all {
		// Of two events under one id, the one that stands keeps it.
		if one.standing == nil && slices.ContainsFunc(said.byIdentity[identityOf(one.event)], func(c *claim) bool { return c.wanted && c.standing != nil }) {
			one.wanted = false
		}
		if one.standing != nil && (!one.wanted || again[one]) {
			change.Voids, changed = append(change.Voids, one.standing), true
		}
		if !one.wanted || (one.standing != nil && !again[one]) {
			continue
		}
		if changed = true; !one.told || one.held != nil {
			change.Adds = append(change.Adds, p.settlement(one))
		}
	}
	if !changed {
		return
	}
	for _, one := range said.all {
		if one.standing != nil {
			change.Before = append(change.Before, one.event)
		}
		if one.wanted {
			change.After = append(change.After, one.event)
		}
	}
}

func (p *Planner) settlement(said *claim) *events.Event {
	e := *said.event
	owner := idOf(e.Import)
	if len(said.tellers) > 0 {
		owner = said.tellers[len(said.tellers)-1].ID
	} else if owner == "" && said.held.Void != nil {
		owner = idOf(said.held.Void.Event.Import)
	}
	e.Import = cmp.Or(owner, p.command) + settledBy + p.command
	return &e
}

func (c *Change) decide(told *claim) {
	fate := New
	switch {
	case told.held != nil:
		if fate, c.Holds = Known, append(c.Holds, told.held.Sequence); told.wanted && told.standing == nil {
			fate = Restored
		}
	case !told.wanted:
		fate = Superseded
	case told.retracted:
		fate = Revived
	}
	c.Fates = append(c.Fates, fate)
}
