package tables

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// blockBytes is part of the format. Larger blocks compress a little better, and make one record slower to read.
const blockBytes = 1 << 16

// Block is a row of blocks.
type Block struct {
	First   int64
	Starts  []int16 // to be read without a sign
	Entries []byte
}

// Entry returns the hash and the bytes of a record, or false if the block lacks it or is damaged there.
func (b *Block) Entry(sequence int64) (hash, record []byte, ok bool) {
	place := int(sequence - b.First)
	if place < 0 || place >= len(b.Starts) {
		return nil, nil, false
	}
	start, end := int(uint16(b.Starts[place])), len(b.Entries)
	if place+1 < len(b.Starts) {
		end = int(uint16(b.Starts[place+1]))
	}
	if start+sha256.Size > end || end > len(b.Entries) {
		return nil, nil, false
	}
	return b.Entries[start : start+sha256.Size], b.Entries[start+sha256.Size : end], true
}

func (b *Block) loadOpen(ctx context.Context, conn *pgx.Conn) error {
	return conn.QueryRow(ctx, `SELECT first, starts, entries FROM open_block`).Scan(&b.First, &b.Starts, &b.Entries)
}

// add takes the next record. If that fills the block, it becomes a row of the part, and the next one is begun.
func (b *Block) add(record *Record, part *Part) {
	b.Starts = append(b.Starts, int16(len(b.Entries)))
	if b.Entries = append(append(b.Entries, record.Hash[:]...), record.Bytes...); len(b.Entries) < blockBytes {
		return
	}
	part.rows("blocks", "first, starts, entries").row().bigint(b.First).bytea(b.startsArray()).bytea(b.Entries)
	b.First, b.Starts, b.Entries = record.Sequence+1, b.Starts[:0], b.Entries[:0]
}

func (b *Block) startsArray() []byte {
	return smallints(func(start int16) int16 { return start }).of(b.Starts)
}

// asOpen returns the statement that stores the block as it now is.
func (b *Block) asOpen() statement {
	first := (&encoder{}).bigint(b.First).data[4:]
	return statement{`UPDATE open_block SET first = $1, starts = $2, entries = $3`, [][]byte{first, b.startsArray(), append([]byte{}, b.Entries...)}}
}

// Damaged is the error for a record that the tables should have and cannot give.
func Damaged(sequence int64) error {
	return fmt.Errorf("the journal's record %d is damaged; run `allocledger verify`", sequence)
}

// EachRecord visits the bytes of some records, in no order, and may not keep them. It inflates each of their blocks once.
func EachRecord(ctx context.Context, db Querier, sequences []int64, visit func(sequence int64, record []byte) error) error {
	if len(sequences) == 0 {
		return nil
	}
	var sequence int64
	var entry pgtype.DriverBytes
	return each(ctx, db, `SELECT sequence, entry_in(b.entries, b.starts, (sequence - wanted.first)::integer) FROM (
			SELECT (SELECT first FROM all_blocks WHERE first <= sequence ORDER BY first DESC LIMIT 1), array_agg(sequence) AS sequences
			FROM unnest($1::bigint[]) sequence GROUP BY 1
		) wanted LEFT JOIN LATERAL `+planner.Fenced(`SELECT starts, entries || '' AS entries FROM all_blocks WHERE first = wanted.first`)+` b ON true,
		unnest(wanted.sequences) sequence`, []any{sequences}, []any{&sequence, &entry}, func() error {
		if len(entry) < sha256.Size {
			return Damaged(sequence)
		}
		return visit(sequence, entry[sha256.Size:])
	})
}

// Events decodes some records that were not rejected.
func Events(ctx context.Context, db Querier, sequences []int64) (map[int64]*events.Event, error) {
	found := make(map[int64]*events.Event, len(sequences))
	return found, EachRecord(ctx, db, sequences, func(sequence int64, record []byte) (err error) {
		if found[sequence], err = events.Decode(record); err != nil {
			return fmt.Errorf("%w: %w", Damaged(sequence), err)
		}
		return nil
	})
}
