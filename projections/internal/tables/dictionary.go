package tables

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"

	"github.com/jackc/pgx/v5"
)

// slot is a dictionary's entry for one key. Its id is known once the dictionary is resolved.
type slot struct {
	id      int64
	checked bool // the table has been searched for the key
	queued  bool
	lastUse int64            // the sequence that must be stored before the slot may be forgotten
	kept    keptHistory      // of a container
	coarser *coarserAccounts // of an account
}

// coarserAccounts are those under which label_rollups and user_rollups count an account.
type coarserAccounts struct{ label, user *slot }

// noSlot stands for an absent node, container or application.
var noSlot = &slot{}

// dictionary gives ids to keys in order of first use, and remembers those used lately.
type dictionary[Key comparable] struct {
	table, columns string
	maxID          int64
	// find returns the id of each key that the table has, with the key's place in the list.
	find     func(ctx context.Context, conn *pgx.Conn, keys []Key) (pgx.Rows, error)
	writeRow func(row *encoder, id int64, key Key)

	seen seenFilter

	lastID  int64
	slots   map[Key]*slot
	queue   []Key
	now     int64 // the last sequence of the records in hand
	sweepAt int
}

// sweepEvery is the least number of new keys between two sweeps for those that can be forgotten.
const sweepEvery = 40_000

var hashSeed = maphash.MakeSeed()

func (d *dictionary[Key]) load(ctx context.Context, conn *pgx.Conn) error {
	d.slots, d.sweepAt = map[Key]*slot{}, sweepEvery
	return conn.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+d.table).Scan(&d.lastID)
}

func (d *dictionary[Key]) slot(key Key) *slot {
	entry := d.slots[key]
	if entry == nil {
		entry = new(slot)
		d.slots[key] = entry
	}
	entry.lastUse = d.now
	return entry
}

// use returns the key's slot, which has an id after the next resolve.
func (d *dictionary[Key]) use(key Key) *slot {
	entry := d.slot(key)
	if entry.id == 0 && !entry.queued {
		entry.queued, d.queue = true, append(d.queue, key)
	}
	return entry
}

// maybeStored is false at most once for a key.
func (d *dictionary[Key]) maybeStored(key Key) bool {
	return d.seen.add(maphash.Comparable(hashSeed, key))
}

// lookUp returns each key's slot, with an id of 0 if the key has never been used.
func (d *dictionary[Key]) lookUp(ctx context.Context, conn *pgx.Conn, keys []Key) ([]*slot, error) {
	slots := make([]*slot, len(keys))
	var unknown []Key
	var unknownSlots []*slot
	for i, key := range keys {
		if slots[i] = d.slot(key); !slots[i].checked {
			slots[i].checked = true
			if d.maybeStored(key) {
				unknown, unknownSlots = append(unknown, key), append(unknownSlots, slots[i])
			}
		}
	}
	if len(unknown) == 0 {
		return slots, nil
	}
	rows, err := d.find(ctx, conn, unknown)
	if err == nil {
		var id, place int64
		_, err = pgx.ForEachRow(rows, []any{&id, &place}, func() error {
			unknownSlots[place-1].id = id
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", d.table, err)
	}
	return slots, nil
}

// resolve gives an id to every slot in use, and adds the rows of the new ones to a batch.
func (d *dictionary[Key]) resolve(ctx context.Context, conn *pgx.Conn, batch *Batch) error {
	slots, err := d.lookUp(ctx, conn, d.queue)
	if err != nil {
		return err
	}
	rows := batch.rows(d.table, d.columns)
	for i, entry := range slots {
		if entry.id != 0 {
			continue
		}
		if d.lastID == d.maxID {
			return fmt.Errorf("the table %s is full", d.table)
		}
		d.lastID++
		entry.id = d.lastID
		d.writeRow(rows.row(), entry.id, d.queue[i])
	}
	d.queue = d.queue[:0]
	return nil
}

// advance moves on to the records up to a sequence. It bounds memory, but never forgets a key that the table may not have yet.
func (d *dictionary[Key]) advance(now, storedThrough int64) {
	if d.now = now; len(d.slots) < d.sweepAt {
		return
	}
	maps.DeleteFunc(d.slots, func(_ Key, entry *slot) bool { return entry.lastUse <= storedThrough && entry.kept.packed == "" })
	d.sweepAt = len(d.slots) + max(sweepEvery, len(d.slots)/4)
}
