package tables

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// slot is a dictionary's entry for one key. Its id is known once the dictionary is resolved.
type slot struct {
	id      int64
	checked bool // the table has been searched for the key
	queued  bool
}

// noSlot stands for an absent node, container or application.
var noSlot = &slot{}

// dictionary gives ids to keys in order of first use, and remembers those used lately.
type dictionary[Key comparable] struct {
	table, columns string
	maxID          int64
	// find returns the id of each key that the table has, with the key's place in the list.
	find     func(ctx context.Context, conn *pgx.Conn, keys []Key) (pgx.Rows, error)
	writeRow func(rows *copyRows, id int64, key Key)

	lastID        int64
	recent, older map[Key]*slot
	olderThrough  int64 // no batch after this sequence made an entry of older
	queue         []Key
}

// recentKeys is how many keys a dictionary remembers before it starts to let go of those not used again.
const recentKeys = 150_000

func (d *dictionary[Key]) load(ctx context.Context, conn *pgx.Conn) error {
	d.recent = map[Key]*slot{}
	return conn.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+d.table).Scan(&d.lastID)
}

func (d *dictionary[Key]) slot(key Key) *slot {
	entry := d.recent[key]
	if entry == nil {
		if entry = d.older[key]; entry == nil {
			entry = new(slot)
		}
		d.recent[key] = entry
	}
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

// lookUp returns each key's slot, with an id of 0 if the key has never been used.
func (d *dictionary[Key]) lookUp(ctx context.Context, conn *pgx.Conn, keys []Key) ([]*slot, error) {
	slots := make([]*slot, len(keys))
	var unknown []Key
	var unknownSlots []*slot
	for i, key := range keys {
		if slots[i] = d.slot(key); !slots[i].checked {
			slots[i].checked = true
			unknown, unknownSlots = append(unknown, key), append(unknownSlots, slots[i])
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

// resolve gives an id to every slot in use, and returns the rows of the new ones.
func (d *dictionary[Key]) resolve(ctx context.Context, conn *pgx.Conn) (*copyRows, error) {
	slots, err := d.lookUp(ctx, conn, d.queue)
	if err != nil {
		return nil, err
	}
	rows := newCopyRows(d.table, d.columns, 0)
	for i, entry := range slots {
		if entry.id != 0 {
			continue
		}
		if d.lastID == d.maxID {
			return nil, fmt.Errorf("the table %s is full", d.table)
		}
		d.lastID++
		entry.id = d.lastID
		d.writeRow(rows.row(), entry.id, d.queue[i])
	}
	d.queue = nil
	return rows, nil
}

// trim bounds the dictionary's memory. It never lets go of a key that the table may not have yet.
func (d *dictionary[Key]) trim(preparedThrough, storedThrough int64) {
	if len(d.recent) > recentKeys && d.olderThrough <= storedThrough {
		d.older, d.recent, d.olderThrough = d.recent, map[Key]*slot{}, preparedThrough
	}
}

func nameDictionary(table string, maxID int64, writeID func(*copyRows, int64) *copyRows) *dictionary[ledger.Name] {
	return &dictionary[ledger.Name]{
		table: table, columns: "id, name, cluster", maxID: maxID,
		find: func(ctx context.Context, conn *pgx.Conn, keys []ledger.Name) (pgx.Rows, error) {
			names, clusters := splitNames(keys)
			return conn.Query(ctx, `SELECT t.id, k.place FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (name, cluster, place)
				JOIN `+table+` t USING (name, cluster)`, names, clusters)
		},
		writeRow: func(rows *copyRows, id int64, key ledger.Name) { writeID(rows, id).text(key.Name).text(key.Cluster) },
	}
}

func splitNames(keys []ledger.Name) (names, clusters []string) {
	names, clusters = make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		names[i], clusters[i] = key.Name, key.Cluster
	}
	return names, clusters
}

// longKey is a key that is found by its digest.
type longKey interface {
	comparable
	parts() []string
	writeColumns(rows *copyRows)
}

func digestOf[Key longKey](key Key) string {
	digest := sha256.Sum256([]byte(strings.Join(key.parts(), "\x00")))
	return hex.EncodeToString(digest[:])
}

func digestDictionary[Key longKey](table, columns string) *dictionary[Key] {
	return &dictionary[Key]{
		table: table, columns: "id, digest, " + columns, maxID: math.MaxInt32,
		find: func(ctx context.Context, conn *pgx.Conn, keys []Key) (pgx.Rows, error) {
			digests := make([]string, len(keys))
			for i, key := range keys {
				digests[i] = digestOf(key)
			}
			return conn.Query(ctx, `SELECT t.id, k.place FROM unnest($1::text[]) WITH ORDINALITY k (digest, place)
				JOIN `+table+` t USING (digest)`, digests)
		},
		writeRow: func(rows *copyRows, id int64, key Key) { key.writeColumns(rows.integer(id).text(digestOf(key))) },
	}
}

type accountKey struct{ cluster, label, queue, user, tags string }

func (k accountKey) parts() []string { return []string{k.cluster, k.label, k.queue, k.user, k.tags} }

func (k accountKey) writeColumns(rows *copyRows) {
	rows.text(k.cluster).text(k.label).text(k.queue).text(k.user).jsonb(objectOrEmpty(k.tags))
}

type originKey struct{ cluster, source, importID, sender string }

func (k originKey) parts() []string { return []string{k.cluster, k.source, k.importID, k.sender} }

func (k originKey) writeColumns(rows *copyRows) {
	rows.text(k.cluster).text(k.source).text(k.importID).text(k.sender)
}

type sizeKey struct {
	cpu, memory int64
	others      string // a JSON object of held units, or ""
}

func sizeKeyOf(size resources.Resources) sizeKey {
	var key sizeKey
	var others map[string]int64
	for name, amount := range size.All() {
		units, _ := amount.Int64() // The ledger caps every size.
		switch {
		case name == resources.CPU:
			key.cpu = units
		case name == resources.Memory:
			key.memory = units
		case others == nil:
			others = map[string]int64{name: units}
		default:
			others[name] = units
		}
	}
	if others != nil {
		text, _ := json.Marshal(others) //nolint:errchkjson // Integers always marshal.
		key.others = string(text)
	}
	return key
}

func (k sizeKey) parts() []string { return []string{fmt.Sprint(k.cpu), fmt.Sprint(k.memory), k.others} }

func (k sizeKey) writeColumns(rows *copyRows) {
	rows.bigint(k.cpu).bigint(k.memory).jsonb(objectOrEmpty(k.others))
}

func objectOrEmpty(object string) string {
	if object == "" {
		return "{}"
	}
	return object
}
