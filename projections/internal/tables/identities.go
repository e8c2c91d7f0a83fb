package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// use is a recall.Use before it is decoded. As bytes it takes a third of the memory, and none of the collector's time.
type use struct {
	sequence     int64
	conflicted   bool
	record, void []byte
}

// IdentityUses returns the uses of each identity in the tables, in log order.
func IdentityUses(ctx context.Context, db Querier, identities []recall.HashedIdentity) ([][]recall.Use, error) {
	found, err := storedUses(ctx, db, mapped(identities, func(i recall.HashedIdentity) int64 { return i.Hash }))
	if err != nil {
		return nil, err
	}
	return decodeUses(identities, found)
}

func (s *ledgerStore) Identities(identities []recall.HashedIdentity) ([][]recall.Use, error) {
	hashes := make([]int64, 0, len(identities))
	for _, identity := range identities {
		if s.seen.add(uint64(identity.Hash)) {
			hashes = append(hashes, identity.Hash)
		}
	}
	found, err := storedUses(s.ctx, s.conn, hashes)
	if err != nil {
		return nil, err
	}
	for _, batch := range s.uncommitted {
		for _, hash := range hashes {
			found = append(found, batch.byHash[hash]...)
		}
		for i := range found {
			if void := batch.voids[found[i].sequence]; void != nil {
				found[i].void = void
			}
		}
	}
	return decodeUses(identities, found)
}

func storedUses(ctx context.Context, db Querier, hashes []int64) (found []use, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	var u use
	// The array's subquery hides the hashes from the planner, which would weigh them one by one.
	err = each(ctx, db, `SELECT sequence, outcome = 'conflict', record, (SELECT v.record FROM journal v WHERE v.voids = j.sequence)
		FROM `+planner.Fenced(`SELECT * FROM journal WHERE identity = ANY (ARRAY(SELECT unnest($1::bigint[])))`)+` j
		WHERE outcome IN ('applied', 'nothing_to_void', 'conflict')`,
		[]any{hashes}, []any{&u.sequence, &u.conflicted, &u.record, &u.void}, func() error {
			found = append(found, u)
			return nil
		})
	return found, err
}

// decodeUses sorts out what was found by hash, which may have repeats and other identities' uses.
func decodeUses(identities []recall.HashedIdentity, found []use) (_ [][]recall.Use, err error) {
	slices.SortFunc(found, func(a, b use) int { return cmp.Compare(a.sequence, b.sequence) })
	byIdentity := map[recall.Identity][]recall.Use{}
	for _, u := range slices.CompactFunc(found, func(a, b use) bool { return a.sequence == b.sequence }) {
		var entry, void recall.Entry
		if entry, err = decodeEntry(u.sequence, u.record); err == nil && u.void != nil {
			void, err = decodeEntry(u.sequence, u.void)
		}
		if err != nil {
			return nil, err
		}
		identity := recall.IdentityOf(entry.Event)
		earlier := byIdentity[identity]
		if u.conflicted && len(earlier) > 0 {
			void.Event = earlier[len(earlier)-1].Void
		}
		byIdentity[identity] = append(earlier, recall.Use{Entry: entry, Conflicted: u.conflicted, Void: void.Event})
	}
	return mapped(identities, func(i recall.HashedIdentity) []recall.Use { return byIdentity[i.Identity] }), nil
}

// batchUses is what one batch says of identities.
type batchUses struct {
	through int64 // its last sequence
	byHash  map[int64][]use
	voids   map[int64][]byte // by the sequence that each cancelled
}

func (b *batchUses) add(record *Record, effect *ledger.Effect) {
	b.through = record.Sequence
	if conflicted := effect.Outcome == ledger.Conflicting; conflicted || effect.Outcome == ledger.Applied || effect.Outcome == ledger.NothingToVoid {
		b.byHash[record.identity] = append(b.byHash[record.identity], use{record.Sequence, conflicted, record.Bytes, nil})
	}
	if effect.Voided.Event != nil {
		b.voids[effect.Voided.Sequence] = record.Bytes
	}
}

func mapped[Item, Value any](items []Item, of func(Item) Value) []Value {
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	return values
}
