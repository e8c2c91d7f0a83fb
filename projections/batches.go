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
	defaultBatchRecords = 64_000
	batchBytes          = 54 << 20
	defaultBatchTime    = 5 * time.Second
	partRecords         = 5000
	partBytes           = 4 << 20
	// partsAhead keeps the rules busy while the writer ends a batch.
	partsAhead = 4
)

// handoff is between the goroutines that prepare and write. Each channel has room for every part that is under way.
type handoff struct{ parts, written chan *tables.Part }

// prepare applies the rules, and decides where parts and batches end.
func (p *pipeline) prepare(ctx context.Context, from tables.Checkpoint, in <-chan stretch, out handoff) error {
	batch := tables.NewBatch(from)
	var spare []*tables.Part
	var opened time.Time // when the batch took its first records
	for underWay, more := 0, false; ; {
		empty := batch.To.NextOffset == batch.From.NextOffset
		batchFull := batch.Records+min(stretchRecords, p.batchRecords) > p.batchRecords || batch.PartBytes >= batchBytes ||
			time.Since(opened) >= p.batchTime
		full := !empty && (batchFull || batch.To.Sequence-batch.From.Sequence >= partRecords || batch.Bytes() >= partBytes)
		if (full && underWay < partsAhead) || (!empty && !more && underWay == 0) {
			var buffers, part *tables.Part
			if len(spare) > 0 {
				buffers, spare = spare[0], spare[1:]
			}
			if batchFull || !more {
				part, batch = batch.End(buffers, more)
			} else {
				part = batch.Cut(buffers)
			}
			out.parts <- part
			underWay++
			continue
		}
		if in == nil && empty {
			return nil
		}
		stretches := in
		if full {
			stretches = nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case part := <-out.written:
			if part.Ends != nil {
				p.preparer.Committed(part.To.Sequence)
			}
			if spare, underWay = append(spare, part), underWay-1; !more {
				spare = nil // They may be large, and a projector that keeps up needs little.
			}
		case next, ok := <-stretches:
			if more = next.more; !ok {
				in = nil
				continue
			}
			began := time.Now()
			if batch.Records == 0 {
				opened = began
			}
			if err := p.preparer.Prepare(ctx, batch, next.records, next.end); err != nil {
				return err
			}
			batch.Took += time.Since(began)
		}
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
			if p.idle == nil {
				continue
			}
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
