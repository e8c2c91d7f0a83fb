package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/migrations"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

const (
	controlSchema    = "allocledger_control"
	pointerTable     = controlSchema + ".pointer"
	generationPrefix = "allocledger_books_"
	readerRole       = "allocledger_reader"
)

// generation numbers one set of tables.
type generation int

func (g generation) schema() string { return generationPrefix + strconv.Itoa(int(g)) }

func generationInUse(ctx context.Context, db tables.Querier) (current generation, err error) {
	err = db.QueryRow(ctx, `SELECT generation FROM `+pointerTable).Scan(&current)
	return current, err
}

var errFirstLayout = errors.New("the tables have the first layout")

// install brings the database to this version's schema. It returns errFirstLayout if that takes an upgrade.
func install(ctx context.Context, tx pgx.Tx) error {
	if err := checkServer(ctx, tx); err != nil {
		return err
	}
	if err := lockSchemas(ctx, tx); err != nil {
		return err
	}
	if err := migrations.Control.Up(ctx, tx, controlSchema); err != nil {
		return err
	}
	current, err := generationInUse(ctx, tx)
	if err != nil {
		return err
	}
	if old, err := current.hasFirstLayout(ctx, tx); old || err != nil {
		return cmp.Or(err, errFirstLayout)
	}
	if err := current.migrate(ctx, tx); err != nil {
		return err
	}
	if err := current.publishIfChanged(ctx, tx); err != nil {
		return err
	}
	return grantReader(ctx, tx)
}

// migrate also gives the enums event_type and outcome the words that they lack, so that a new type or outcome needs no migration.
func (g generation) migrate(ctx context.Context, tx pgx.Tx) error {
	if err := migrations.Books.Up(ctx, tx, g.schema()); err != nil {
		return err
	}
	var script string
	for _, name := range events.Types() {
		script += `ALTER TYPE event_type ADD VALUE IF NOT EXISTS '` + string(name) + `';`
	}
	for _, name := range ledger.Outcomes() {
		script += `ALTER TYPE outcome ADD VALUE IF NOT EXISTS '` + string(name) + `';`
	}
	_, err := tx.Exec(ctx, script)
	return err
}

func lockSchemas(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+schemaLock.keys()+`)`)
	return err
}

// publishIfChanged points the schema allocledger at this generation. Views are replaced, never dropped, so that
// users' own views and grants stay. Replacing waits for their queries, so it is not done at every start.
func (g generation) publishIfChanged(ctx context.Context, tx pgx.Tx) error {
	var wanted, published string
	err := tx.QueryRow(ctx, `SELECT $1 || ', version ' || version, coalesce((
			SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = 'allocledger'), '')
		FROM `+g.schema()+`.schema_migrations`, "Views of "+g.schema()).Scan(&wanted, &published)
	if err != nil || wanted == published {
		return err
	}
	var script string
	err = tx.QueryRow(ctx, `SELECT string_agg(statement, ';') FROM (
			SELECT format('CREATE OR REPLACE VIEW allocledger.%I AS SELECT * FROM %I.%I', substr(viewname, 8), schemaname, viewname)
			FROM pg_views WHERE schemaname = $1 AND starts_with(viewname, 'public_')
			UNION ALL
			SELECT format('CREATE OR REPLACE FUNCTION allocledger.%I(%s) RETURNS %s LANGUAGE sql STABLE
					SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off BEGIN ATOMIC SELECT * FROM %I.%I(%s); END',
				substr(proname, 8), pg_get_function_arguments(oid), pg_get_function_result(oid), $1::text, proname,
				array_to_string(proargnames[:pronargs], ', '))
			FROM pg_proc WHERE pronamespace = $1::text::regnamespace AND starts_with(proname, 'public_')
			UNION ALL
			SELECT format('COMMENT ON SCHEMA allocledger IS %L', $2::text)
		) statements (statement)`, g.schema(), wanted).Scan(&script)
	if err == nil {
		_, err = tx.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS allocledger;`+script)
	}
	if err == nil {
		err = grantReader(ctx, tx)
	}
	if err != nil {
		return fmt.Errorf("publishing the schema allocledger: %w", err)
	}
	return nil
}

// grantReader lets the read-only role, and nobody else by default, use the schema allocledger. Where our user may not create roles,
// an administrator does, and the next start grants to it.
func grantReader(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `DO $$ BEGIN
		BEGIN
			CREATE ROLE `+readerRole+` NOLOGIN;
		EXCEPTION WHEN duplicate_object OR unique_violation OR insufficient_privilege THEN NULL;
		END;
		REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA allocledger FROM PUBLIC;
		IF to_regrole('`+readerRole+`') IS NOT NULL THEN
			GRANT USAGE ON SCHEMA allocledger TO `+readerRole+`;
			GRANT SELECT ON ALL TABLES IN SCHEMA allocledger TO `+readerRole+`;
			GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA allocledger TO `+readerRole+`;
		END IF;
	END $$`)
	return err
}

// dropUnused drops every generation but the one in use. It needs the replay lock, and waits only so long for readers.
func dropUnused(ctx context.Context, conn *pgx.Conn) error {
	rows, _ := conn.Query(ctx, `SELECT nspname::text FROM pg_namespace, `+pointerTable+`
		WHERE nspname ~ ('^' || $1 || '\d+$') AND nspname <> $1 || generation`, generationPrefix)
	schemas, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, schema := range schemas {
		// Readers lock the checkpoint first too, so there is no deadlock.
		_, err := conn.Exec(ctx, `SET LOCAL lock_timeout = '10s'; LOCK TABLE `+schema+`.checkpoint; DROP SCHEMA `+schema+` CASCADE`)
		if err != nil && !hasCode(err, lockNotAvailable) {
			return fmt.Errorf("dropping %s: %w", schema, err)
		}
	}
	return nil
}

// createGeneration makes empty tables under a number that is not in use. It needs the replay lock.
func createGeneration(ctx context.Context, conn *pgx.Conn) (fresh generation, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT max(substring(nspname FROM '^' || $1 || '(\d+)$')::integer) + 1 FROM pg_namespace`,
			generationPrefix).Scan(&fresh)
		if err != nil {
			return err
		}
		return fresh.migrate(ctx, tx)
	})
	return fresh, err
}
