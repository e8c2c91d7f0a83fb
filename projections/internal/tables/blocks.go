package tables

import (
	"context"
	"crypto/sha256"

	"github.com/jackc/pgx/v5"
)

// A block ends with the record that takes it to either limit. They are part of the format: so many hashes and starts just
// fill a page. Larger blocks would compress little better, and make one record slower to read.
const (
	blockRecords = 224
	blockBytes   = 128 << 10
)

// openBlock is the records that fill no block yet.
type openBlock struct {
	first           int64
	starts          []int32
	hashes, records []byte
	// The table loose_records has, or is about to have, the sequences from looseFirst and before looseEnd.
	looseFirst, looseEnd int64
}

func (b *openBlock) load(ctx context.Context, conn *pgx.Conn) error {
	if err := conn.QueryRow(ctx, `SELECT sequence + 1 - (SELECT count(*) FROM loose_records) FROM checkpoint`).Scan(&b.first); err != nil {
		return err
	}
	var hash, record []byte
	err := each(ctx, conn, `SELECT hash, record FROM loose_records ORDER BY sequence`, nil, []any{&hash, &record}, func() error {
		b.append(hash, record)
		return nil
	})
	b.looseFirst, b.looseEnd = b.first, b.end()
	return err
}

func (b *openBlock) end() int64 { return b.first + int64(len(b.starts)) }

func (b *openBlock) append(hash, record []byte) {
	b.starts, b.hashes, b.records = append(b.starts, int32(len(b.records))), append(b.hashes, hash...), append(b.records, record...)
}

// add takes the next record. If that fills the block, it becomes a row of the part, and the next one is begun.
func (b *openBlock) add(record *Record, part *Part) {
	if b.append(record.Hash[:], record.Bytes); len(b.starts) < blockRecords && len(b.records) < blockBytes {
		return
	}
	part.rows("blocks", "first, starts, hashes, records").row().bigint(b.first).
		bytea(integers(func(start int32) int32 { return start }).of(b.starts)).bytea(b.hashes).bytea(b.records)
	b.first, b.starts, b.hashes, b.records = record.Sequence+1, b.starts[:0], b.hashes[:0], b.records[:0]
}

// queueLoose makes loose_records hold just this block's records.
func (b *openBlock) queueLoose(u *updates) {
	var sealed []int64
	for sequence := b.looseFirst; sequence < min(b.first, b.looseEnd); sequence++ {
		sealed = append(sealed, sequence)
	}
	queue(u, `DELETE FROM loose_records WHERE sequence = ANY ($1::bigint[])`, sealed, bigints(func(sequence int64) int64 { return sequence }))
	var places []int
	for sequence := max(b.first, b.looseEnd); sequence < b.end(); sequence++ {
		places = append(places, int(sequence-b.first))
	}
	ends := append(b.starts, int32(len(b.records)))[1:]
	queue(u, `INSERT INTO loose_records SELECT unnest($1::bigint[]), unnest($2::bytea[]), unnest($3::bytea[])`, places,
		bigints(func(place int) int64 { return b.first + int64(place) }),
		byteas(func(place int) []byte { return b.hashes[place*sha256.Size:][:sha256.Size] }),
		byteas(func(place int) []byte { return b.records[b.starts[place]:ends[place]] }))
	b.looseFirst, b.looseEnd = b.first, b.end()
}
