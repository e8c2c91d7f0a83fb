// Package tables turns records into rows of one generation of the books, and reads back what the ledger needs.
package tables

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/journal"
	"github.com/allocledger/allocledger/ledger"
)

// Record is a record of the log, judged.
type Record struct {
	journal.Entry
	Cluster string
	Event   *events.Event // nil if it was refused
	Refusal string
}

// Judge decodes a record.
func Judge(entry journal.Entry) Record {
	event, err := events.Decode(entry.Bytes)
	if err == nil {
		err = event.CheckRecordedAt(time.UnixMilli(entry.RecordedAt))
	}
	if err != nil {
		// A refusal may quote the record, and must still be text that Postgres can hold.
		refusal := strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", `\x00`)
		return Record{Entry: entry, Cluster: events.ClusterOf(entry.Bytes), Refusal: refusal}
	}
	return Record{Entry: entry, Cluster: event.Cluster, Event: event}
}

// Preparer makes batches. It may run ahead of their writing, but they must be written in order, and if one
// fails, it and the later ones are thrown away with the Preparer.
type Preparer struct {
	conn    *pgx.Conn
	ledger  *ledger.Ledger
	history *history

	containers, apps, nodes *dictionary[ledger.Name]
	accounts                *dictionary[accountKey]
	sizes                   *dictionary[sizeKey]
	origins                 *dictionary[originKey]
	dictionaries            []anyDictionary
}

type anyDictionary interface {
	load(ctx context.Context, conn *pgx.Conn) error
	resolve(ctx context.Context, conn *pgx.Conn) (*copyRows, error)
	trim(preparedThrough, storedThrough int64)
}

// NewPreparer returns a Preparer that reads through a connection of its own, on which Attach has been called.
func NewPreparer(ctx context.Context, conn *pgx.Conn) (*Preparer, error) {
	p := &Preparer{
		conn:       conn,
		containers: nameDictionary("containers", math.MaxInt64, (*copyRows).bigint),
		apps:       nameDictionary("apps", math.MaxInt32, (*copyRows).integer),
		nodes:      nameDictionary("nodes", math.MaxInt32, (*copyRows).integer),
		accounts:   digestDictionary[accountKey]("accounts", "cluster, label, queue, user_name, tags"),
		sizes:      digestDictionary[sizeKey]("sizes", "cpu, memory, others"),
		origins:    digestDictionary[originKey]("origins", "cluster, source, import, sender"),
	}
	p.history = &history{Preparer: p}
	p.ledger = ledger.New(p.history)
	p.dictionaries = []anyDictionary{p.containers, p.apps, p.nodes, p.accounts, p.sizes, p.origins}
	for _, dictionary := range p.dictionaries {
		if err := dictionary.load(ctx, conn); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Attach points a connection at one generation. Every statement here looks rows up by key, and its plan is
// made once, perhaps while the tables are empty, so the planner is kept from reading whole tables.
func Attach(ctx context.Context, conn *pgx.Conn, schema string) error {
	_, err := conn.Exec(ctx, `SET search_path = `+pgx.Identifier{schema}.Sanitize()+`; SET enable_seqscan = off;
		SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; SET enable_memoize = off;
		SET join_collapse_limit = 1; SET plan_cache_mode = force_generic_plan`)
	return err
}

// Prepare applies the records that lead from one checkpoint to the next. storedThrough is the last sequence known to be committed.
func (p *Preparer) Prepare(ctx context.Context, records []Record, from, to Checkpoint, storedThrough int64) (*Batch, error) {
	p.ledger.Forget(storedThrough)
	for _, dictionary := range p.dictionaries {
		dictionary.trim(from.Sequence, storedThrough)
	}
	input := make([]ledger.Record, len(records))
	for i := range records {
		r := &records[i]
		input[i] = ledger.Record{Sequence: r.Sequence, RecordedAt: r.RecordedAt, Cluster: r.Cluster, Event: r.Event, Refusal: r.Refusal}
	}
	p.history.ctx = ctx
	effects, err := p.ledger.Apply(input)
	if err != nil {
		return nil, err
	}
	batch := &Batch{From: from, To: to, Outcomes: map[ledger.Outcome]int{}, Raised: map[ledger.Kind]int{}, Clamps: map[string]int{}}
	return batch, p.encode(ctx, batch, records, effects)
}

func (p *Preparer) encode(ctx context.Context, batch *Batch, records []Record, effects []ledger.Effect) error {
	recordIDs := make([]recordSlots, len(records))
	postingIDs := make([]postingSlots, 0, len(records))
	horizons := map[*slot]int64{}
	for i := range records {
		recordIDs[i] = p.useRecord(&records[i], &effects[i])
		for j := range effects[i].Postings {
			postingIDs = append(postingIDs, p.usePosting(records[i].Cluster, &effects[i].Postings[j]))
		}
		for _, horizon := range effects[i].Horizons {
			horizons[useName(p.nodes, records[i].Cluster, horizon.Node)] = horizon.Time
		}
	}
	for _, dictionary := range p.dictionaries {
		rows, err := dictionary.resolve(ctx, p.conn)
		if err != nil {
			return err
		}
		batch.copies = append(batch.copies, rows)
	}

	recordRows, postingRows := newRecordTables(records), newPostingTables(len(postingIDs))
	for i := range records {
		effect := &effects[i]
		recordRows.add(&records[i], effect, recordIDs[i])
		for j := range effect.Postings {
			postingRows.add(records[i].Sequence, &effect.Postings[j], postingIDs[j])
		}
		postingIDs = postingIDs[len(effect.Postings):]
		batch.count(effect)
	}
	recordRows.addTo(batch)
	postingRows.addTo(batch)
	batch.queueHorizons(horizons)
	return nil
}
