package ledger

import (
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// Beyond these limits the postings of one node or container would grow as the square of its events. They are part of the rules.
const (
	maxAddedNames = 256
	maxLateRun    = 200
)

// buildsOnEarlier reports whether what an event does depends on all such events straight before it.
func buildsOnEarlier(e *events.Event) bool {
	return e.Type == events.ResourcesAdded || e.Type == events.ResourcesRemoved || e.Type == events.NodeRemoved
}

// overLimit says why the record's event is too much for its node or container, if it is.
func (s *step) overLimit() (reason string, err error) {
	if !buildsOnEarlier(s.Event) {
		return "", nil
	}
	h, err := s.holderOf(&s.Event.Data)
	if err != nil {
		return "", err
	}
	index, _ := h.entries.search(positionOf(s.entry()))
	if later := h.entries[index:]; len(later) >= maxLateRun && !slices.ContainsFunc(later[:maxLateRun], func(e Entry) bool { return !buildsOnEarlier(e.Event) }) {
		return fmt.Sprintf("time: the next %d events of %q are all resources.added, resources.removed or node.removed, and this one would change "+
			"every one of them, which is over the limit; send such events in order of time, or give whole sizes", maxLateRun, h.name.Name), nil
	}
	if s.Event.Type != events.ResourcesAdded {
		return "", nil
	}
	if h.addedNames == nil {
		h.addedNames = map[string]int{}
		for _, entry := range h.entries {
			h.countNames(edit{Entry: entry})
		}
	}
	names := len(h.addedNames)
	for name := range s.Event.Data.Resources.All() {
		if h.addedNames[name] == 0 {
			names++
		}
	}
	if names > max(maxAddedNames, len(h.addedNames)) {
		return fmt.Sprintf("data.resources: %q would have been given %d different resources by resources.added, over the limit of %d",
			h.name.Name, names, maxAddedNames), nil
	}
	return "", nil
}

func (s *step) holderOf(data *events.Data) (*holder, error) {
	if data.Container != "" {
		c, err := s.loadContainer(data.Container)
		return &c.holder, err
	}
	n, err := s.loadNode(data.Node)
	return &n.holder, err
}

func (h *holder) countNames(change edit) {
	if h.addedNames == nil || change.Event.Type != events.ResourcesAdded {
		return
	}
	for name := range change.Event.Data.Resources.All() {
		if !change.remove {
			h.addedNames[name]++
		} else if h.addedNames[name]--; h.addedNames[name] == 0 {
			delete(h.addedNames, name)
		}
	}
}

// Strain adds up what some events could cost one node or container, before the ledger has seen them.
type Strain map[recall.Name]int

// Add reports whether the events so far could reach a limit by themselves.
func (s Strain) Add(e *events.Event) (nearLimit bool) {
	if !buildsOnEarlier(e) {
		return false
	}
	name := recall.Name{Cluster: e.Cluster, Name: e.Data.Node + e.Data.Container}
	// A container's or node's usual few resources count as one.
	const fewNames = 4
	if s[name]++; e.Data.Resources != nil {
		s[name] += max(0, e.Data.Resources.Len()-fewNames)
	}
	return s[name] > maxLateRun
}
