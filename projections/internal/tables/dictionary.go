package tables

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/projections/internal/planner"
)

// dictionary gives ids to the keys of one table, in order of first use. So that the table is searched once for many
// records, that takes two passes: use names each key, and resolve then fills in the ids.
type dictionary[Key comparable] struct {
	table, columns string // the columns after id
	match          string // finds the row of a key whose terms are k.first and k.second
	terms          func(Key) (first, second string)
	writeColumns   func(*encoder, Key)
	seen           seenFilter

	lastID     int32
	entries    map[Key]*entry
	lastKey    Key // records next to each other often name the same
	lastEntry  *entry
	unresolved []Key
	now        int64 // the last sequence of the records in hand
	newBytes   int   // about what has been added since the last sweep
}

// entry is what memory holds of one key.
type entry struct {
	id       int32 // 0 until the key is found in the table, or resolved
	searched bool  // the table has been searched for the key
	queued   bool  // the key has been put in unresolved
	lastUse  int64 // the sequence that must be committed before the entry may be dropped

	coarser *coarserAccounts // of an account
}

// coarserAccounts are those under which label_rollups and user_rollups count an account.
type coarserAccounts struct{ label, user *entry }

// noEntry stands for an absent node, application or reason.
var noEntry = &entry{}

const (
	entryBytes = 256
	sweepBytes = 10 << 20
)

func (d *dictionary[Key]) load(ctx context.Context, conn *pgx.Conn) error {
	d.entries = map[Key]*entry{}
	return conn.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+d.table).Scan(&d.lastID)
}

// filterSearches takes a filter only while the table is empty, so that no key need be read into it.
func (d *dictionary[Key]) filterSearches(seen seenFilter) {
	if d.lastID == 0 {
		d.seen = seen
	}
}

func (d *dictionary[Key]) entry(key Key) *entry {
	e := d.lastEntry
	if e == nil || key != d.lastKey {
		e = d.entries[key]
	}
	if e == nil {
		e = new(entry)
		d.entries[key], d.newBytes = e, d.newBytes+entryBytes
	}
	e.lastUse, d.lastKey, d.lastEntry = d.now, key, e
	return e
}

// use returns the key's entry, which has an id after the next resolve.
func (d *dictionary[Key]) use(key Key) *entry {
	e := d.entry(key)
	if e.id == 0 && !e.queued {
		e.queued, d.unresolved = true, append(d.unresolved, key)
	}
	return e
}

// lookUp returns each key's entry, with an id of 0 if the key has never been used.
func (d *dictionary[Key]) lookUp(ctx context.Context, conn *pgx.Conn, keys []Key) ([]*entry, error) {
	entries := make([]*entry, len(keys))
	var sought []*entry
	var firsts, seconds []string
	for i, key := range keys {
		e := d.entry(key)
		if !e.searched && d.seen.add(maphash.Comparable(keySeeds[0], key)) {
			first, second := d.terms(key)
			sought, firsts, seconds = append(sought, e), append(firsts, first), append(seconds, second)
		}
		entries[i], e.searched = e, true
	}
	if len(sought) == 0 {
		return entries, nil
	}
	var id int32
	var place int64
	return entries, each(ctx, conn, `SELECT t.id, k.place FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (first, second, place),
		LATERAL `+planner.Fenced(`SELECT id FROM `+d.table+` WHERE `+d.match)+` t`, []any{firsts, seconds}, []any{&id, &place}, func() error {
		sought[place-1].id = id
		return nil
	})
}

// resolve gives an id to every entry in use, and adds the rows of the new ones to a batch.
func (d *dictionary[Key]) resolve(ctx context.Context, conn *pgx.Conn, batch *Batch) error {
	entries, err := d.lookUp(ctx, conn, d.unresolved)
	if err != nil {
		return err
	}
	for i, e := range entries {
		if e.id != 0 {
			continue
		}
		if d.lastID == math.MaxInt32 {
			return fmt.Errorf("the table %s is full", d.table)
		}
		d.lastID++
		e.id = d.lastID
		d.writeColumns(batch.rows(d.table, "id, "+d.columns).row().integer(e.id), d.unresolved[i])
	}
	d.unresolved = d.unresolved[:0]
	return nil
}

// advance moves on to the records up to a sequence. Now and then it drops what the tables can give back.
func (d *dictionary[Key]) advance(now, committed int64) {
	if d.now = now; d.newBytes >= max(sweepBytes, entryBytes*len(d.entries)/4) {
		d.newBytes, d.lastEntry = 0, nil
		maps.DeleteFunc(d.entries, func(_ Key, e *entry) bool { return e.lastUse <= committed })
	}
}
