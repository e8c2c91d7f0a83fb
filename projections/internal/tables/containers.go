package tables

import (
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// parked is the whole history of a container that the ledger has let go of.
type parked struct {
	events packed
	open   recall.OpenAnomalies
	// running says to keep it even once the tables have it, so that its next event needs no query.
	running bool
}

// stay is a stretch of time outside which a parked container is not on a node.
type stay struct {
	container                string
	node, from, to, sequence int64
}

func (s *ledgerStore) Park(name recall.Name, history recall.History) {
	const mostBytesToKeep = 1 << 10
	container, until := parked{events: pack(history.Entries), open: history.Open}, int64(math.MaxInt64)
	if slices.ContainsFunc(history.Entries, func(e recall.Entry) bool { return e.Event.Type == events.ContainerReleased }) {
		until = history.Entries[len(history.Entries)-1].Time()
	} else {
		container.running = len(history.Entries) > 0 && len(container.events) <= mostBytesToKeep
	}
	s.containers.entry(name).parked = &container
	s.containers.newBytes += len(container.events)
	for _, entry := range history.Entries {
		if e := entry.Event; e.Data.Node != "" {
			node := s.nodes.entry(recall.Name{Cluster: name.Cluster, Name: e.Data.Node})
			s.stays = append(s.stays, stay{name.Name, node.id, entry.Time(), until, s.containers.now})
		}
	}
}

func (s *ledgerStore) Containers(names []recall.Name) ([]recall.History, error) {
	entries, err := s.containers.lookUp(s.ctx, s.conn, names)
	if err != nil {
		return nil, err
	}
	histories, stored := make([]recall.History, len(names)), map[int64]*recall.History{}
	for i, entry := range entries {
		if entry.parked != nil {
			histories[i], entry.parked = recall.History{Entries: entry.parked.events.entries(names[i]), Open: entry.parked.open}, nil
		} else if entry.id != 0 {
			stored[entry.id] = &histories[i]
		}
	}
	return histories, s.readHistories(stored, "container", "containers", "a.container = t.name")
}

func (s *ledgerStore) ContainersOn(name recall.Name, from, to int64) ([]string, error) {
	entries, err := s.nodes.lookUp(s.ctx, s.conn, []recall.Name{name})
	if err != nil || entries[0].id == 0 {
		return nil, err
	}
	node := entries[0].id
	names, err := s.names(`SELECT c.name FROM (
			SELECT container FROM open_spans WHERE node = $1 AND since <= $3
			UNION
			SELECT container FROM postings WHERE node = $1 AND node <> 0 AND span_class <> 0
				AND day_of(time) >= day_of($2) AND time >= $2 AND since <= $3
		) spans, LATERAL `+planner.Fenced(`SELECT name FROM containers WHERE id = spans.container`)+` c`, node, from, to)
	for i := range s.stays {
		if stay := &s.stays[i]; stay.node == node && stay.from <= to && stay.to >= from {
			names = append(names, stay.container)
		}
	}
	return names, err
}
