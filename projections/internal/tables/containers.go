package tables

import (
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// containerKey stands for a container's cluster and name, in a form that the garbage collector need not follow.
// Its seeds are drawn at each start, so that nobody can choose two names that share one.
type containerKey [2]uint64

var keySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func keyOf(name recall.Name) containerKey {
	text := append(append(append(make([]byte, 0, 128), name.Cluster...), 0), name.Name...)
	return containerKey{maphash.Bytes(keySeeds[0], text), maphash.Bytes(keySeeds[1], text)}
}

// knownContainer is what memory holds of one, beside the ledger.
type knownContainer struct {
	id       int64 // 0 until it is found in the tables, or has its first record
	lastUse  int64 // the sequence that must be committed before it may be dropped
	searched bool  // the tables have been searched for it
	// A container is parked, with its whole history, once the ledger has let go of it. One that is running is kept
	// even when the tables have it, so that its next event needs no query.
	parked, running bool
	events          packed
	open            recall.OpenAnomalies
}

const knownBytes = 100

// stay is a stretch of time outside which a parked container is not on a node.
type stay struct {
	container                string
	node, from, to, sequence int64
}

// lookUpContainers returns each one's key, under which memory then has its id, or 0 if it has had no record.
func (s *ledgerStore) lookUpContainers(names []recall.Name) ([]containerKey, error) {
	keys := mapped(names, keyOf)
	var places, ids []int64
	for i, key := range keys {
		known := s.containers[key]
		if known.lastUse == 0 {
			s.containerBytes += knownBytes
		}
		if !known.searched && s.seen.add(key[0]) {
			if s.finder == nil {
				ids = append(ids, 0)
			} else {
				ids = s.finder.appendFound(ids, key[0])
			}
			for len(places) < len(ids) {
				places = append(places, int64(i))
			}
		}
		known.searched, known.lastUse = true, s.now
		s.containers[key] = known
	}
	if len(places) == 0 {
		return keys, nil
	}
	match := `name = k.name AND cluster = k.cluster`
	if s.finder != nil {
		match += ` AND id = k.id`
	}
	var id, place int64
	return keys, each(s.ctx, s.conn, `SELECT c.id, k.place FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[]) k (place, id, name, cluster),
		LATERAL `+planner.Fenced(`SELECT id FROM containers WHERE `+match)+` c`,
		[]any{places, ids, mapped(places, func(i int64) string { return names[i].Name }), mapped(places, func(i int64) string { return names[i].Cluster })},
		[]any{&id, &place}, func() error {
			known := s.containers[keys[place]]
			known.id = id
			s.containers[keys[place]] = known
			return nil
		})
}

// containerID returns that of one which has been looked up. If it has none, this record is its first.
func (s *ledgerStore) containerID(key containerKey, sequence int64) int64 {
	known := s.containers[key]
	if known.id == 0 {
		known.id = sequence
		s.containers[key] = known
		s.finder.add(key[0], sequence)
	}
	return known.id
}

// sweepContainers now and then drops what the tables can give back.
func (s *ledgerStore) sweepContainers() {
	if s.containerBytes >= max(sweepBytes, entryBytes*len(s.containers)/4) {
		s.containerBytes = 0
		maps.DeleteFunc(s.containers, func(_ containerKey, known knownContainer) bool { return known.lastUse <= s.committed && !known.running })
	}
}

func (s *ledgerStore) Park(name recall.Name, history recall.History) {
	const mostBytesToKeep = 1 << 10
	key, until := keyOf(name), int64(math.MaxInt64)
	known := s.containers[key]
	known.parked, known.events, known.open, known.lastUse = true, pack(history.Entries), history.Open, s.now
	if slices.ContainsFunc(history.Entries, func(e recall.Entry) bool { return e.Event.Type == events.ContainerReleased }) {
		until = history.Entries[len(history.Entries)-1].Time()
	} else {
		known.running = len(history.Entries) > 0 && len(known.events) <= mostBytesToKeep
	}
	s.containers[key], s.containerBytes = known, s.containerBytes+len(known.events)
	for _, entry := range history.Entries {
		if e := entry.Event; e.Data.Node != "" {
			node := s.nodes.entry(recall.Name{Cluster: name.Cluster, Name: e.Data.Node})
			s.stays = append(s.stays, stay{name.Name, node.id, entry.Time(), until, s.now})
		}
	}
}

func (s *ledgerStore) Containers(names []recall.Name) ([]recall.History, error) {
	keys, err := s.lookUpContainers(names)
	if err != nil {
		return nil, err
	}
	histories, stored := make([]recall.History, len(names)), map[int64]*recall.History{}
	for i, key := range keys {
		if known := s.containers[key]; known.parked {
			histories[i] = recall.History{Entries: known.events.entries(names[i]), Open: known.open}
			s.containers[key] = knownContainer{id: known.id, lastUse: known.lastUse, searched: true}
		} else if known.id != 0 {
			stored[known.id] = &histories[i]
		}
	}
	return histories, s.readHistories(stored, "sequence = k.id OR follows = k.id", "containers", "a.container = t.name")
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
