package tables

import (
	"context"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
)

// encoding is some records and their postings on the way to rows.
//
// Most of that time goes on waiting for memory. So each lookup has a short loop of its own, in which the processor can wait for several at once.
type encoding struct {
	records    []recordEntries
	postings   []postingEntries
	horizons   []horizon
	containers []recall.Name // that of each record, and then the others that it posts for
	found      []findable
}

type horizon struct {
	node *entry
	time int64
}

type findable struct {
	hash     uint64
	sequence int64
}

// encode first names all that needs an id, so that the tables can be searched once, and then makes the rows.
func (p *Preparer) encode(ctx context.Context, batch *Batch, records []Record, effects []ledger.Effect) error {
	p.name(records, effects)
	for _, dictionary := range p.dictionaries {
		if err := dictionary.resolve(ctx, p.conn, batch); err != nil {
			return err
		}
	}
	e := &p.encoding
	places, err := p.store.lookUpContainers(e.containers)
	if err != nil {
		return err
	}
	p.addRows(batch, records, effects, places)
	batch.addToTotals(e.postings, e.horizons)
	for _, found := range e.found {
		p.store.finder.add(found.hash, found.sequence)
	}
	return nil
}

func (p *Preparer) name(records []Record, effects []ledger.Effect) {
	e := &p.encoding
	*e = encoding{e.records[:0], e.postings[:0], e.horizons[:0], e.containers[:0], e.found[:0]}
	for i := range records {
		cluster, own := records[i].Cluster, p.useRecord(&records[i], &effects[i])
		if e.records = append(e.records, own); own.container != "" {
			e.containers = append(e.containers, recall.Name{Cluster: cluster, Name: own.container})
		}
		for j := range effects[i].Postings {
			posting := &effects[i].Postings[j]
			e.postings = append(e.postings, postingEntries{Posting: posting, cluster: cluster, node: useName(p.nodes, cluster, posting.Node)})
			if posting.Container != own.container {
				e.containers = append(e.containers, recall.Name{Cluster: cluster, Name: posting.Container})
			}
		}
		for _, moved := range effects[i].Horizons {
			e.horizons = append(e.horizons, horizon{useName(p.nodes, cluster, moved.Node), moved.Time})
		}
	}
	for i := range e.postings {
		e.postings[i].app = useName(p.apps, e.postings[i].cluster, e.postings[i].Owner.App)
	}
	for i := range e.postings {
		p.useAccountAndSize(&e.postings[i])
	}
}

// addRows takes the places in memory of the encoding's containers.
func (p *Preparer) addRows(batch *Batch, records []Record, effects []ledger.Effect, places []int32) {
	e := &p.encoding
	rows, postings := batch.rows("records", recordColumns), e.postings
	nextContainer := func() (known *knownContainer) {
		known, places = &p.store.containers.all[places[0]], places[1:]
		return known
	}
	for i := range records {
		record, effect, own := &records[i], &effects[i], e.records[i]
		row := recordRow{time: record.RecordedAt, origin: own.origin.id, node: own.node.id, reason: own.reason.id, containerName: own.container}
		if record.Event != nil {
			row.time = record.Event.Time.UnixMilli()
		}
		if own.container != "" {
			known := nextContainer()
			e.found = append(e.found, findable{known.take(record.Sequence), record.Sequence})
			row.container = known.id
		}
		for j := range effect.Postings {
			if postings[j].container = row.container; postings[j].Container != own.container {
				postings[j].container = nextContainer().id
			}
			if posting := postings[j].row(); row.main.book == 0 && posting.canBeMain(&row) {
				row.main = posting
			} else {
				batch.addMorePosting(record.Sequence, &posting)
			}
		}
		postings = postings[len(effect.Postings):]
		row.write(rows.row(), record, effect)
		p.block.add(record, batch.Part)
		if batch.addConsequences(record, effect, row.origin); batch.uses.add(record, effect) {
			e.found = append(e.found, findable{spread(record.identity), record.Sequence})
		}
	}
}
