package projections

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/projections/internal/tables"
)

const (
	// Records are decoded and applied a stretch at a time, while they are still in the processor's cache.
	stretchRecords = 1000
	stretchBytes   = 1 << 20
	idleInterval   = time.Second
	endless        = math.MaxInt64
)

// pipeline carries the log into one generation. Fetching and decoding, applying the rules, and writing run side by side.
// A batch grows while the log has more or the writer is busy: small when idle and big under load.
type pipeline struct {
	source       source
	batchRecords int
	batchTime    time.Duration
	writer       *pgx.Conn
	reader       *pgx.Conn
	preparer     *tables.Preparer
	checkpoint   tables.Checkpoint // what is committed

	committed func(*tables.Batch)         // called on the writer's goroutine, with checkpoint at the batch's end
	idle      func(context.Context) error // likewise, while there is nothing to write
}

// newPipeline goes on from the generation's checkpoint, writing through a connection that stays the caller's.
func (s *Store) newPipeline(ctx context.Context, writer *pgx.Conn, g generation, from source, batchRecords int) (_ *pipeline, err error) {
	p := &pipeline{
		source: from, batchRecords: cmp.Or(max(batchRecords, 0), defaultBatchRecords), batchTime: defaultBatchTime, writer: writer,
		idle: func(context.Context) error { return nil },
	}
	if err := tables.Attach(ctx, writer, g.schema()); err != nil {
		return nil, err
	}
	// The checkpoint is read first: if anyone writes after this, our first commit fails.
	if p.checkpoint, err = tables.ReadCheckpoint(ctx, writer); err != nil {
		return nil, err
	}
	if p.reader, err = s.connect(ctx); err != nil {
		return nil, err
	}
	if p.preparer, err = tables.NewPreparer(ctx, p.reader, g.schema()); err != nil {
		p.close(ctx)
		return nil, err
	}
	return p, nil
}

func (p *pipeline) close(ctx context.Context) { disconnect(ctx, p.reader) }

// stretch is some records, and the checkpoint after them.
type stretch struct {
	records []tables.Record
	bytes   int
	end     tables.Checkpoint
	more    bool // the log is known to go on
}

// advance projects the log up to, but not including, an offset. After an error the pipeline must be thrown away.
func (p *pipeline) advance(ctx context.Context, until int64) error {
	start := p.checkpoint
	p.preparer.Committed(start.Sequence)
	stretches := make(chan stretch, 2)
	handoff := handoff{make(chan *tables.Part, partsAhead), make(chan *tables.Part, partsAhead)}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := p.fetch(ctx, start, until, stretches); err != nil {
			return err
		}
		close(stretches)
		return nil
	})
	group.Go(func() error {
		if err := p.prepare(ctx, start, stretches, handoff); err != nil {
			return err
		}
		close(handoff.parts)
		return nil
	})
	group.Go(func() error { return p.write(ctx, handoff) })
	return group.Wait()
}

func (p *pipeline) fetch(ctx context.Context, at tables.Checkpoint, until int64, out chan<- stretch) error {
	for at.NextOffset < until {
		page, err := p.source.page(ctx, at)
		if err != nil {
			return err
		}
		for records := page.Records; at.NextOffset < min(page.Next, until); {
			next := stretch{records: make([]tables.Record, 0, min(len(records), stretchRecords))}
			for len(records) > 0 && records[0].Offset < until &&
				len(next.records) < min(stretchRecords, p.batchRecords) && next.bytes < stretchBytes {
				if entry, counts, err := p.source.take(ctx, &at, records[0]); err != nil {
					return err
				} else if counts {
					next.records, next.bytes = append(next.records, at.Judge(entry, records[0].Value)), next.bytes+len(entry.Bytes)
				}
				records = records[1:]
			}
			if at.NextOffset = min(page.Next, until); len(records) > 0 {
				at.NextOffset = min(records[0].Offset, until)
			}
			if len(next.records) > 0 {
				at = at.Upto(&next.records[len(next.records)-1], at.NextOffset, at.Rules)
			}
			next.end, next.more = at, at.NextOffset < min(page.End, until)
			select {
			case out <- next:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
