// Package migrations holds the database's numbered SQL and applies it with golang-migrate.
// A released migration is never edited.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
)

//go:embed control/*.sql books/*.sql
var files embed.FS

// Set is a series of migrations that makes one schema.
type Set string

// The sets.
const (
	Control Set = "control" // says which generation of the books is in use
	Books   Set = "books"   // one generation of the books
)

// FirstLayout is the last version of the books' first layout. A schema at or below it is not migrated, but replayed into
// a new one, and a new one begins after it.
const FirstLayout = 2

// Up creates the schema if need be and brings it to the set's newest version, all inside the caller's transaction,
// whose search path it leaves at that schema. The caller keeps others from migrating at the same time.
func (s Set) Up(ctx context.Context, tx pgx.Tx, schema string) error {
	migrator, err := s.migrator(ctx, tx, schema)
	if err != nil {
		return err
	}
	if err := migrator.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) {
		return fmt.Errorf("migrating %s: %w", schema, err)
	}
	return nil
}

func (s Set) migrator(ctx context.Context, tx pgx.Tx, schema string) (*migrate.Migrate, error) {
	source, err := iofs.New(files, string(s))
	if err != nil {
		return nil, err
	}
	driver, err := newDriver(ctx, tx, schema)
	if err != nil {
		return nil, fmt.Errorf("creating the schema %s: %w", schema, err)
	}
	version, _, err := driver.Version()
	if err != nil {
		return nil, err
	}
	if version <= 0 && s == Books {
		if err := driver.SetVersion(FirstLayout, false); err != nil {
			return nil, err
		}
	} else if version > 0 {
		script, _, err := source.ReadUp(uint(version))
		if err != nil {
			return nil, fmt.Errorf("the schema %s is at version %d, made by a newer allocledger; run that one", schema, version)
		}
		_ = script.Close()
	}
	return migrate.NewWithInstance("embedded", source, "postgres", driver)
}
