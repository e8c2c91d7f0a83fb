package projections

import (
	"context"
	"crypto/sha256"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/kafkalog"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

const (
	defaultBatchRecords = 20_000
	batchBytes          = 16 << 20
	// A stretch is small, so that the queue of them bounds memory, and a batch can be any number of them.
	stretchRecords = 500
	stretchBytes   = 256 << 10
	fetchWait      = 500 * time.Millisecond
	idleInterval   = time.Second
	endless        = math.MaxInt64
)

// pipeline carries the log into one generation. Fetching and decoding, applying the rules, and writing run side by side.
// Batches are as large as what has queued while the last was written: small when idle and big under load.
type pipeline struct {
	log          *kafkalog.Topic
	batchRecords int
	writer       *pgx.Conn
	reader       *pgx.Conn
	preparer     *tables.Preparer
	checkpoint   tables.Checkpoint // what is committed

	committed func(*tables.Batch)
	idle      func(context.Context) error // optional; called on the writer's goroutine
}

// newPipeline goes on from the generation's checkpoint, writing through a connection that stays the caller's.
func (s *Store) newPipeline(ctx context.Context, writer *pgx.Conn, g generation, log *kafkalog.Topic, batchRecords int) (*pipeline, error) {
	reader, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	p := &pipeline{log: log, batchRecords: batchRecords, writer: writer, reader: reader}
	if batchRecords <= 0 {
		p.batchRecords = defaultBatchRecords
	}
	if err := p.load(ctx, g); err != nil {
		p.close(ctx)
		return nil, err
	}
	return p, nil
}

func (p *pipeline) load(ctx context.Context, g generation) (err error) {
	for _, conn := range []*pgx.Conn{p.writer, p.reader} {
		if err := tables.Attach(ctx, conn, g.schema()); err != nil {
			return err
		}
	}
	// The checkpoint is read first: if anyone writes after this, our first commit fails.
	if p.checkpoint, err = tables.ReadCheckpoint(ctx, p.writer); err != nil {
		return err
	}
	p.preparer, err = tables.NewPreparer(ctx, p.reader)
	return err
}

func (p *pipeline) close(ctx context.Context) { disconnect(ctx, p.reader) }

// stretch is some records, and the checkpoint after them.
type stretch struct {
	records []tables.Record
	bytes   int
	end     tables.Checkpoint
}

// advance projects the log up to, but not including, an offset. After an error the pipeline must be thrown away.
func (p *pipeline) advance(ctx context.Context, until int64) error {
	start := p.checkpoint
	var stored atomic.Int64
	stored.Store(start.Sequence)
	stretches := make(chan stretch, p.batchRecords/stretchRecords+1)
	batches := make(chan *tables.Batch)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(stretches)
		return p.fetch(ctx, start, until, stretches)
	})
	group.Go(func() error {
		defer close(batches)
		return p.prepare(ctx, start, &stored, stretches, batches)
	})
	group.Go(func() error { return p.write(ctx, &stored, batches) })
	return group.Wait()
}

func (p *pipeline) fetch(ctx context.Context, at tables.Checkpoint, until int64, out chan<- stretch) error {
	for at.NextOffset < until {
		page, err := p.log.Fetch(ctx, at.NextOffset, fetchWait)
		if err != nil {
			return err
		}
		for records := page.Records; at.NextOffset < min(page.Next, until); {
			var next stretch
			for len(records) > 0 && records[0].Offset < until &&
				len(next.records) < min(stretchRecords, p.batchRecords) && next.bytes < stretchBytes {
				if entry, counts := at.Append(records[0]); counts {
					next.records, next.bytes = append(next.records, tables.Judge(entry)), next.bytes+len(entry.Bytes)
				}
				records = records[1:]
			}
			if at.NextOffset = min(page.Next, until); len(records) > 0 {
				at.NextOffset = min(records[0].Offset, until)
			}
			if len(next.records) > 0 {
				last := &next.records[len(next.records)-1]
				digest := sha256.Sum256(last.Bytes)
				at.LastOffset, at.LastDigest = last.Offset, digest[:]
			}
			next.end = at
			if err := send(ctx, out, next); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pipeline) prepare(ctx context.Context, from tables.Checkpoint, stored *atomic.Int64, in <-chan stretch, out chan<- *tables.Batch) error {
	for all := range in {
		for len(in) > 0 && len(all.records)+stretchRecords <= p.batchRecords && all.bytes < batchBytes {
			next := <-in
			all = stretch{append(all.records, next.records...), all.bytes + next.bytes, next.end}
		}
		began := time.Now()
		batch, err := p.preparer.Prepare(ctx, all.records, from, all.end, stored.Load())
		if err != nil {
			return err
		}
		batch.Took = time.Since(began)
		if err := send(ctx, out, batch); err != nil {
			return err
		}
		from = all.end
	}
	return nil
}

func (p *pipeline) write(ctx context.Context, stored *atomic.Int64, in <-chan *tables.Batch) error {
	for {
		select {
		case batch, ok := <-in:
			if !ok {
				return nil
			}
			began := time.Now()
			if err := batch.Write(ctx, p.writer); err != nil {
				return err
			}
			batch.Took += time.Since(began)
			p.checkpoint = batch.To
			stored.Store(batch.To.Sequence)
			p.committed(batch)
		case <-time.After(idleInterval):
			if p.idle == nil {
				continue
			}
			if err := p.idle(ctx); err != nil {
				return err
			}
		}
	}
}

func send[Value any](ctx context.Context, out chan<- Value, value Value) error {
	select {
	case out <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
