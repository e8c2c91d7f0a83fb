package query

import (
	"context"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// These bound one answer, and so the memory that it takes.
const (
	MaxRows  = 500_000
	maxBytes = 160 << 20
	// pageBytes ends a page of records early.
	pageBytes = 8 << 20
	// entryBytes is about what an amount or a tag takes beside its text.
	entryBytes = 32
)

// ErrTooManyRows refuses an answer beyond its bounds.
var ErrTooManyRows = report.Refuse(report.ErrTooLarge,
	"the answer would have more than %d rows or %d MiB; narrow it with filters, a shorter window, or fewer groups or steps", MaxRows, maxBytes>>20)

// Budget counts what is kept for one answer.
type Budget struct {
	ctx         context.Context
	rows, bytes int
}

// Budget returns one with nothing spent.
func (v *View) Budget() *Budget { return &Budget{ctx: v.ctx} }

// Row counts a row with so many bytes of names. It fails once the answer is too large, or no longer wanted.
func (b *Budget) Row(bytes int) error {
	b.rows++
	return b.Bytes(bytes)
}

// Bytes is Row for more of a row that has been counted.
func (b *Budget) Bytes(bytes int) error {
	if b.bytes += bytes; b.rows > MaxRows || b.bytes > maxBytes {
		return ErrTooManyRows
	}
	return b.ctx.Err()
}

// Bytes returns about how much memory a quantity takes, or the amounts that are made of it.
func (q Quantity) Bytes() (bytes int) {
	for resource := range q {
		bytes += entryBytes + len(resource)
	}
	return bytes
}

// Bytes is the sum over the books.
func (b *Books) Bytes() (bytes int) {
	for _, q := range b {
		bytes += q.Bytes()
	}
	return bytes
}
