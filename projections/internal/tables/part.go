package tables

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Part is some of a batch's new rows. They are written while the rest of the batch is still being prepared.
type Part struct {
	From, To Checkpoint
	// Ends is the batch, if this is its last part.
	Ends *Batch

	copies []*copyRows
}

// newPart takes over the buffers of a part that has been written, if that is not nil.
func newPart(from Checkpoint, written *Part) *Part {
	part := &Part{From: from, To: from}
	if written != nil {
		part.copies = written.copies
		for _, rows := range part.copies {
			rows.data = rows.data[:0]
		}
	}
	return part
}

// Bytes returns about how much the part has to write.
func (p *Part) Bytes() (bytes int) {
	for _, rows := range p.copies {
		bytes += len(rows.data)
	}
	return bytes
}

func (p *Part) rows(table, columns string) *copyRows {
	for _, rows := range p.copies {
		if rows.table == table {
			return rows
		}
	}
	rows := newCopyRows(table, columns)
	p.copies = append(p.copies, rows)
	return rows
}

// Write adds the rows and their offset to the batch's transaction, which may commit only after the last part.
// It returns ErrSuperseded if the checkpoint is not From.
func (p *Part) Write(ctx context.Context, tx pgx.Tx) error {
	if err := moveCheckpoint(ctx, tx, &p.From, &p.To); err != nil {
		return err
	}
	conn := tx.Conn().PgConn()
	for _, rows := range p.copies {
		if err := rows.write(ctx, conn); err != nil {
			return err
		}
	}
	if p.Ends == nil {
		return nil
	}
	return (<-p.Ends.settled).write(ctx, conn)
}
