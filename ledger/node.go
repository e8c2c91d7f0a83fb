package ledger

import (
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

type node struct {
	holder
	// These are some of its entries: those that give a label, those of them that change it, and those that remove the node.
	labellings, relabellings, removals timeline
	pressure

	containers []*container // those in memory that name it
	recalled   recalled
	lastUse    int64
}

func (l *Ledger) restoreNode(n *node, name recall.Name, stored recall.NodeHistory) {
	*n = node{holder: holder{name: name, entries: newTimeline(stored.Entries), open: stored.Open}}
	label := ""
	for _, entry := range n.entries {
		if entry.Event.Type == events.NodeRemoved {
			n.removals = append(n.removals, entry)
		} else if entry.Event.Data.Label != nil {
			if n.labellings = append(n.labellings, entry); labelOf(entry) != label {
				n.relabellings, label = append(n.relabellings, entry), labelOf(entry)
			}
		}
	}
	var w walk
	w.startNode(n, side{})
	w.skipTo(end)
	l.restorePressure(n, w.holding, stored)
}

// labelOf gives the default label for the zero Entry.
func labelOf(labelling Entry) string {
	if labelling.Event == nil {
		return ""
	}
	return *labelling.Event.Data.Label
}

func (w *walk) startNode(n *node, on side) { w.start(&n.holder, on, Holding{Node: n.name.Name}) }

func (w *walk) takeAsNode(entry Entry) {
	data, kind, h := &entry.Event.Data, entry.Event.Type, &w.holding
	if data.Label != nil {
		h.Label = *data.Label
	}
	switch {
	case kind == events.NodeAdded:
		h.Book, h.Size = Capacity, *data.Resources
	case kind == events.NodeUpdated && data.Resources == nil && data.Active == nil:
	case h.Book == 0:
		w.out.notice(UnknownNode, entry)
	case kind == events.NodeRemoved:
		*h = Holding{Node: h.Node, Label: h.Label}
	case kind == events.NodeUpdated:
		if data.Resources != nil {
			h.Size = *data.Resources
		}
		if data.Active != nil && *data.Active {
			h.Book = Capacity
		} else if data.Active != nil {
			h.Book = Inactive
		}
	default:
		h.Size = w.out.resize(h.Size, entry, true)
	}
	if h.Book == 0 {
		h = nil
	}
	w.hold(h)
}

func (s *step) amendNode(change edit) error {
	n, err := s.loadNode(change.Event.Data.Node)
	if err != nil {
		return err
	}
	s.touch(n)
	at := positionOf(change.Entry)
	before, after, disturbsUntil := n.include(change)
	s.before.startNode(n, before)
	s.after.startNode(n, after)
	if s.rederive(at, at) {
		n.latest = s.after.holding
	}
	if !disturbsUntil.before(at) {
		affected, err := s.containersOn(n, at.time, disturbsUntil.time)
		if err != nil {
			return err
		}
		for _, c := range affected {
			s.before.startContainer(c, before)
			s.after.startContainer(c, after)
			s.rederiveContainer(at, disturbsUntil)
		}
	}
	if after.idle != 0 {
		n.relabellings.exclude(n.labellings.from(at.next(), side{}))
	}
	if change.remove {
		for _, entries := range [...]*timeline{&n.entries, &n.labellings, &n.relabellings, &n.removals} {
			entries.exclude(change.Entry)
		}
	}
	return nil
}

// include gives the node's timelines the entries of both sides of an edit. It also returns the last position at which
// the sides differ for the node's containers, or the beginning if they do not.
func (n *node) include(change edit) (before, after side, disturbsUntil position) {
	var with, without side
	at, disturbsUntil := positionOf(change.Entry), beginning
	n.entries.include(change.Entry)
	n.countNames(change)
	if change.Event.Type == events.NodeRemoved {
		n.removals.include(change.Entry)
		disturbsUntil = at
	} else if label := change.Event.Data.Label; label != nil {
		n.labellings.include(change.Entry)
		if was, next := labelOf(n.labellings.last(at, side{})), n.labellings.from(at.next(), side{}); *label != was {
			n.relabellings.include(change.Entry)
			if disturbsUntil = positionOf(next); next.Event != nil {
				n.relabellings.include(next)
				switch labelOf(next) {
				case *label:
					with.idle = next.Sequence
				case was:
					without.idle = next.Sequence
				}
			}
		}
	}
	before, after = change.sides(with, without)
	return before, after, disturbsUntil
}

// containersOn returns, in order of name, at least the containers that are on a node at some time from one to another.
func (s *step) containersOn(n *node, from, to int64) ([]*container, error) {
	if err := s.recallContainers(n, from, to); err != nil {
		return nil, err
	}
	var found []*container
	for _, c := range n.containers {
		if len(c.entries) > 0 && c.entries[0].Time() <= to && (!c.traits.released() || c.entries[len(c.entries)-1].Time() >= from) {
			s.useContainer(c)
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *container) int { return strings.Compare(a.name.Name, b.name.Name) })
	return found, nil
}
