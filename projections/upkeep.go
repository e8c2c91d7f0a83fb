package projections

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// deferUpkeep drops the indexes that only reports use, and returns the statements that make them again. One sort at the
// end costs far less than keeping them up row by row. It also keeps autovacuum from the large tables that only grow.
func (r *replay) deferUpkeep(ctx context.Context) (createIndexes []string, err error) {
	const indexes = "journal_by_time, postings_by_time, postings_by_app, postings_by_sequence, postings_by_node_events, journal_by_guess, unplaced_endings, long_endings"
	err = r.writer.QueryRow(ctx, `SELECT array_agg(pg_get_indexdef(name::regclass)) FROM string_to_table($1, ', ') name`, indexes).
		Scan(&createIndexes)
	if err == nil {
		_, err = r.writer.Exec(ctx, `DROP INDEX `+indexes+`;`+alterGrowingTables(`SET (autovacuum_enabled = off)`))
	}
	return createIndexes, err
}

func alterGrowingTables(change string) string {
	return `ALTER TABLE journal ` + change + `; ALTER TABLE postings ` + change + `; ALTER TABLE containers ` + change
}

// finishTables makes the tables fit for reports.
func (r *replay) finishTables(ctx context.Context, createIndexes []string) error {
	const atOnce = 2
	var building errgroup.Group
	building.SetLimit(atOnce)
	for _, statement := range createIndexes {
		building.Go(func() error {
			_, err := r.store.pool.Exec(ctx, `SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL search_path = `+r.generation.schema()+`; `+statement)
			return err
		})
	}
	if err := building.Wait(); err != nil {
		return err
	}
	_, err := r.writer.Exec(ctx, `ANALYZE `+tableNames()+`;`+alterGrowingTables(`RESET (autovacuum_enabled)`))
	return err
}
