package query

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
)

// maxRows bounds the rows of one answer, and so the memory that it takes.
const maxRows = 500_000

var errTooManyRows = report.NewProblem(http.StatusUnprocessableEntity,
	fmt.Sprintf("the answer would have more than %d rows; narrow it with filters, a shorter window, or fewer groups or steps", maxRows))

// Question is one request against one snapshot. A copy with another sequence or filter is a question too.
type Question struct {
	*Params
	ctx      context.Context
	snapshot *projections.Snapshot
	asOf     int64
	filter   filter
}

// Read answers a question from one snapshot of the store.
func Read[Answer any](ctx context.Context, store *projections.Store, params *Params, answer func(*Question) (Answer, error)) (result Answer, err error) {
	err = store.Read(ctx, func(snapshot *projections.Snapshot) error {
		q, err := ask(ctx, snapshot, params)
		if err == nil {
			result, err = answer(q)
		}
		return err
	})
	return result, err
}

// Snapshot returns what the question is answered from.
func (q *Question) Snapshot() *projections.Snapshot { return q.snapshot }

// ask resolves what all reports share: the sequence to answer as of, and the filters.
func ask(ctx context.Context, snapshot *projections.Snapshot, params *Params) (*Question, error) {
	q := &Question{Params: params, ctx: ctx, snapshot: snapshot, asOf: snapshot.Sequence}
	if q.has("as-of") {
		q.asOf = q.sequence("as-of")
	}
	if q.has("as-of") && q.has("known-at") {
		q.fail("known-at", "cannot be given with as-of")
	}
	knownAt := q.instant("known-at", 0)
	q.filter = q.parseFilter()
	if q.err != nil {
		return nil, q.err
	}
	if q.has("known-at") {
		var err error
		if q.asOf, err = q.lastRecordedBy(knownAt); err != nil {
			return nil, err
		}
	}
	return q, q.resolveNames()
}

func (q *Question) sequence(name string) int64 {
	sequence := q.count(name, 0)
	if sequence > q.snapshot.Sequence {
		q.fail(name, "%d is beyond the last sequence in the reports, %d", sequence, q.snapshot.Sequence)
	}
	return sequence
}

// lastRecordedBy searches by halves, since recorded_at never falls and so needs no index.
func (q *Question) lastRecordedBy(instant int64) (sequence int64, err error) {
	err = q.snapshot.Tx.QueryRow(q.ctx, `
		WITH RECURSIVE bounds (low, high) AS (
			SELECT 0::bigint, $1::bigint
			UNION ALL
			SELECT CASE WHEN known THEN middle ELSE low END, CASE WHEN known THEN high ELSE middle - 1 END
			FROM bounds, LATERAL (SELECT (low + high + 1) / 2 AS middle) m,
				LATERAL (SELECT (SELECT recorded_at <= $2::bigint FROM journal WHERE sequence = middle) AS known) k
			WHERE low < high)
		SELECT max(low) FROM bounds`, q.snapshot.Sequence, instant).Scan(&sequence)
	return sequence, err
}

// Frame says which sequence and zone the answer is in.
func (q *Question) Frame() report.Frame {
	return report.Frame{Sequence: q.asOf, Zone: q.zone.String()}
}

func (q *Question) frameAt(at int64) report.Frame {
	frame := q.Frame()
	frame.At = q.time(at)
	return frame
}

func (q *Question) frameOver(from, to int64) report.Frame {
	frame := q.Frame()
	frame.From, frame.To = q.time(from), q.time(to)
	return frame
}

func result[Row any](frame report.Frame, rows []Row) *report.Result[Row] {
	return &report.Result[Row]{Frame: frame, Rows: orEmpty(rows)}
}

// orEmpty keeps null out of JSON.
func orEmpty[Item any](items []Item) []Item {
	if items == nil {
		return []Item{}
	}
	return items
}

// statement gathers the arguments of SQL that is put together from parts. Users' text goes in only as an argument.
// They are named, so that a part which ends up unused does no harm.
type statement struct {
	*Question
	arguments pgx.NamedArgs
}

func (q *Question) statement() *statement { return &statement{q, pgx.NamedArgs{}} }

func (s *statement) argument(value any, sqlType string) string {
	name := "a" + strconv.Itoa(len(s.arguments))
	s.arguments[name] = value
	return "@" + name + "::" + sqlType
}

func (s *statement) text(value string) string { return s.argument(value, "text") }

func number[Integer ~int | ~int16 | ~int64](value Integer) string {
	return "(" + strconv.FormatInt(int64(value), 10) + "::bigint)"
}

func numbers[Integer ~int | ~int16 | ~int64](values []Integer) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatInt(int64(value), 10)
	}
	return "'{" + strings.Join(texts, ",") + "}'::bigint[]"
}

// each scans every row into targets, and calls visit after each.
func (s *statement) each(sql string, targets []any, visit func() error) error {
	rows, err := s.snapshot.Tx.Query(s.ctx, sql, s.arguments)
	if err == nil {
		_, err = pgx.ForEachRow(rows, targets, visit)
	}
	return err
}

func column[Value any](s *statement, sql string) (values []Value, err error) {
	var value Value
	err = s.each(sql, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

// conditions must all hold.
type conditions []string

func (c *conditions) addIf(wanted bool, condition func() string) {
	if wanted {
		*c = append(*c, condition())
	}
}

func (c conditions) String() string {
	return "(" + strings.Join(slices.Concat(c, []string{"true"}), " AND ") + ")"
}

// voidedBy is the sequence of the void that had cancelled a record by then, or null.
func (q *Question) voidedBy(sequence string) string {
	return `(SELECT v.sequence FROM journal v WHERE v.voids = ` + sequence + ` AND v.sequence + 0 <= ` + number(q.asOf) + `)`
}
