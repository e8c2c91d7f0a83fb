package tables

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
)

// copyRows holds rows in the binary format of COPY. Encoding them ahead, rather than with pgx's CopyFrom, lets one
// batch be prepared while another is written, and keeps it as one block of memory.
type copyRows struct {
	table   string
	columns []string
	data    []byte
}

// row begins a row. A value for each column must follow.
func (c *copyRows) row() *copyRows { return c.append16(int64(len(c.columns))) }

func (c *copyRows) append16(value int64) *copyRows {
	c.data = binary.BigEndian.AppendUint16(c.data, uint16(value))
	return c
}

func (c *copyRows) append32(value int64) *copyRows {
	c.data = binary.BigEndian.AppendUint32(c.data, uint32(value))
	return c
}

func (c *copyRows) bigint(value int64) *copyRows {
	c.data = binary.BigEndian.AppendUint64(c.append32(8).data, uint64(value))
	return c
}

func (c *copyRows) integer(value int64) *copyRows  { return c.append32(4).append32(value) }
func (c *copyRows) smallint(value int16) *copyRows { return c.append32(2).append16(int64(value)) }
func (c *copyRows) null() *copyRows                { return c.append32(-1) }

func (c *copyRows) boolean(value bool) *copyRows {
	if value {
		return c.text("\x01")
	}
	return c.text("\x00")
}

func (c *copyRows) text(value string) *copyRows {
	c.append32(int64(len(value)))
	c.data = append(c.data, value...)
	return c
}

func (c *copyRows) bytea(value []byte) *copyRows {
	c.append32(int64(len(value)))
	c.data = append(c.data, value...)
	return c
}

func (c *copyRows) jsonb(value string) {
	const formatVersion = "\x01"
	c.text(formatVersion + value)
}

func (c *copyRows) bigintOrNull(value int64) *copyRows {
	if value == 0 {
		return c.null()
	}
	return c.bigint(value)
}

func (c *copyRows) integerOrNull(value int64) *copyRows {
	if value == 0 {
		return c.null()
	}
	return c.integer(value)
}

func (c *copyRows) textOrNull(value string) *copyRows {
	if value == "" {
		return c.null()
	}
	return c.text(value)
}

func (c *copyRows) write(ctx context.Context, tx pgx.Tx) error {
	if len(c.data) == 0 {
		return nil
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"
	stream := io.MultiReader(strings.NewReader(header), bytes.NewReader(c.data), strings.NewReader(trailer))
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN BINARY", c.table, strings.Join(c.columns, ", "))
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, stream, statement); err != nil {
		return fmt.Errorf("writing %s: %w", c.table, err)
	}
	return nil
}
