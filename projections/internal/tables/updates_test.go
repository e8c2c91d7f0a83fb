package tables

import (
	"math/big"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// BenchmarkArrayOfSums shows what the encoder of updates.go saves. A rollup's row has seven sums.
func BenchmarkArrayOfSums(b *testing.B) {
	sums := make([]wide, 1000)
	for i := range sums {
		sums[i].addProduct(1, int64(i)<<30, 1_772_000_000_000)
	}
	b.Run("own", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			queue(new(updates), "", sums, numerics(func(sum wide) wide { return sum }))
		}
	})
	b.Run("pgx", func(b *testing.B) {
		b.ReportAllocs()
		types := pgtype.NewMap()
		for b.Loop() {
			array := report.Map(sums, func(sum wide) pgtype.Numeric {
				return pgtype.Numeric{Int: new(big.Int).SetBits([]big.Word{big.Word(sum[0]), big.Word(sum[1])}), Valid: true}
			})
			must.Get(types.Encode(pgtype.NumericArrayOID, pgtype.BinaryFormatCode, pgtype.FlatArray[pgtype.Numeric](array), nil))(b)
		}
	})
}
