package projections

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/allocledger/allocledger/internal/report"
)

// comparedTable is a table and the columns that order its rows.
type comparedTable struct{ name, key string }

var comparedTables = []comparedTable{
	{"journal", "sequence"},
	{"checkpoint", "only_row"},
	{"postings", "sequence, container, node, time, since, book, span_class, sign, account, size, app, entered, own_label"},
	{"open_spans", "node, container"},
	{"label_rollups", "level, bucket, account, book, resource"},
	{"account_rollups", "level, bucket, account, book, resource"},
	{"app_rollups", "app, account, book, resource"},
	{"anomalies", "id"},
	{"settings", "sequence"},
	{"containers", "id"},
	{"apps", "id"},
	{"nodes", "id"},
	{"accounts", "id"},
	{"sizes", "id"},
	{"origins", "id"},
}

func tableNames() string {
	names := make([]string, len(comparedTables))
	for i, table := range comparedTables {
		names[i] = table.name
	}
	return strings.Join(names, ", ")
}

// compareTables returns the first difference in each table. It reads both sides in order, so its memory is flat.
func compareTables(ctx context.Context, live pgx.Tx, pool *pgxpool.Pool, replayed generation) ([]report.Difference, error) {
	differences := []report.Difference{}
	err := pgx.BeginFunc(ctx, pool, func(fresh pgx.Tx) error {
		if _, err := fresh.Exec(ctx, `SET LOCAL search_path = `+replayed.schema()+`; SET LOCAL work_mem = '128MB'`); err != nil {
			return err
		}
		for _, table := range comparedTables {
			detail, err := table.firstDifference(ctx, live, fresh)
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

// checkExpected compares hashes that were noted earlier with the replay's.
func (r *replay) checkExpected(ctx context.Context, expected map[int64]string) error {
	for _, sequence := range slices.Sorted(maps.Keys(expected)) {
		var hash string
		err := r.writer.QueryRow(ctx, `SELECT CASE WHEN $1::bigint = 0 THEN repeat('0', 64)
			ELSE coalesce((SELECT encode(hash, 'hex') FROM journal WHERE sequence = $1), '') END`, sequence).Scan(&hash)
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
