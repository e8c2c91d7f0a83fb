package tables

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// Damaged is the error for a record that the tables should have and cannot give.
func Damaged(sequence int64) error {
	return fmt.Errorf("the journal's record %d is damaged; run `allocledger verify`", sequence)
}

var selectEntries = `SELECT wanted, coalesce(l.hash, substr(hashes, 32 * (wanted - first)::integer + 1, 32)),
		coalesce(l.record, record_within(records, starts, (wanted - first)::integer))
	FROM (
		SELECT (SELECT first FROM blocks WHERE first <= wanted ORDER BY first DESC LIMIT 1), array_agg(wanted) AS sequences
		FROM unnest($1::bigint[]) wanted GROUP BY 1
	) w LEFT JOIN LATERAL ` + planner.Fenced(`SELECT starts, hashes, CASE WHEN cardinality(sequences) > 1 THEN records || '' ELSE records END AS records
		FROM blocks WHERE first = w.first`) + ` b ON true
	CROSS JOIN unnest(w.sequences) wanted
	LEFT JOIN LATERAL ` + planner.Fenced(`SELECT * FROM loose_records WHERE sequence = wanted`) + ` l ON true`

// EachEntry visits the hash and the bytes of some records, in no order, and may not keep them. It inflates each of their blocks once.
func EachEntry(ctx context.Context, db Querier, sequences []int64, visit func(sequence int64, hash, record []byte) error) error {
	if len(sequences) == 0 {
		return nil
	}
	var sequence int64
	var hash, record pgtype.DriverBytes
	return each(ctx, db, selectEntries, []any{pgx.QueryExecModeCacheStatement, sequences}, []any{&sequence, &hash, &record}, func() error {
		return visit(sequence, hash, record)
	})
}

// Events decodes some records that were not rejected.
func Events(ctx context.Context, db Querier, sequences []int64) (map[int64]*events.Event, error) {
	found := make(map[int64]*events.Event, len(sequences))
	return found, EachEntry(ctx, db, sequences, func(sequence int64, _, record []byte) (err error) {
		if found[sequence], err = events.Decode(record); err != nil {
			return fmt.Errorf("%w: %w", Damaged(sequence), err)
		}
		return nil
	})
}
