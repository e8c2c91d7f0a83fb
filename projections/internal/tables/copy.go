package tables

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// copyRows holds new rows of one table.
type copyRows struct {
	encoder
	table   string
	columns []string
}

func newCopyRows(table, columns string) *copyRows {
	return &copyRows{table: table, columns: strings.Split(columns, ", ")}
}

// row begins a row. A value for each column must follow.
func (c *copyRows) row() *encoder { return c.append16(len(c.columns)) }

func (c *copyRows) write(ctx context.Context, conn *pgconn.PgConn) error {
	if len(c.data) == 0 {
		return nil
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"
	stream := io.MultiReader(strings.NewReader(header), bytes.NewReader(c.data), strings.NewReader(trailer))
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN BINARY", c.table, strings.Join(c.columns, ", "))
	if _, err := conn.CopyFrom(ctx, stream, statement); err != nil {
		return fmt.Errorf("writing %s: %w", c.table, err)
	}
	return nil
}
