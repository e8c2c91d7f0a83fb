// Package tables turns records into rows of one generation of the books, and reads back what the ledger needs.
package tables

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/ledger"
)

// Record is a record of the log, judged.
type Record struct {
	journal.Entry
	Cluster string
	Event   *events.Event // nil if it was refused
	Refusal string

	sent     []byte // the value in Kafka
	rules    events.Rules
	identity int32 // the hash, or 0 if it has none
}

// Judge decodes the next record by the checkpoint's rules, and moves on to those that it adopts.
func (c *Checkpoint) Judge(entry journal.Entry, sent []byte) Record {
	event, err := c.Rules.Judge(entry.Bytes, time.UnixMilli(entry.RecordedAt))
	record := Record{Entry: entry, Event: event, sent: sent, rules: c.Rules}
	switch {
	case err != nil:
		// A refusal may quote the record, and must still be text that Postgres can hold.
		record.Cluster, record.Refusal = events.ClusterOf(entry.Bytes), strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", `\x00`)
	case event.Type == events.RulesAdopted:
		record.Cluster, c.Rules = event.Cluster, c.Rules.After(event)
	default:
		record.Cluster, record.identity = event.Cluster, recall.IdentityOf(event).Hash()
	}
	return record
}

// Upto returns the checkpoint after a record, given the offset and rules of the next.
func (c Checkpoint) Upto(last *Record, nextOffset int64, rules events.Rules) Checkpoint {
	digest := sha256.Sum256(last.sent)
	c.Head = journal.Head{Sequence: last.Sequence, RecordedAt: last.RecordedAt, Hash: last.Hash}
	c.LastOffset, c.LastDigest, c.NextOffset, c.Rules = last.Offset, digest[:], nextOffset, rules
	return c
}

// Preparer makes batches. It may run ahead of their writing, but they must be written in order, and if one
// fails, it and the later ones are thrown away with the Preparer.
type Preparer struct {
	conn    *pgx.Conn
	ledger  *ledger.Ledger
	store   *ledgerStore
	planned int64 // the sequence at which its queries were last planned

	block    openBlock
	frontier frontier
	// These are scratch space.
	input    []ledger.Record
	encoding encoding

	apps, nodes  *dictionary[recall.Name]
	accounts     *dictionary[accountKey]
	sizes        *dictionary[sizeKey]
	origins      *dictionary[originKey]
	reasons      *dictionary[reasonKey]
	dictionaries []anyDictionary
}

type anyDictionary interface {
	load(ctx context.Context, conn *pgx.Conn) error
	resolve(ctx context.Context, conn *pgx.Conn, batch *Batch) error
	advance(now, committed int64)
	filterSearches(seen seenFilter)
}

// NewPreparer returns a Preparer that reads through a connection of its own.
func NewPreparer(ctx context.Context, conn *pgx.Conn, schema string) (*Preparer, error) {
	if err := Attach(ctx, conn, schema); err != nil {
		return nil, err
	}
	p := &Preparer{
		conn:     conn,
		apps:     nameDictionary("apps"),
		nodes:    nameDictionary("nodes"),
		accounts: digestDictionary[accountKey]("accounts", "cluster, label, queue, user_name, tags"),
		sizes:    digestDictionary[sizeKey]("sizes", "cpu, memory, others"),
		origins:  digestDictionary[originKey]("origins", "cluster, source, import, sender, of_facts"),
		reasons:  digestDictionary[reasonKey]("reasons", "cluster, reason"),
	}
	p.store = &ledgerStore{conn: conn, containers: knownContainers{places: map[containerKey]int32{}}, nodes: p.nodes}
	p.ledger = ledger.Resume(p.store)
	p.dictionaries = []anyDictionary{p.apps, p.nodes, p.accounts, p.sizes, p.origins, p.reasons}
	for _, dictionary := range p.dictionaries {
		if err := dictionary.load(ctx, conn); err != nil {
			return nil, err
		}
	}
	return p, errors.Join(p.block.load(ctx, conn), p.frontier.load(ctx, conn))
}

// Prepare applies the next records and adds their rows to a batch, which then ends at a checkpoint.
// If they make many rows it stops short, and returns the rest.
func (p *Preparer) Prepare(ctx context.Context, batch *Batch, records []Record, end Checkpoint) (rest []Record, err error) {
	batch.To = end
	if err := p.renewPlans(ctx, end.Sequence); err != nil {
		return nil, err
	}
	for _, dictionary := range p.dictionaries {
		dictionary.advance(end.Sequence, p.store.committed)
	}
	p.store.now = end.Sequence
	p.store.containers.sweep(p.store.committed)
	p.input = slices.Grow(p.input[:0], len(records))
	input := p.input[:len(records)]
	for i := range records {
		r := &records[i]
		input[i] = ledger.Record{Sequence: r.Sequence, RecordedAt: r.RecordedAt, Cluster: r.Cluster, Event: r.Event, Refusal: r.Refusal}
		input[i].Rules, input[i].IdentityHash = r.rules, r.identity
	}
	if p.store.ctx = ctx; len(records) > 0 && batch.Records == 0 {
		p.store.uncommitted = append(p.store.uncommitted, batch.uses)
	}
	const mostRows = 20_000
	effects, err := p.ledger.ApplySome(input, mostRows)
	if err != nil {
		return nil, err
	}
	if records, rest = records[:len(effects)], records[len(effects):]; len(rest) > 0 {
		batch.To = end.Upto(&records[len(records)-1], rest[0].Offset, rest[0].rules)
	}
	for i := range effects {
		if effects[i].Outcome == ledger.Refused {
			records[i].Event = nil
		}
	}
	return rest, p.encode(ctx, batch, records, effects)
}

// Committed says that the tables hold the records up to a sequence.
func (p *Preparer) Committed(sequence int64) {
	p.store.committed = sequence
	p.store.uncommitted = slices.DeleteFunc(p.store.uncommitted, func(b *batchUses) bool { return b.through <= sequence })
	p.store.stays = slices.DeleteFunc(p.store.stays, func(s stay) bool { return s.sequence <= sequence })
}

// renewPlans keeps Postgres from using a plan that it made while the tables were much smaller.
// Planning every query would cost more than running it, when records come a few at a time.
func (p *Preparer) renewPlans(ctx context.Context, sequence int64) error {
	const fewestRecords, mostRecords = 1000, 20_000
	if sequence-p.planned < min(max(p.planned/8, fewestRecords), mostRecords) {
		return nil
	}
	p.planned = sequence
	_, err := p.conn.Exec(ctx, `DISCARD PLANS`)
	return err
}
