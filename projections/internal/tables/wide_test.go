package tables

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

func TestWideSumsLikeBigInt(t *testing.T) {
	random, types := rand.New(rand.NewPCG(1, 2)), pgtype.NewMap()
	for range 200 {
		var sum wide
		want := new(big.Int)
		for range 50 {
			a, b := int64(math.MaxInt64)>>random.IntN(64), random.Int64()>>random.IntN(4)
			sign := []int16{1, 1, -1}[random.IntN(3)]
			sum.addProduct(sign, a, b)
			want.Add(want, new(big.Int).Mul(big.NewInt(int64(sign)*a), big.NewInt(b)))
			var e encoder
			e.numeric(sum)
			var got string
			if err := types.Scan(pgtype.NumericOID, pgtype.BinaryFormatCode, e.data[4:], &got); err != nil || got != want.String() {
				t.Fatalf("got %s (%v), want %s", got, err, want)
			}
		}
	}
}
