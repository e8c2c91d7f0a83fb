package importer

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const (
	batchEvents = 5000
	batchBytes  = 4 << 20
)

// inBatches hands the records that are not skipped to take, in order. The next batch is read while take has one.
func inBatches(ctx context.Context, c *intake, skip *bitset, take func(context.Context, [][]byte) error) error {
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
		size, index := 0, -1
		flush := func() error {
			select {
			case batches <- batch:
				batch, size = nil, 0
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := c.each(func(record []byte) error {
			if index++; skip.has(index) {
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

// send returns how many events the ledger took. One request is under way at a time, which keeps the order.
func send(ctx context.Context, ledger *client.Client, c *intake, skipKnown bool, bar *progress) (accepted int64, err error) {
	options, known := report.SendOptions{SkipKnown: skipKnown}, new(bitset)
	if len(c.voided) > 0 {
		// While the input's own voids are under way, the server's idea of what stands is out of date.
		options.SkipKnown = false
		if known, _, err = findKnown(ctx, ledger, c, bar); err != nil {
			return 0, err
		}
	}
	bar.begin("sending", c.count()-known.count, false)
	err = inBatches(ctx, c, known, func(ctx context.Context, batch [][]byte) error {
		sent, err := ledger.Send(ctx, batch, options)
		if err != nil {
			return err
		}
		accepted += int64(sent.Accepted)
		bar.add(int64(len(batch)))
		return nil
	})
	return accepted, err
}

// bitset is a set of records, by their place in the order of sending.
type bitset struct {
	words []uint64
	count int64
}

func (b *bitset) has(index int) bool {
	return index/64 < len(b.words) && b.words[index/64]&(1<<(index%64)) != 0
}

func (b *bitset) add(index int) {
	for len(b.words) <= index/64 {
		b.words = append(b.words, 0)
	}
	b.words[index/64] |= 1 << (index % 64)
	b.count++
}
