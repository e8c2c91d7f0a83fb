package tables

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// updates holds statements that change rows which may already be there.
type updates struct {
	statements []statement
	copies     []*copyRows // new rows, for which the statements make way
}

type statement struct {
	sql    string
	arrays [][]byte
}

// column is one array that a statement takes: the type of its elements, and how an item gives one.
type column[Item any] struct {
	elementType uint32
	write       func(*encoder, Item)
}

func smallints[Item any](of func(Item) int16) column[Item] {
	return column[Item]{pgtype.Int2OID, func(e *encoder, item Item) { e.smallint(of(item)) }}
}

func integers[Item any](of func(Item) int32) column[Item] {
	return column[Item]{pgtype.Int4OID, func(e *encoder, item Item) { e.integer(of(item)) }}
}

func bigints[Item any](of func(Item) int64) column[Item] {
	return column[Item]{pgtype.Int8OID, func(e *encoder, item Item) { e.bigint(of(item)) }}
}

func byteas[Item any](of func(Item) []byte) column[Item] {
	return column[Item]{pgtype.ByteaOID, func(e *encoder, item Item) { e.bytea(of(item)) }}
}

func texts[Item any](of func(Item) string) column[Item] {
	return column[Item]{pgtype.TextOID, func(e *encoder, item Item) { e.text(of(item)) }}
}

func numerics[Item any](of func(Item) wide) column[Item] {
	return column[Item]{pgtype.NumericOID, func(e *encoder, item Item) { e.numeric(of(item)) }}
}

// of writes the array itself because pgx takes a sum only as a big.Int: in BenchmarkArrayOfSums that costs five
// allocations for each, rather than none, and several times the processor time.
func (c column[Item]) of(items []Item) []byte {
	const dimensions, noFlags, firstIndex, headerBytes, usualBytes = 1, 0, 1, 20, 12
	array := encoder{make([]byte, 0, headerBytes+usualBytes*len(items))}
	array.append32(dimensions).append32(noFlags).append32(int64(c.elementType)).append32(int64(len(items))).append32(firstIndex)
	for _, item := range items {
		c.write(&array, item)
	}
	return array.data
}

// queue adds a statement whose arguments are the columns of some items, unless there are no items.
func queue[Item any](u *updates, sql string, items []Item, columns ...column[Item]) {
	if len(items) > 0 {
		u.statements = append(u.statements, statement{sql, report.Map(columns, func(c column[Item]) []byte { return c.of(items) })})
	}
}

// write sends small statements together, which saves round trips, and large ones apart, which saves memory.
func (u updates) write(ctx context.Context, conn *pgconn.PgConn) error {
	const togetherBytes = 64 << 10
	for rest := u.statements; len(rest) > 0; {
		var together pgconn.Batch
		for bytes := 0; len(rest) > 0 && bytes < togetherBytes; rest = rest[1:] {
			together.ExecParams(rest[0].sql, rest[0].arrays, nil, []int16{pgtype.BinaryFormatCode}, nil)
			for _, array := range rest[0].arrays {
				bytes += len(array)
			}
		}
		if err := conn.ExecBatch(ctx, &together).Close(); err != nil {
			return fmt.Errorf("updating totals: %w", err)
		}
	}
	for _, rows := range u.copies {
		if err := rows.write(ctx, conn); err != nil {
			return err
		}
	}
	return nil
}
