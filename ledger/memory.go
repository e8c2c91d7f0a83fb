package ledger

import (
	"github.com/allocledger/allocledger/events"
)

// batchUse lists what one batch fetched or changed. It must stay in memory until the batch is stored.
type batchUse struct {
	end        int64
	identities []Identity
	containers []*container
	nodes      []*node
}

// Forget tells the ledger that its Store reflects every batch up to a sequence, so that it can let go of what is finished.
func (l *Ledger) Forget(storedThrough int64) {
	for len(l.batches) > 0 && l.batches[0].end <= storedThrough {
		batch := l.batches[0]
		l.batches[0], l.batches = batchUse{}, l.batches[1:]
		for _, key := range batch.identities {
			if l.identities[key].lastUse == batch.end {
				delete(l.identities, key)
			}
		}
		for _, c := range batch.containers {
			if c.lastUse == batch.end && !c.live {
				delete(l.containers, c.name)
				for _, n := range c.nodes {
					delete(n.containers, c)
					l.forgetNode(n, batch.end)
				}
			}
		}
		for _, n := range batch.nodes {
			l.forgetNode(n, batch.end)
		}
	}
}

func (l *Ledger) forgetNode(n *node, storedThrough int64) {
	if n.lastUse <= storedThrough && len(n.containers) == 0 && !n.latest().present {
		delete(l.nodes, n.name)
	}
}

func (l *Ledger) batch() *batchUse { return &l.batches[len(l.batches)-1] }

func (l *Ledger) useContainer(c *container) {
	if c.lastUse != l.batchEnd {
		c.lastUse, l.batch().containers = l.batchEnd, append(l.batch().containers, c)
	}
}

func (l *Ledger) useNode(n *node) {
	if n.lastUse != l.batchEnd {
		n.lastUse, l.batch().nodes = l.batchEnd, append(l.batch().nodes, n)
	}
}

// prefetch loads what a batch names with a few calls to the store, rather than a few for each record.
func (l *Ledger) prefetch(records []Record) error {
	identities := make([]Identity, 0, len(records))
	for _, record := range records {
		if e := record.Event; e != nil {
			if identities = append(identities, IdentityOf(e)); e.Type == events.EventVoided {
				identities = append(identities, targetOf(e))
			}
		}
	}
	if err := l.loadIdentities(identities); err != nil {
		return err
	}
	var containers, nodes []Name
	for _, record := range records {
		e := record.Event
		if e != nil && e.Type == events.EventVoided {
			e = l.identities[targetOf(e)].standing.Event
		}
		if e != nil && e.Data.Container != "" {
			containers = append(containers, Name{e.Cluster, e.Data.Container})
		}
		if e != nil && e.Data.Node != "" {
			nodes = append(nodes, Name{e.Cluster, e.Data.Node})
		}
	}
	if err := l.loadNodes(nodes); err != nil {
		return err
	}
	return l.loadContainers(containers)
}

// fetchMissing asks the store once for the keys that are not in memory. It returns those keys, each once.
func fetchMissing[Key comparable, Value, Stored any](
	memory map[Key]*Value, keys []Key, fetch func([]Key) (map[Key]Stored, error),
) (missing []Key, stored map[Key]Stored, err error) {
	for _, key := range keys {
		if _, known := memory[key]; !known {
			memory[key] = nil
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		stored, err = fetch(missing)
	}
	return missing, stored, err
}

func (l *Ledger) loadIdentities(keys []Identity) error {
	missing, stored, err := fetchMissing(l.identities, keys, l.store.Identities)
	if err != nil {
		return err
	}
	for _, key := range missing {
		l.identities[key] = newIdentity(stored[key])
	}
	for _, key := range keys {
		if id := l.identities[key]; id.lastUse != l.batchEnd {
			id.lastUse, l.batch().identities = l.batchEnd, append(l.batch().identities, key)
		}
	}
	return nil
}

func (l *Ledger) loadNodes(names []Name) error {
	missing, stored, err := fetchMissing(l.nodes, names, l.store.Nodes)
	if err != nil {
		return err
	}
	for _, name := range missing {
		n := newNode(name, stored[name])
		l.nodes[name] = n
		l.useNode(n)
	}
	return nil
}

// loadContainers also loads the nodes that they name.
func (l *Ledger) loadContainers(names []Name) error {
	missing, stored, err := fetchMissing(l.containers, names, l.store.Containers)
	if err != nil {
		return err
	}
	var nodes []Name
	for _, name := range missing {
		nodes = append(nodes, nodesNamed(stored[name].Entries)...)
	}
	if err := l.loadNodes(nodes); err != nil {
		return err
	}
	var scratch derivation
	for _, name := range missing {
		history := stored[name]
		c := &container{name: name, entries: newTimeline(history.Entries), open: newOpenAnomalies(history.Open)}
		for _, node := range nodesNamed(c.entries) {
			c.link(l.nodes[node])
		}
		c.resume = c.derive(&scratch, nil)
		c.live = scratch.open() != nil
		l.containers[name] = c
		l.useContainer(c)
	}
	return nil
}

func nodesNamed(entries []Entry) (nodes []Name) {
	for _, entry := range entries {
		if e := entry.Event; e.Data.Node != "" {
			nodes = append(nodes, Name{e.Cluster, e.Data.Node})
		}
	}
	return nodes
}

func namesIn(cluster string, names []string) []Name {
	qualified := make([]Name, len(names))
	for i, name := range names {
		qualified[i] = Name{cluster, name}
	}
	return qualified
}

func (l *Ledger) container(name Name) (*container, error) {
	if l.containers[name] == nil {
		if err := l.loadContainers([]Name{name}); err != nil {
			return nil, err
		}
	}
	c := l.containers[name]
	l.useContainer(c)
	return c, nil
}

func (l *Ledger) node(name Name) (*node, error) {
	if l.nodes[name] == nil {
		if err := l.loadNodes([]Name{name}); err != nil {
			return nil, err
		}
	}
	return l.nodes[name], nil
}

func (l *Ledger) calculatorsOf(cluster string) (timeline, error) {
	if calculators, ok := l.calculators[cluster]; ok {
		return calculators, nil
	}
	stored, err := l.store.Calculators(cluster)
	l.calculators[cluster] = newTimeline(stored)
	return l.calculators[cluster], err
}
