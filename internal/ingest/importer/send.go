package importer

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const (
	batchEvents = 5000
	batchBytes  = 4 << 20
)

// inBatches hands the records that are not skipped to take, in order. The next batch is read while take has one.
func inBatches(ctx context.Context, records *spool, skip *imports.Bits, take func(context.Context, [][]byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan [][]byte)
	group.Go(func() error {
		for batch := range batches {
			if err := take(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		defer close(batches)
		var batch [][]byte
		var block []byte // holds many records, to spare an allocation for each
		size, index := 0, int64(-1)
		flush := func() error {
			select {
			case batches <- batch:
				batch, size = nil, 0
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := records.each(func(e entry) error {
			record := e.payload
			if index++; skip.Has(index) {
				return nil
			}
			if len(record) > cap(block)-len(block) {
				block = make([]byte, 0, 4*events.MaxRecordBytes)
			}
			block = append(block, record...)
			batch, size = append(batch, block[len(block)-len(record):]), size+len(record)
			if len(batch) < batchEvents && size < batchBytes {
				return nil
			}
			return flush()
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		return flush()
	})
	return group.Wait()
}

// send records what is not skipped. One request is under way at a time, which keeps the order.
func (j *job) send(ctx context.Context, records *spool, skip *imports.Bits) error {
	j.progress.begin("sending", records.count-skip.Count, false)
	return inBatches(ctx, records, skip, func(ctx context.Context, batch [][]byte) error {
		_, err := j.ledger.Send(ctx, batch, report.SendOptions{})
		j.progress.add(int64(len(batch)))
		return err
	})
}

// sendFacts records facts about imports, in order.
func (j *job) sendFacts(ctx context.Context, facts []*events.Event) error {
	records := spool{limit: runBytes / 4}
	defer records.close()
	for _, fact := range facts {
		record, err := events.Encode(fact)
		if err = cmp.Or(err, records.add(nil, record)); err != nil {
			return err
		}
	}
	return j.send(ctx, &records, new(imports.Bits))
}
