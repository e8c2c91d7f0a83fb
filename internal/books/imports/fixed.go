package imports

import (
	"slices"

	"github.com/allocledger/allocledger/events"
)

// deference decides what inputs may add to what a collector or a person has said of the same containers.
type deference struct {
	*claims
	fixed   map[string][]*claim // by container
	started map[string]bool     // the containers whose start the ledger has
}

func (c *claims) deference() deference {
	d := deference{claims: c}
	for _, said := range c.all {
		name := said.event.Data.Container
		if said.wanted = said.fixed; said.fixed && name != "" {
			if d.fixed == nil {
				d.fixed = map[string][]*claim{}
			}
			d.fixed[name] = append(d.fixed[name], said)
		}
		if c.takenBack[name] != nil && said.standing != nil && IsStart(said.event) {
			if d.started == nil {
				d.started = map[string]bool{}
			}
			d.started[name] = true
		}
	}
	return d
}

// yield gives up a collector's guesses at a pause, once an input tells the container's whole life.
func (d deference) yield(wanted []*events.Event, manner events.ImportManner) {
	for _, e := range wanted {
		if fixed := d.fixed[e.Data.Container]; len(fixed) > 0 && manner == events.WholeLives && isStatedEnd(e) {
			d.fixed[e.Data.Container] = slices.DeleteFunc(fixed, func(other *claim) bool {
				other.wanted = other.event.Source != e.Source || isEnd(other.event) || !IsGuess(other.event)
				return !other.wanted
			})
		}
	}
}

// admits reports whether an event that the inputs call for should stand.
func (d deference) admits(said *claim, manner events.ImportManner) (bool, error) {
	e := said.event
	if back := d.takenBack[e.Data.Container]; isLastSight(e) && d.started[e.Data.Container] && !back.Time.Before(e.Time) {
		return false, nil
	}
	fixed := d.fixed[e.Data.Container]
	if isLastSight(e) && !said.fixed {
		return admitsLastSight(e, fixed), nil
	}
	if said.standing != nil {
		return true, nil
	}
	for _, other := range fixed {
		theirs := other.event
		followed := theirs.Source == e.Source
		if theirs.Type != e.Type || other == said || (followed && manner == events.LogLines) || (!followed && !isEnd(e)) {
			continue
		}
		if stated := !theirs.Inferred && !e.Inferred; stated && said.told && (manner == events.WholeLives || !followed) && contradicts(e, theirs) {
			return false, clash(&Import{}, "container %q has its %s at %s here, which differs from the one at %s that was recorded with "+
				"the source %q and the id %q; no import overrules that, so void it first if it is wrong",
				e.Data.Container, e.Type, show(e.Time), show(theirs.Time), theirs.Source, theirs.ID)
		}
		if followed && (!theirs.Inferred || e.Type == events.ContainerUpdated) {
			return false, nil
		}
	}
	return true, nil
}

// admitsLastSight leaves the end to whoever has given one, or has followed the container from its start.
// A collector's own last sight gives way to a later one.
func admitsLastSight(e *events.Event, fixed []*claim) bool {
	ends := slices.DeleteFunc(slices.Clone(fixed), func(other *claim) bool { return !isEnd(other.event) })
	if len(ends) == 0 {
		return !slices.ContainsFunc(fixed, func(other *claim) bool { return IsStart(other.event) && other.event.Source == e.Source })
	}
	if slices.ContainsFunc(ends, func(other *claim) bool { return !isLastSight(other.event) || !other.event.Time.Before(e.Time) }) {
		return false
	}
	for _, other := range ends {
		other.wanted = false
	}
	return true
}

func contradicts(a, b *events.Event) bool {
	differ := func(x, y *string) bool { return x != nil && y != nil && *x != *y }
	return !a.Time.Equal(b.Time) || (IsStart(a) && !a.Data.Resources.Equal(*b.Data.Resources)) ||
		differ(a.Data.User, b.Data.User) || differ(a.Data.Queue, b.Data.Queue)
}
