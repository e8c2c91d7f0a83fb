package tables

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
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
	key      containerKey
	id       int64 // 0 until it is found in the tables, or has its first record
	lastUse  int64 // the sequence that must be committed before it may be dropped
	searched bool  // the tables have been searched for it
	// A container is parked, with its whole history, once the ledger has let go of it. One that is running is kept
	// even when the tables have it, so that its next event needs no query.
	parked, running bool
	events          packed
	open            recall.OpenAnomalies
}

// knownContainers holds them side by side, which spares the garbage collector an object for each.
type knownContainers struct {
	places   map[containerKey]int32
	all      []knownContainer
	free     []int32 // places
	newBytes int     // about what has been added since the last sweep
	scratch  packer
}

// placeOf returns where a container is, until the next sweep.
func (k *knownContainers) placeOf(key containerKey, now int64) int32 {
	place, known := k.places[key]
	if !known {
		if last := len(k.free) - 1; last >= 0 {
			place, k.free = k.free[last], k.free[:last]
		} else {
			place, k.all = int32(len(k.all)), append(k.all, knownContainer{})
		}
		const knownBytes = 100
		k.places[key], k.all[place].key, k.newBytes = place, key, k.newBytes+knownBytes
	}
	k.all[place].lastUse = now
	return place
}

// sweep now and then drops what the tables can give back.
func (k *knownContainers) sweep(committed int64) {
	if k.newBytes < max(sweepBytes, entryBytes*len(k.places)/4) {
		return
	}
	k.newBytes = 0
	for place := range k.all {
		if known := &k.all[place]; known.lastUse != 0 && known.lastUse <= committed && !known.running {
			delete(k.places, known.key)
			*known, k.free = knownContainer{}, append(k.free, int32(place))
		}
	}
}

// stay is a stretch of time outside which a parked container is not on a node.
type stay struct {
	container          string
	node               uint64 // the first half of its key
	from, to, sequence int64
}

// lookUpContainers returns each one's place in memory, which then has its id, or 0 if it has had no record.
func (s *ledgerStore) lookUpContainers(names []recall.Name) ([]int32, error) {
	places := report.Map(report.Map(names, keyOf), func(key containerKey) int32 { return s.containers.placeOf(key, s.now) })
	var sought, ids []int64 // a place among the names, and where a finder says that it may be
	for i, place := range places {
		known := &s.containers.all[place]
		if !known.searched && s.seen.add(known.key[0]) {
			if s.finder == nil {
				ids = append(ids, 0)
			} else {
				ids = s.finder.appendFound(ids, known.key[0])
			}
			for len(sought) < len(ids) {
				sought = append(sought, int64(i))
			}
		}
		known.searched = true
	}
	if len(sought) == 0 {
		return places, nil
	}
	match := `name = k.name AND cluster = k.cluster`
	if s.finder != nil {
		match += ` AND id = k.id`
	}
	var id, place int64
	return places, each(s.ctx, s.conn, `SELECT c.id, k.place FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[]) k (place, id, name, cluster),
		LATERAL `+planner.Fenced(`SELECT id FROM containers WHERE `+match)+` c`,
		[]any{sought, ids, report.Map(sought, func(i int64) string { return names[i].Name }), report.Map(sought, func(i int64) string { return names[i].Cluster })},
		[]any{&id, &place}, func() error {
			s.containers.all[places[place]].id = id
			return nil
		})
}

// take gives a container that has been looked up an id, if this record is its first. It returns the hash by which a finder
// knows the record: one for the first, and another for the rest.
func (k *knownContainer) take(sequence int64) (hash uint64) {
	if k.id != 0 {
		return k.key[1]
	}
	k.id = sequence
	return k.key[0]
}

func (s *ledgerStore) Park(name recall.Name, history recall.History) {
	const mostBytesToKeep = 1 << 10
	containers := &s.containers
	place, until := containers.placeOf(keyOf(name), s.now), int64(math.MaxInt64)
	containers.scratch = containers.scratch[:0].entries(history.Entries)
	known := &containers.all[place]
	known.parked, known.events, known.open = true, packed(containers.scratch), history.Open
	if slices.ContainsFunc(history.Entries, func(e recall.Entry) bool { return e.Event.Type == events.ContainerReleased }) {
		until = history.Entries[len(history.Entries)-1].Time()
	} else {
		known.running = len(history.Entries) > 0 && len(known.events) <= mostBytesToKeep
	}
	containers.newBytes += len(known.events)
	for _, entry := range history.Entries {
		if e := entry.Event; e.Data.Node != "" {
			s.stays = append(s.stays, stay{name.Name, keyOf(recall.Name{Cluster: name.Cluster, Name: e.Data.Node})[0], entry.Time(), until, s.now})
		}
	}
}

func (s *ledgerStore) Containers(names []recall.Name) ([]recall.History, error) {
	places, err := s.lookUpContainers(names)
	if err != nil {
		return nil, err
	}
	histories, stored := make([]recall.History, len(names)), map[int64]*recall.History{}
	var ids, sequences []int64 // where a finder says that their records may be
	for i, place := range places {
		if known := &s.containers.all[place]; known.parked {
			histories[i] = recall.History{Entries: known.events.entries(names[i]), Open: known.open}
			known.parked, known.running, known.events, known.open = false, false, "", nil
		} else if known.id != 0 {
			if stored[known.id], sequences = &histories[i], append(sequences, known.id); s.finder != nil {
				sequences = s.finder.appendFound(sequences, known.key[1])
			}
			for len(ids) < len(sequences) {
				ids = append(ids, known.id)
			}
		}
	}
	match := `sequence = k.id OR follows = k.id`
	if s.finder != nil {
		match = `sequence = k.sequence AND container = k.id`
	}
	return histories, s.readHistories(stored, ids, sequences, match, "containers", "a.container = t.name")
}

func (s *ledgerStore) ContainersOn(name recall.Name, from, to int64) ([]string, error) {
	entries, err := s.nodes.lookUp(s.ctx, s.conn, []recall.Name{name})
	if err != nil || entries[0].id == 0 {
		return nil, err
	}
	carried := slices.DeleteFunc(s.carriedNodes().spans(entries[0].id), func(p signedSpan) bool { return p.sign < 0 || p.since > to })
	names, err := s.names(`SELECT c.name FROM (
			SELECT unnest($4::bigint[]) AS container
			UNION
			SELECT container FROM open_spans WHERE node = $1 AND since <= $3
			UNION
			SELECT container FROM postings WHERE node = $1 AND node <> 0 AND span_class <> 0
				AND day_of(time) >= day_of($2) AND time >= $2 AND since <= $3
		) spans, LATERAL `+planner.Fenced(`SELECT name FROM containers WHERE id = spans.container`)+` c`, entries[0].id, from, to,
		report.Map(carried, func(p signedSpan) int64 { return p.container }))
	node := keyOf(name)[0]
	for i := range s.stays {
		if stay := &s.stays[i]; stay.node == node && stay.from <= to && stay.to >= from {
			names = append(names, stay.container)
		}
	}
	return names, err
}
