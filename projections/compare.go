package projections

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// comparedTable is a table and the columns that order its rows.
type comparedTable struct{ name, key string }

// comparedTables is every table of a generation. The records' own come first, since a difference there explains the rest.
var comparedTables = []comparedTable{
	{"blocks", "first"},
	{"loose_records", "sequence"},
	{"records", "sequence"},
	{"checkpoint", "only_row"},
	{"more_postings", "sequence, container, node, time, since, book, span_class, sign, account, size, app, entered, own_label"},
	{"open_spans", "node, container"},
	{"label_rollups", "level, bucket, account, book, resource"},
	{"user_rollups", "level, bucket, account, book, resource"},
	{"account_rollups", "level, bucket, account, book, resource"},
	{"app_rollups", "app, account, book, resource"},
	{"anomalies", "id"},
	{"settings", "sequence"},
	{"facts", "sequence"},
	{"apps", "id"},
	{"nodes", "id"},
	{"accounts", "id"},
	{"sizes", "id"},
	{"origins", "id"},
	{"reasons", "id"},
}

// rigour says how tables are compared.
type rigour int

const (
	everyRow rigour = iota
	// checksumsFirst reads the rows only of tables whose checksums differ. That is several times as quick,
	// but the checksums are not proof against an edit made to fit them.
	checksumsFirst
)

// compareTables returns the first difference in each table.
func compareTables(ctx context.Context, live pgx.Tx, pool *pgxpool.Pool, replayed generation, how rigour) ([]report.Difference, error) {
	differences := []report.Difference{}
	err := pgx.BeginFunc(ctx, pool, func(fresh pgx.Tx) error {
		if _, err := fresh.Exec(ctx, `SET LOCAL search_path = `+replayed.schema()+`; SET LOCAL work_mem = '128MB'`); err != nil {
			return err
		}
		for _, table := range comparedTables {
			detail, err := table.compare(ctx, live, fresh, how)
			if err != nil {
				return fmt.Errorf("comparing %s: %w", table.name, err)
			}
			if detail != "" {
				differences = append(differences, report.Difference{Table: table.name, Detail: detail})
			}
		}
		return nil
	})
	return differences, err
}

func (t comparedTable) compare(ctx context.Context, live, fresh pgx.Tx, how rigour) (detail string, err error) {
	if how == checksumsFirst {
		if same, err := t.sameChecksums(ctx, live, fresh); same || err != nil {
			return "", err
		}
	}
	if detail, err = t.firstDifference(ctx, live, fresh); detail == "" || t.name != "blocks" {
		return detail, err
	}
	// Naming the record says more than naming its block.
	ofRecord, err := comparedTable{"entries_from(1, (SELECT sequence FROM checkpoint))", "sequence"}.firstDifference(ctx, live, fresh)
	return cmp.Or(ofRecord, detail), err
}

func (t comparedTable) sameChecksums(ctx context.Context, live, fresh pgx.Tx) (bool, error) {
	onBoth := func(sql string) (answer string, same bool, err error) {
		var answers [2]string
		var sides errgroup.Group
		for i, tx := range []pgx.Tx{live, fresh} {
			sides.Go(func() error { return tx.QueryRow(ctx, sql).Scan(&answers[i]) })
		}
		err = sides.Wait()
		return answers[0], err == nil && answers[0] == answers[1], err
	}
	// Each column's hash seeds the next one's, and every other number is only mixed into that seed. Some types go as text:
	// each generation has enums of its own, and the hash of a numeric leaves out its sign.
	rowHash, same, err := onBoth(`SELECT string_agg(format(CASE
			WHEN typname LIKE 'int_' AND attnum % 2 = 0 THEN '(coalesce(%I, -1234567891) # '
			WHEN typname LIKE 'int_' THEN 'hashint8extended(coalesce(%I, -1234567891), '
			WHEN typname IN ('bytea', '_int4', 'bool') THEN 'hash_record_extended(ROW(%I), '
			ELSE 'hashtextextended(coalesce(%I::text, ''-'') COLLATE "C", ' END, attname), '' ORDER BY attnum) || 0 || repeat(')', count(*)::integer)
		FROM pg_attribute JOIN pg_type y ON y.oid = atttypid WHERE attrelid = '` + t.name + `'::regclass AND attnum > 0 AND NOT attisdropped`)
	if same {
		_, same, err = onBoth(`SELECT count(*) || ' ' || coalesce(sum(` + rowHash + `), 0) FROM ` + t.name)
	}
	return same, err
}

// firstDifference reads both sides in order, so its memory is flat.
func (t comparedTable) firstDifference(ctx context.Context, live, fresh pgx.Tx) (detail string, err error) {
	read := func(tx pgx.Tx) *pgconn.ResultReader {
		return tx.Conn().PgConn().ExecParams(ctx, `SELECT * FROM `+t.name+` ORDER BY `+t.key, nil, nil, nil, []int16{pgx.BinaryFormatCode})
	}
	held, wanted := read(live), read(fresh)
	for detail == "" {
		hasHeld, hasWanted := held.NextRow(), wanted.NextRow()
		if !hasHeld && !hasWanted {
			break
		}
		if !hasHeld || !hasWanted || !slices.EqualFunc(held.Values(), wanted.Values(), sameValue) {
			detail = t.describe(rowOf(held, hasHeld), rowOf(wanted, hasWanted))
		}
	}
	_, heldErr := held.Close()
	_, wantedErr := wanted.Close()
	return detail, errors.Join(heldErr, wantedErr)
}

func sameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// checkExpected compares hashes that were noted earlier with the replay's.
func (r *replay) checkExpected(ctx context.Context, expected map[int64]string) error {
	for _, sequence := range slices.Sorted(maps.Keys(expected)) {
		var hash string
		err := r.writer.QueryRow(ctx, `SELECT CASE WHEN $1::bigint = 0 THEN repeat('0', 64)
			ELSE coalesce((SELECT encode(hash, 'hex') FROM entries WHERE sequence = $1), '') END`, sequence).Scan(&hash)
		if err != nil {
			return err
		}
		detail := fmt.Sprintf("at sequence %d the log's hash is %s, not the expected %s", sequence, hash, expected[sequence])
		if hash == "" {
			detail = fmt.Sprintf("sequence %d was expected, but the log ends at %d", sequence, r.checkpoint.Sequence)
		}
		if hash != expected[sequence] {
			r.result.Differences = append(r.result.Differences, report.Difference{Table: "log", Detail: detail})
		}
	}
	return nil
}
