package migrations

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func begin(t *testing.T) pgx.Tx {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	tx, err := conn.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tx
}

func TestDownUndoesUp(t *testing.T) {
	for _, set := range []Set{Control, Books} {
		tx := begin(t)
		for range 2 {
			if err := set.Up(t.Context(), tx, "s"); err != nil {
				t.Fatal(err)
			}
		}
		migrator, err := set.migrator(t.Context(), tx, "s")
		if err == nil && set == Books {
			err = migrator.Migrate(FirstLayout)
		} else if err == nil {
			err = migrator.Down()
		}
		if err == nil {
			// Without CASCADE this fails if anything is left.
			_, err = tx.Exec(t.Context(), `DROP TABLE s.schema_migrations; DROP SCHEMA s`)
		}
		if err != nil {
			t.Errorf("%s: %v", set, err)
		}
	}
}

func TestASchemaFromANewerVersionIsRefused(t *testing.T) {
	tx := begin(t)
	if err := Books.Up(t.Context(), tx, "s"); err != nil {
		t.Fatal(err)
	}
	if _, err := tx.Exec(t.Context(), `UPDATE s.schema_migrations SET version = 9999`); err != nil {
		t.Fatal(err)
	}
	if err := Books.Up(t.Context(), tx, "s"); err == nil || !strings.Contains(err.Error(), "made by a newer allocledger") {
		t.Errorf("got %v", err)
	}
}
