package projections

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/projections/internal/tables"
)

const (
	// Memory holds a batch's records until it commits.
	defaultBatchRecords = 128_000
	batchBytes          = 80 << 20
	defaultBatchTime    = 5 * time.Second
	partRecords         = 5000
	partBytes           = 4 << 20
	// partsAhead keeps the rules busy while the writer ends a batch.
	partsAhead = 12
)

// handoff is between the goroutines that prepare and write. Each channel has room for every part that is under way.
type handoff struct{ parts, written chan *tables.Part }

// batcher decides where parts and batches end.
type batcher struct {
	*pipeline
	batch    *tables.Batch
	opened   time.Time // when the batch took its first records
	more     bool      // the log is known to go on
	rest     stretch   // what is left of one that made many rows
	underWay int       // parts that the writer has not given back
	spare    []*tables.Part
}

// prepare applies the rules to each stretch, and hands the rows to the writer.
func (p *pipeline) prepare(ctx context.Context, from tables.Checkpoint, in <-chan stretch, out handoff) error {
	b := batcher{pipeline: p, batch: p.preparer.NewBatch(from)}
	for in != nil || !b.partEmpty() || len(b.rest.records) > 0 {
		full := b.partFull()
		if (full && b.underWay < partsAhead) || (!b.partEmpty() && !b.more && b.underWay == 0) {
			out.parts <- b.cut()
			continue
		}
		stretches := in
		if full {
			stretches = nil
		} else if len(b.rest.records) > 0 {
			if err := b.add(ctx, b.rest); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case part := <-out.written:
			b.takeBack(part)
		case next, ok := <-stretches:
			if !ok {
				in = nil
			} else if err := b.add(ctx, next); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batcher) partEmpty() bool { return b.batch.To.NextOffset == b.batch.From.NextOffset }

func (b *batcher) partFull() bool {
	return !b.partEmpty() && (b.batchFull() || b.batch.To.Sequence-b.batch.From.Sequence >= partRecords || b.batch.Bytes() >= partBytes)
}

func (b *batcher) batchFull() bool {
	return b.batch.Records+min(stretchRecords, b.batchRecords) > b.batchRecords || b.batch.HeldBytes() >= batchBytes ||
		time.Since(b.opened) >= b.batchTime
}

func (b *batcher) add(ctx context.Context, next stretch) error {
	began := time.Now()
	if b.batch.Records == 0 {
		b.opened = began
	}
	var err error
	next.records, err = b.preparer.Prepare(ctx, b.batch, next.records, next.end)
	if b.more, b.rest = next.more, (stretch{}); len(next.records) > 0 {
		b.more, b.rest = true, next
	}
	b.batch.Took += time.Since(began)
	return err
}

func (b *batcher) cut() (part *tables.Part) {
	var buffers *tables.Part
	if len(b.spare) > 0 {
		buffers, b.spare = b.spare[0], b.spare[1:]
	}
	if b.underWay++; b.more && !b.batchFull() {
		return b.batch.Cut(buffers)
	}
	part, b.batch = b.batch.End(buffers, b.more)
	return part
}

func (b *batcher) takeBack(written *tables.Part) {
	if b.underWay--; written.Ends != nil {
		b.preparer.Committed(written.To.Sequence)
	}
	if b.spare = append(b.spare, written); !b.more {
		b.spare = nil // They may be large, and a projector that keeps up needs little.
	}
}

func (p *pipeline) write(ctx context.Context, in handoff) error {
	for {
		part, err := p.awaitPart(ctx, in)
		if part == nil {
			return err
		}
		if part, err = p.writeBatch(ctx, part, in); err != nil {
			return err
		}
		p.checkpoint = part.To
		p.committed(part.Ends)
		if err := part.Ends.Tidy(ctx, p.writer); err != nil {
			return err
		}
		in.written <- part
	}
}

// awaitPart returns nil after the last.
func (p *pipeline) awaitPart(ctx context.Context, in handoff) (*tables.Part, error) {
	for {
		select {
		case part := <-in.parts:
			return part, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(idleInterval):
			if err := p.idle(ctx); err != nil {
				return nil, err
			}
		}
	}
}

// writeBatch commits the parts from one to the end of its batch, and returns the last.
func (p *pipeline) writeBatch(ctx context.Context, part *tables.Part, in handoff) (*tables.Part, error) {
	began := time.Now()
	var waited time.Duration
	err := pgx.BeginFunc(ctx, p.writer, func(tx pgx.Tx) (err error) {
		for {
			if err := part.Write(ctx, tx); err != nil || part.Ends != nil {
				return err
			}
			in.written <- part
			waiting := time.Now()
			if part, err = p.awaitPart(ctx, in); part == nil {
				return cmp.Or(err, errors.New("a batch was left unfinished"))
			}
			waited += time.Since(waiting)
		}
	})
	if err == nil {
		part.Ends.Took += time.Since(began) - waited
	}
	return part, err
}
