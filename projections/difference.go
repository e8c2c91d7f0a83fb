package projections

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// row holds each column's name and its value as text. It is nil past the end of a table.
type row [][2]string

func rowOf(result *pgconn.ResultReader, present bool) (values row) {
	if !present {
		return nil
	}
	types := pgtype.NewMap()
	for i, field := range result.FieldDescriptions() {
		values = append(values, [2]string{field.Name, valueText(types, field.DataTypeOID, result.Values()[i])})
	}
	return values
}

func valueText(types *pgtype.Map, oid uint32, raw []byte) string {
	var text string
	switch {
	case raw == nil:
		return "null"
	case oid == pgtype.BoolOID:
		return strconv.FormatBool(raw[0] != 0)
	case oid == pgtype.ByteaOID && !bytes.HasPrefix(raw, []byte(`{"`)):
		return hex.EncodeToString(raw)
	case oid != pgtype.ByteaOID && types.Scan(oid, pgx.BinaryFormatCode, raw, &text) == nil:
		return text
	}
	return string(raw)
}

func (r row) get(column string) string {
	for _, cell := range r {
		if cell[0] == column {
			return cell[1]
		}
	}
	return ""
}

func (t comparedTable) describe(held, wanted row) string {
	switch order := t.compareKeys(held, wanted); {
	case order > 0:
		return fmt.Sprintf("the row with %s is missing", t.keyOf(wanted))
	case order < 0:
		return fmt.Sprintf("the row with %s does not follow from the log", t.keyOf(held))
	}
	var changes []string
	for _, cell := range wanted {
		if own := held.get(cell[0]); own != cell[1] {
			changes = append(changes, fmt.Sprintf("%s is %.600s, but the log gives %.600s", cell[0], own, cell[1]))
		}
	}
	return fmt.Sprintf("in the row with %s: %s", t.keyOf(wanted), cmp.Or(strings.Join(changes, "; "), "the columns differ"))
}

func (t comparedTable) compareKeys(a, b row) int {
	if a == nil || b == nil {
		return cmp.Compare(len(b), len(a))
	}
	for column := range strings.SplitSeq(t.key, ", ") {
		x, y := a.get(column), b.get(column)
		order := strings.Compare(x, y)
		xNumber, xErr := strconv.ParseInt(x, 10, 64)
		if yNumber, yErr := strconv.ParseInt(y, 10, 64); xErr == nil && yErr == nil {
			order = cmp.Compare(xNumber, yNumber)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (t comparedTable) keyOf(r row) string {
	var parts []string
	for column := range strings.SplitSeq(t.key, ", ") {
		parts = append(parts, column+" "+cmp.Or(r.get(column), `""`))
	}
	return strings.Join(parts, ", ")
}
