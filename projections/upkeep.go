package projections

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// A replay builds these indexes last, since one sort costs far less than keeping them up row by row.
var (
	// lookupIndexes are those that a finder stands in for.
	lookupIndexes = []string{"containers_by_name", "records_by_identity", "records_by_container"}
	reportIndexes = []string{
		"records_by_time", "records_by_owner",
		"more_postings_by_time", "more_postings_by_owner", "more_postings_by_sequence", "more_postings_by_container",
	}
)

// upkeep is the statements that make the indexes which a replay has put off.
type upkeep struct{ lookups, reports []string }

// deferUpkeep drops those indexes, and keeps autovacuum away, since few rows will ever be replaced.
func (r *replay) deferUpkeep(ctx context.Context) error {
	const definitions = `ARRAY(SELECT pg_get_indexdef(name::regclass) FROM unnest($%d::text[]) name)`
	err := r.writer.QueryRow(ctx, fmt.Sprintf(`SELECT `+definitions+`, `+definitions, 1, 2), lookupIndexes, reportIndexes).
		Scan(&r.deferred.lookups, &r.deferred.reports)
	if err == nil {
		_, err = r.writer.Exec(ctx, `DROP INDEX `+strings.Join(slices.Concat(lookupIndexes, reportIndexes), ", ")+`;`+
			alterTables(`SET (autovacuum_enabled = off)`))
	}
	return err
}

func alterTables(change string) (script string) {
	for _, table := range comparedTables {
		script += `ALTER TABLE ` + table.name + ` ` + change + `;`
	}
	return script
}

// leaveFinder builds the indexes that the finder has stood in for, if that is not done yet, and some others.
func (r *replay) leaveFinder(ctx context.Context, others ...string) error {
	const atOnce = 2
	r.preparer.FindByIndex()
	var building errgroup.Group
	building.SetLimit(atOnce)
	building.Go(func() error { return r.preparer.WriteCarried(ctx, r.writer) })
	for _, statement := range slices.Concat(r.deferred.lookups, others) {
		building.Go(func() error {
			_, err := r.store.pool.Exec(ctx, `SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL max_parallel_maintenance_workers = 0;
				SET LOCAL search_path = `+r.generation.schema()+`; `+statement)
			return err
		})
	}
	r.deferred.lookups, r.findable = nil, endless
	if err := building.Wait(); err != nil {
		return fmt.Errorf("indexing the new tables: %w", err)
	}
	return nil
}

// fill replays as far as the live tables have come, and builds every index.
func (r *replay) fill(ctx context.Context) error {
	live, err := r.livePosition(ctx, r.store.pool)
	if err == nil {
		err = r.advanceTo(ctx, live)
	}
	if err != nil {
		return err
	}
	return r.leaveFinder(ctx, r.deferred.reports...)
}

// analyze makes tables that are filled fit for reports.
func (r *replay) analyze(ctx context.Context) error {
	names := report.Map(comparedTables, func(table comparedTable) string { return table.name })
	_, err := r.store.pool.Exec(ctx, `SET LOCAL search_path = `+r.generation.schema()+`; ANALYZE `+strings.Join(names, ", ")+`;`+
		alterTables(`RESET (autovacuum_enabled)`))
	return err
}
