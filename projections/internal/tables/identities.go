package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// use is a recall.Use before it is decoded.
type use struct {
	sequence, voidedBy int64
	conflicted         bool
}

// IdentityUses returns the uses of each identity in the tables, in log order.
func IdentityUses(ctx context.Context, db Querier, identities []recall.HashedIdentity) ([][]recall.Use, error) {
	found, err := storedUses(ctx, db, report.Map(identities, func(i recall.HashedIdentity) int32 { return i.Hash }), nil)
	if err != nil {
		return nil, err
	}
	return decodeUses(ctx, db, identities, found, nil)
}

func (s *ledgerStore) Identities(identities []recall.HashedIdentity) ([][]recall.Use, error) {
	var hashes []int32
	for _, identity := range identities {
		if s.seen.add(spread(identity.Hash)) {
			hashes = append(hashes, identity.Hash)
		}
	}
	found, err := storedUses(s.ctx, s.conn, hashes, s.finder)
	if err != nil {
		return nil, err
	}
	inMemory := map[int64][]byte{}
	for _, batch := range s.uncommitted {
		found = batch.appendUses(found, hashes, inMemory)
	}
	return decodeUses(s.ctx, s.conn, identities, found, inMemory)
}

func storedUses(ctx context.Context, db Querier, hashes []int32, finder *finder) (found []use, err error) {
	// The array's subquery hides the values from the planner, which would weigh them one by one.
	match, arguments := `identity = ANY (ARRAY(SELECT unnest($1::integer[])))`, []any{hashes}
	if finder != nil {
		var sequences []int64
		for _, hash := range hashes {
			sequences = finder.appendFound(sequences, spread(hash))
		}
		if match, arguments = `sequence = ANY (ARRAY(SELECT unnest($1::bigint[])))`, []any{sequences}; len(sequences) == 0 {
			return nil, nil
		}
	} else if len(hashes) == 0 {
		return nil, nil
	}
	var u use
	err = each(ctx, db, `SELECT sequence, outcome = 'conflict', coalesce((SELECT v.sequence FROM journal v WHERE v.voids = j.sequence), 0)
		FROM `+planner.Fenced(`SELECT * FROM journal WHERE `+match)+` j WHERE outcome IN ('applied', 'nothing_to_void', 'conflict')`,
		arguments, []any{&u.sequence, &u.conflicted, &u.voidedBy}, func() error {
			found = append(found, u)
			return nil
		})
	return found, err
}

// decodeUses sorts out what was found by hash, which may have repeats and other identities' uses.
// It reads from the tables the records that memory lacks.
func decodeUses(ctx context.Context, db Querier, identities []recall.HashedIdentity, found []use, inMemory map[int64][]byte) ([][]recall.Use, error) {
	slices.SortFunc(found, func(a, b use) int {
		return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(b.voidedBy, a.voidedBy))
	})
	found = slices.CompactFunc(found, func(a, b use) bool { return a.sequence == b.sequence })
	var stored []int64
	for _, u := range found {
		for _, sequence := range [...]int64{u.sequence, u.voidedBy} {
			if sequence != 0 && inMemory[sequence] == nil {
				stored = append(stored, sequence)
			}
		}
	}
	decoded, err := Events(ctx, db, stored)
	if err != nil {
		return nil, err
	}
	for sequence, record := range inMemory {
		if decoded[sequence], err = events.Decode(record); err != nil {
			return nil, err
		}
	}
	byIdentity := map[recall.Identity][]recall.Use{}
	for _, u := range found {
		entry, void := recall.Entry{Sequence: u.sequence, Event: decoded[u.sequence]}, decoded[u.voidedBy]
		identity := recall.IdentityOf(entry.Event)
		earlier := byIdentity[identity]
		if u.conflicted && len(earlier) > 0 {
			void = earlier[len(earlier)-1].Void
		}
		byIdentity[identity] = append(earlier, recall.Use{Entry: entry, Conflicted: u.conflicted, Void: void})
	}
	return report.Map(identities, func(i recall.HashedIdentity) []recall.Use { return byIdentity[i.Identity] }), nil
}

// batchUses is what one batch says of identities. As bytes its records take a third of the memory, and little of the collector's time.
type batchUses struct {
	through int64 // its last sequence
	uses    []batchUse
	latest  map[int32]int32    // by hash: a place among the uses, from 1
	voids   map[int64]batchUse // by the sequence that each cancelled
}

type batchUse struct {
	sequence   int64
	record     []byte
	earlier    int32 // the place of the use before it with the same hash, or 0
	conflicted bool
}

func newBatchUses(expectedRecords int) *batchUses {
	return &batchUses{uses: make([]batchUse, 0, expectedRecords), latest: make(map[int32]int32, expectedRecords), voids: map[int64]batchUse{}}
}

// add reports whether the record is a use of its identity.
func (b *batchUses) add(record *Record, effect *ledger.Effect) bool {
	b.through = record.Sequence
	conflicted := effect.Outcome == ledger.Conflicting
	if record.identity == 0 || (!conflicted && effect.Outcome != ledger.Applied && effect.Outcome != ledger.NothingToVoid) {
		return false
	}
	own := batchUse{record.Sequence, record.Bytes, b.latest[record.identity], conflicted}
	b.uses = append(b.uses, own)
	if b.latest[record.identity] = int32(len(b.uses)); effect.Voided.Event != nil {
		b.voids[effect.Voided.Sequence] = own
	}
	return true
}

// appendUses adds its own uses of some hashes to those of earlier records, gives all its voids, and notes their records.
func (b *batchUses) appendUses(found []use, hashes []int32, records map[int64][]byte) []use {
	for _, hash := range hashes {
		for place := b.latest[hash]; place != 0; place = b.uses[place-1].earlier {
			own := &b.uses[place-1]
			found, records[own.sequence] = append(found, use{sequence: own.sequence, conflicted: own.conflicted}), own.record
		}
	}
	for i := range found {
		if void, voided := b.voids[found[i].sequence]; voided {
			found[i].voidedBy, records[void.sequence] = void.sequence, void.record
		}
	}
	return found
}
