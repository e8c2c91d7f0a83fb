package migrations

import (
	"context"
	"errors"
	"io"

	"github.com/golang-migrate/migrate/v4/database"
	"github.com/jackc/pgx/v5"
)

// driver runs golang-migrate inside one transaction. Its own Postgres drivers commit a dirty flag
// before each migration, which a kill would leave behind to block the next start.
type driver struct {
	ctx context.Context // The interface passes none.
	tx  pgx.Tx
}

func newDriver(ctx context.Context, tx pgx.Tx, schema string) (driver, error) {
	name := pgx.Identifier{schema}.Sanitize()
	_, err := tx.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS `+name+`; SET LOCAL search_path = `+name+`;
		CREATE TABLE IF NOT EXISTS schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL)`)
	return driver{ctx, tx}, err
}

func (d driver) Run(migration io.Reader) error {
	script, err := io.ReadAll(migration)
	if err == nil {
		_, err = d.tx.Exec(d.ctx, string(script))
	}
	return err
}

func (d driver) SetVersion(version int, dirty bool) error {
	if _, err := d.tx.Exec(d.ctx, `DELETE FROM schema_migrations`, pgx.QueryExecModeExec); err != nil || version == database.NilVersion {
		return err
	}
	_, err := d.tx.Exec(d.ctx, `INSERT INTO schema_migrations VALUES ($1, $2)`, pgx.QueryExecModeExec, version, dirty)
	return err
}

func (d driver) Version() (version int, dirty bool, err error) {
	err = d.tx.QueryRow(d.ctx, `SELECT version, dirty FROM schema_migrations`, pgx.QueryExecModeExec).Scan(&version, &dirty)
	if errors.Is(err, pgx.ErrNoRows) {
		return database.NilVersion, false, nil
	}
	return version, dirty, err
}

func (driver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (driver) Drop() error                          { return errors.ErrUnsupported }
func (driver) Close() error                         { return nil }
func (driver) Lock() error                          { return nil }
func (driver) Unlock() error                        { return nil }
