package projections

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// Facts returns a cluster's events of some types that post nothing, in log order: those after one sequence that stood at another.
func (s *Snapshot) Facts(ctx context.Context, cluster string, after, asOf int64, types ...events.Type) ([]recall.Entry, error) {
	names := make([]string, len(types))
	for i, name := range types {
		names[i] = string(name)
	}
	rows, _ := s.Tx.Query(ctx, `SELECT sequence, j.record FROM facts f JOIN journal j USING (sequence)
		WHERE f.type = ANY ($1) AND f.cluster = $2 AND sequence > $4 AND sequence <= $3
			AND NOT EXISTS (SELECT FROM journal v WHERE v.voids = f.sequence AND v.sequence <= $3)
		ORDER BY sequence`, names, cluster, asOf, after)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (fact recall.Entry, err error) {
		var record []byte
		if err = row.Scan(&fact.Sequence, &record); err == nil {
			fact.Event, err = events.Decode(record)
		}
		return fact, err
	})
}
