// Package query reads the books. It and the projector are all that know the tables: reports ask a View for sums,
// spans and records in Go types. Every time is in Unix milliseconds.
package query

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Head says how much of the log a snapshot holds.
type Head struct {
	Sequence   int64
	NextOffset int64
	RecordedAt time.Time
	HeadHash   string
	Rules      events.Rules
}

// View is one snapshot of the books, as of a sequence, and with only what a question's filters match.
type View struct {
	report.Question
	Head Head

	ctx  context.Context
	tx   pgx.Tx
	asOf int64
	// The ids of the names in the filters. They are looked up first, so that the planner knows how few rows they select.
	nodeIDs, containerIDs, appIDs, appAccounts []int64
	// changedSince, if set, leaves only the containers that some records have posted for.
	changedSince *imports.Extent
	shelf        *shelf
	// teamTime, in SQL, is when an account's team is looked up.
	teamTime   string
	classes    *classing
	billedOnly bool // the books that cost nothing may be left out
}

// Open returns a question's view. The transaction's search path must be the generation in use.
func Open(ctx context.Context, tx pgx.Tx, head Head, question report.Question) (v *View, err error) {
	v = &View{Question: question, Head: head, ctx: ctx, tx: tx, asOf: head.Sequence}
	v.shelf = &shelf{terms: map[int64]*billing.Terms{}, ownerships: map[*billing.Terms]*ownership{}}
	if v.Now.IsZero() {
		v.Now = time.Now().UTC()
	}
	if v.AsOf != nil {
		v, err = v.Earlier("as-of", *v.AsOf)
	} else if !v.KnownAt.IsZero() {
		v.asOf, err = v.lastRecordedBy(v.KnownAt.UnixMilli())
	}
	if err != nil {
		return nil, err
	}
	return v, v.lookUpIDs()
}

// Earlier returns the view as of the sequence that a parameter gives.
func (v View) Earlier(param string, sequence int64) (*View, error) {
	switch {
	case sequence > v.Head.Sequence:
		return nil, report.Wrong(param, "%d is beyond the last sequence in the reports, %d", sequence, v.Head.Sequence)
	case sequence > v.asOf:
		return nil, report.Wrong(param, "%d is after the sequence that the report is as of, %d", sequence, v.asOf)
	}
	v.asOf = sequence
	return &v, nil
}

// ChangedSince returns the view of only those containers whose books have changed after a sequence.
func (v View) ChangedSince(sequence int64) *View {
	v.changedSince = &imports.Extent{First: sequence + 1, Last: v.asOf}
	return &v
}

// WholeClusters returns the view with no filter but that on clusters.
func (v View) WholeClusters() *View {
	v.Question = report.Question{Clusters: v.Clusters, Visible: v.Visible, Now: v.Now, At: v.At}
	return &v
}

// lastRecordedBy searches by halves, since recorded_at never falls and so needs no index.
func (v *View) lastRecordedBy(instant int64) (sequence int64, err error) {
	err = v.statement().one(`
		WITH RECURSIVE bounds (low, high) AS (
			SELECT 0::bigint, `+number(v.Head.Sequence)+`
			UNION ALL
			SELECT CASE WHEN known THEN middle ELSE low END, CASE WHEN known THEN high ELSE middle - 1 END
			FROM bounds, LATERAL (SELECT (low + high + 1) / 2 AS middle) m,
				LATERAL (SELECT (SELECT recorded_at <= `+number(instant)+` FROM journal WHERE sequence = middle) AS known) k
			WHERE low < high)
		SELECT max(low) FROM bounds`, &sequence)
	return sequence, err
}

// Frame says which sequence and zone an answer is in.
func (v *View) Frame() report.Frame {
	return report.Frame{Sequence: v.asOf, Zone: v.Now.Location().String()}
}

// FrameAt is the frame of a report on the question's instant.
func (v *View) FrameAt() report.Frame {
	frame := v.Frame()
	frame.At = v.Time(v.Instant())
	return frame
}

// FrameOver is the frame of a report on a window.
func (v *View) FrameOver(from, to int64) report.Frame {
	frame := v.Frame()
	frame.From, frame.To, frame.Unfinished = v.Time(from), v.Time(to), to >= v.Now.UnixMilli()
	return frame
}

// FrameAsAsked is the frame of a report in which either bound of the window is an optional filter.
func (v *View) FrameAsAsked() report.Frame {
	frame := v.Frame()
	if !v.From.IsZero() {
		frame.From = v.Time(v.From.UnixMilli())
	}
	if !v.To.IsZero() {
		frame.To = v.Time(v.To.UnixMilli())
	}
	return frame
}
