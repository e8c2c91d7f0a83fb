package projections

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/projections/internal/tables"
	"github.com/allocledger/allocledger/test/model"
)

// The rules run ahead of the writer, which commits before they hear of it. Here dice take the place of timing, and each
// record is applied on its own. The replay applies them all at once, and so reads nothing back.
func TestTheTablesAreTheSameHoweverFarTheWriterLags(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			var records []kafkalog.Record
			for _, record := range model.Generate(seed, 600).Records {
				records = append(records, kafkalog.Record{Time: record.Time, Value: record.Value})
			}
			store, log := storeWithRecords(t, records)
			line, dice := livePipeline(t, store, log, 1), model.NewDice(seed, 0)
			// Half go as a replay does. The finder is far too small for one in two of those.
			asReplay := seed%2 == 1
			if asReplay {
				must.OK(t, line.preparer.FilterSearches(t.Context(), 0, 0))
				line.preparer.FindInMemory(int64(len(records)) >> (seed & 2))
				line.preparer.CarryTotals()
			}
			stretches := make(chan stretch, len(records))
			if err := line.fetch(t.Context(), line.checkpoint, int64(len(records)), stretches); err != nil {
				t.Fatal(err)
			}
			batch := line.preparer.NewBatch(line.checkpoint)
			var unwritten []*tables.Part
			var written int64
			for left := len(stretches) - 1; left >= 0; left-- {
				next := <-stretches
				if _, err := line.preparer.Prepare(t.Context(), batch, next.records, next.end); err != nil {
					t.Fatal(err)
				}
				if left == 0 || dice.Chance(5) {
					unwritten = append(unwritten, nil)
					unwritten[len(unwritten)-1], batch = batch.End(nil, false)
				}
				for ; len(unwritten) > 0 && (left == 0 || dice.Chance(4)); unwritten = unwritten[1:] {
					if err := pgx.BeginFunc(t.Context(), line.writer, func(tx pgx.Tx) error { return unwritten[0].Write(t.Context(), tx) }); err != nil {
						t.Fatal(err)
					}
					written = unwritten[0].To.Sequence
				}
				if dice.Chance(5) {
					line.preparer.Committed(written)
				}
			}
			if asReplay {
				must.OK(t, line.preparer.WriteCarried(t.Context(), line.writer))
			}
			expectSameAsReplay(t, store, log)
		})
	}
}
