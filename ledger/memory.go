package ledger

import (
	"maps"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// nodeUse is a node that was fetched or changed by the records up to a sequence. It must stay in memory until they are stored.
type nodeUse struct {
	node    *node
	through int64
}

// containerUse is a container with a long history, and the batch's end when it was used.
type containerUse struct {
	container *container
	at        int64
}

// forget lets go of what the store can give back. It keeps the nodes that are present, and what would be slow to fetch each time:
// containers with some history while they live, those with a long one for a while after, and identities that come over and over.
func (l *Ledger) forget() {
	if l.store == (nothingStored{}) {
		return
	}
	storedThrough := l.store.StoredThrough()
	const manyUses, manyIdentities = 16, 5000
	maps.DeleteFunc(l.identities, func(_ recall.HashedIdentity, id *identity) bool { return id.uses < manyUses })
	if len(l.identities) > manyIdentities {
		clear(l.identities)
	}
	const someEntries, manyEntries, lingerRecords = 4, 32, 10_000
	for _, c := range l.usedContainers {
		switch c.used, c.lastUse = false, l.batchEnd; {
		case len(c.entries) >= someEntries && c.live:
		case len(c.entries) >= manyEntries:
			l.lingering = append(l.lingering, containerUse{c, l.batchEnd})
		default:
			l.park(c)
		}
	}
	for ; len(l.lingering) > 0 && l.lingering[0].at+lingerRecords < l.batchEnd; l.lingering = l.lingering[1:] {
		if use := l.lingering[0]; use.container.lastUse == use.at && l.containers[use.container.name] == use.container {
			l.park(use.container)
		}
	}
	clear(l.usedContainers)
	l.usedContainers = l.usedContainers[:0]
	for ; len(l.usedNodes) > 0 && l.usedNodes[0].through <= storedThrough; l.usedNodes = l.usedNodes[1:] {
		if n := l.usedNodes[0].node; n.lastUse == l.usedNodes[0].through && len(n.containers) == 0 && n.latest.Book == 0 {
			delete(l.nodes, n.name)
		}
	}
}

func (l *Ledger) park(c *container) {
	delete(l.containers, c.name)
	l.store.Park(c.name, recall.History{Entries: c.entries, Open: c.open})
	for _, n := range c.nodes {
		if n.undo(); n.latest.Book == 0 {
			l.useNode(n.node)
		}
	}
}

func (l *Ledger) useContainer(c *container) {
	if !c.used {
		c.used, l.usedContainers = true, append(l.usedContainers, c)
	}
}

func (l *Ledger) useNode(n *node) {
	if n.lastUse != l.batchEnd {
		n.lastUse, l.usedNodes = l.batchEnd, append(l.usedNodes, nodeUse{n, l.batchEnd})
	}
}

// prefetch loads what some records name with a few calls to the store, rather than a few for each record.
// It returns the identity of each event, followed for a void by that of its target.
func (l *Ledger) prefetch(records []Record) ([]*identity, error) {
	keys := make([]recall.HashedIdentity, 0, len(records))
	for _, record := range records {
		e := record.Event
		if e == nil {
			continue
		}
		key := recall.HashedIdentity{Identity: recall.IdentityOf(e), Hash: record.IdentityHash}
		if key.Hash == 0 {
			key = key.Hashed()
		}
		if keys = append(keys, key); e.Type == events.EventVoided {
			keys = append(keys, recall.TargetOf(e).Hashed())
		}
	}
	identities, err := l.loadIdentities(keys)
	if err != nil {
		return nil, err
	}
	containers, nodes := make([]recall.Name, 0, len(records)), make([]recall.Name, 0, len(records))
	for i, rest := 0, identities; i < len(records); i++ {
		e := records[i].Event
		if e == nil {
			continue
		}
		if rest = rest[1:]; e.Type == events.EventVoided {
			e, rest = rest[0].standing.Event, rest[1:]
		}
		if e != nil && e.Data.Container != "" {
			containers = append(containers, recall.Name{Cluster: e.Cluster, Name: e.Data.Container})
		}
		if e != nil && e.Data.Node != "" {
			nodes = append(nodes, recall.Name{Cluster: e.Cluster, Name: e.Data.Node})
		}
	}
	if _, err := l.loadNodes(nodes); err != nil {
		return nil, err
	}
	_, err = l.loadContainers(containers)
	return identities, err
}

// load returns the value in memory of each key. It asks the store once for those that were not there, and has them filled in.
func load[Key comparable, Value, Stored any](
	memory map[Key]*Value, keys []Key, fetch func([]Key) ([]Stored, error), fill func([]Key, []*Value, []Stored) error,
) ([]*Value, error) {
	values := make([]*Value, len(keys))
	var missing []Key
	var blank []*Value
	for i, key := range keys {
		if values[i] = memory[key]; values[i] != nil {
			continue
		}
		if missing == nil {
			missing, blank = make([]Key, 0, len(keys)-i), make([]*Value, 0, len(keys)-i)
		}
		values[i] = new(Value)
		memory[key], missing, blank = values[i], append(missing, key), append(blank, values[i])
	}
	if missing == nil {
		return values, nil
	}
	stored, err := fetch(missing)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		stored = make([]Stored, len(missing))
	}
	return values, fill(missing, blank, stored)
}

func (l *Ledger) loadIdentities(keys []recall.HashedIdentity) ([]*identity, error) {
	return load(l.identities, keys, l.store.Identities, func(_ []recall.HashedIdentity, blank []*identity, stored [][]recall.Use) error {
		for i, id := range blank {
			id.restore(stored[i])
		}
		return nil
	})
}

func (l *Ledger) loadNodes(names []recall.Name) ([]*node, error) {
	return load(l.nodes, names, l.store.Nodes, func(names []recall.Name, blank []*node, stored []recall.NodeHistory) error {
		for i, n := range blank {
			l.restoreNode(n, names[i], stored[i])
			l.useNode(n)
		}
		return nil
	})
}

// loadContainers also loads the nodes that they name.
func (l *Ledger) loadContainers(names []recall.Name) ([]*container, error) {
	return load(l.containers, names, l.store.Containers, func(names []recall.Name, blank []*container, stored []recall.History) error {
		var named []recall.Name
		var naming []*container
		for i, c := range blank {
			c.name, c.entries, c.open = names[i], newTimeline(stored[i].Entries), stored[i].Open
			c.traits = traitsOf(c.entries)
			l.useContainer(c)
			for _, entry := range c.entries {
				if node := entry.Event.Data.Node; node != "" {
					named, naming = append(named, recall.Name{Cluster: c.name.Cluster, Name: node}), append(naming, c)
				}
			}
		}
		nodes, err := l.loadNodes(named)
		for i, n := range nodes {
			naming[i].link(n)
		}
		return err
	})
}

// recalled says that during one batch, memory has every container that was on a node at some time from one to another.
type recalled struct {
	batch, from, to int64
	searches        int
}

func (s *step) recallContainers(n *node, from, to int64) error {
	r := &n.recalled
	if r.batch != s.batches {
		*r = recalled{batch: s.batches}
	} else if r.from <= from && to <= r.to {
		return nil
	}
	// One search of all that the batch's events span costs less than one for each.
	const fewSearches = 4
	if r.searches++; r.searches > fewSearches {
		from, to = min(from, r.from), max(to, r.to)
		for _, record := range s.records {
			if e := record.Event; e != nil && e.Data.Container == "" && e.Data.Node == n.name.Name {
				from, to = min(from, e.Time.UnixMilli()), max(to, e.Time.UnixMilli())
			}
		}
	}
	stored, err := s.store.ContainersOn(n.name, from, to)
	if r.from, r.to = from, to; err == nil {
		_, err = s.loadContainers(namesIn(s.Cluster, stored))
	}
	return err
}

// loadPresentNodes asks the store only once, since a node that is present is never forgotten.
func (l *Ledger) loadPresentNodes(cluster string) error {
	if l.hasAllNodes[cluster] {
		return nil
	}
	stored, err := l.store.NodeNames(cluster)
	if l.hasAllNodes[cluster] = true; err == nil {
		_, err = l.loadNodes(namesIn(cluster, stored))
	}
	return err
}

func namesIn(cluster string, names []string) []recall.Name {
	qualified := make([]recall.Name, len(names))
	for i, name := range names {
		qualified[i] = recall.Name{Cluster: cluster, Name: name}
	}
	return qualified
}

func (s *step) loadNode(name string) (*node, error) {
	return loadOne(s.nodes, recall.Name{Cluster: s.Cluster, Name: name}, s.loadNodes)
}

func (s *step) loadContainer(name string) (*container, error) {
	return loadOne(s.containers, recall.Name{Cluster: s.Cluster, Name: name}, s.loadContainers)
}

// loadOne is for what prefetch has nearly always loaded.
func loadOne[Value any](memory map[recall.Name]*Value, name recall.Name, load func([]recall.Name) ([]*Value, error)) (*Value, error) {
	if value := memory[name]; value != nil {
		return value, nil
	}
	_, err := load([]recall.Name{name})
	return memory[name], err
}

func (l *Ledger) calculatorsOf(cluster string) (timeline, error) {
	if calculators, ok := l.calculators[cluster]; ok {
		return calculators, nil
	}
	stored, err := l.store.Calculators(cluster)
	l.calculators[cluster] = newTimeline(stored)
	return l.calculators[cluster], err
}
