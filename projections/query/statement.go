package query

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// statement gathers the arguments of SQL that is put together from parts. Users' text goes in only as an argument.
// They are named, so that a part which ends up unused does no harm.
type statement struct {
	*View
	*parameters
	rowBytes int // of the row in hand, as Postgres sent it
}

type parameters struct {
	arguments pgx.NamedArgs
	err       error // of reading what a part needs
}

func (v *View) statement() *statement {
	return &statement{View: v, parameters: &parameters{arguments: pgx.NamedArgs{}}}
}

func (s *statement) argument(value any, sqlType string) string {
	name := "a" + strconv.Itoa(len(s.arguments))
	s.arguments[name] = value
	return "@" + name + "::" + sqlType
}

func (s *statement) text(value string) string { return s.argument(value, "text") }

func (s *statement) texts(values []string) string { return s.argument(values, "text[]") }

func number[Integer ~int | ~int16 | ~int64](value Integer) string {
	return "(" + strconv.FormatInt(int64(value), 10) + "::bigint)"
}

func numbers(values []int64) string { return "'" + numbersText(values) + "'::bigint[]" }

func numbersText(values []int64) string {
	return "{" + strings.Join(report.Map(values, func(value int64) string { return strconv.FormatInt(value, 10) }), ",") + "}"
}

// recorded matches a sequence that the view takes in.
func (v *View) recorded(sequence string) string {
	return planner.Unindexed(sequence) + " <= " + number(v.asOf)
}

// voidedBy is the sequence of the void that had cancelled a record by then, or null.
func (v *View) voidedBy(sequence string) string {
	return `(SELECT v.sequence FROM journal v WHERE v.voids = ` + sequence + ` AND ` + v.recorded("v.sequence") + `)`
}

// factStands matches a row of facts whose event had been recorded by then, and not voided.
func (v *View) factStands(row string) string {
	return v.recorded(row+".sequence") + ` AND ` + v.voidedBy(row+".sequence") + ` IS NULL`
}

// stands does so for a row of the journal, whose event must also have been applied.
func (v *View) stands(row string) string {
	return row + `.outcome = 'applied' AND ` + v.factStands(row)
}

// forEachRow joins a subquery that is run once for each row before it.
func forEachRow(subquery string) string { return "LATERAL " + planner.Fenced(subquery) }

// nameIn is the name that goes with an id. For a few rows, it takes less time than planning a join does.
func nameIn(dictionary, id string) string {
	return `coalesce((SELECT name FROM ` + dictionary + ` WHERE id = ` + id + `), '')`
}

// conditions must all hold.
type conditions []string

func (c *conditions) addIf(wanted bool, condition string) {
	if wanted {
		*c = append(*c, condition)
	}
}

func (c conditions) String() string {
	return "(" + strings.Join(append(slices.Clip(c), "true"), " AND ") + ")"
}

func (s *statement) one(sql string, targets ...any) error {
	if s.err != nil {
		return s.err
	}
	return s.tx.QueryRow(s.ctx, sql, s.arguments).Scan(targets...)
}

// each scans every row into targets, and calls visit after each.
func (s *statement) each(sql string, targets []any, visit func() error) error {
	if s.err != nil {
		return s.err
	}
	rows, err := s.tx.Query(s.ctx, sql, s.arguments)
	if err == nil {
		_, err = pgx.ForEachRow(rows, targets, func() error {
			s.rowBytes = 0
			for _, value := range rows.RawValues() {
				s.rowBytes += len(value)
			}
			return visit()
		})
	}
	return err
}

// collect returns as many rows as an answer may have, each scanned into the targets within it.
func collect[Row any](s *statement, sql string, targets func(*Row) []any) (rows []Row, err error) {
	var row, blank Row
	budget := s.Budget()
	err = s.each(sql, targets(&row), func() error {
		rows, row = append(rows, row), blank
		return budget.Row(s.rowBytes)
	})
	return rows, err
}

func column[Value any](s *statement, sql string) ([]Value, error) {
	return collect(s, sql, func(value *Value) []any { return []any{value} })
}

// timeTarget scans Unix milliseconds as a time in the question's zone, and null as the zero time.
type timeTarget struct {
	view *View
	into *time.Time
}

func (v *View) asTime(into *time.Time) *timeTarget { return &timeTarget{v, into} }

func (t *timeTarget) ScanInt64(milliseconds pgtype.Int8) error {
	if *t.into = (time.Time{}); milliseconds.Valid {
		*t.into = t.view.Time(milliseconds.Int64)
	}
	return nil
}
