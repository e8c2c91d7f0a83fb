package tables

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, arguments ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
}

// Attach points a connection at one generation. Every statement here looks rows up by key, in tables that may have
// grown a thousandfold since their statistics were taken. So the planner is kept from reading whole tables.
func Attach(ctx context.Context, conn *pgx.Conn, schema string) error {
	_, err := conn.Exec(ctx, `SET search_path = `+pgx.Identifier{schema}.Sanitize()+`; SET enable_seqscan = off;
		SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; SET enable_memoize = off;
		SET join_collapse_limit = 1; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan`)
	return err
}

// each scans every row of a query into targets, and calls visit after each.
func each(ctx context.Context, db Querier, sql string, arguments, targets []any, visit func() error) error {
	rows, _ := db.Query(ctx, sql, arguments...) // The rows have the error too.
	if _, err := pgx.ForEachRow(rows, targets, visit); err != nil {
		return fmt.Errorf("reading the books: %w", err)
	}
	return nil
}
