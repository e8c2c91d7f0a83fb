// Package projections keeps the books in Postgres: it follows the log, and rebuilds and verifies the tables.
//
// The books are one generation of tables in a schema of their own. A pointer says which generation is in use,
// and the views of the schema allocledger follow it.
package projections

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/tables"
	"github.com/allocledger/allocledger/projections/query"
)

const oldestPostgres = 14

// Store is a ledger's database. It is safe for concurrent use.
type Store struct {
	pool *pgxpool.Pool
}

// Open connects to a database and migrates it. If that takes a replay, it reports the progress.
func Open(ctx context.Context, url string, progress func(report.Progress)) (*Store, error) {
	// Of several hosts, a standby is passed over, at every connection.
	pool, err := newPool(ctx, url, pgconn.ValidateConnectTargetSessionAttrsReadWrite)
	if err != nil {
		return nil, err
	}
	store := &Store{pool}
	if err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return install(ctx, tx) }); errors.Is(err, errFirstLayout) {
		err = store.upgrade(ctx, progress)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("preparing Postgres: %w", err)
	}
	return store, nil
}

// Close drops the connections.
func (s *Store) Close() { s.pool.Close() }

func checkServer(ctx context.Context, tx pgx.Tx) error {
	var version int
	var encoding string
	err := tx.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding')`).
		Scan(&version, &encoding)
	switch {
	case err != nil:
		return err
	case version < oldestPostgres:
		return fmt.Errorf("the server is PostgreSQL %d, and allocledger needs %d or later", version, oldestPostgres)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s; use one made with `createdb --encoding UTF8 --template template0`", encoding)
	}
	return nil
}

// Snapshot is the books at one moment.
type Snapshot struct {
	query.Head

	tx         pgx.Tx // read-only, with the generation in use as its search path
	checkpoint tables.Checkpoint
	generation generation
}

// Read calls read with a snapshot that stays whole, even through a rebuild, until read returns.
func (s *Store) Read(ctx context.Context, read func(*Snapshot) error) error {
	return readFrom(ctx, s.pool, read)
}

func readFrom(ctx context.Context, pool *pgxpool.Pool, read func(*Snapshot) error) error {
	const attempts = 3
	begin := `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`
	// The driver cancels a query when its context ends. This is for when it cannot, as after a kill.
	if deadline, ok := ctx.Deadline(); ok {
		backstop := min(max(time.Until(deadline), 0)+time.Second, math.MaxInt32*time.Millisecond)
		begin += fmt.Sprint("; SET LOCAL statement_timeout = ", backstop.Milliseconds())
	}
	for attempt := 1; ; attempt++ {
		begun := false
		err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
			snapshot, err := takeSnapshot(ctx, tx)
			if err != nil {
				return err
			}
			begun = true
			return read(snapshot)
		})
		// A rebuild may drop the generation between reading the pointer and locking the checkpoint, but not after.
		if begun || attempt == attempts || !hasCode(err, undefinedTable) {
			return err
		}
	}
}

// View returns the snapshot as a question sees it.
func (s *Snapshot) View(ctx context.Context, question report.Question) (*query.View, error) {
	return query.Open(ctx, s.tx, s.Head, question)
}

// Ask answers a question from one snapshot.
func Ask[Answer any](ctx context.Context, s *Store, question report.Question, answer func(*query.View) (Answer, error)) (result Answer, err error) {
	err = s.Read(ctx, func(snapshot *Snapshot) error {
		view, err := snapshot.View(ctx, question)
		if err == nil {
			result, err = answer(view)
		}
		return err
	})
	return result, err
}

func takeSnapshot(ctx context.Context, tx pgx.Tx) (*Snapshot, error) {
	snapshot := &Snapshot{tx: tx}
	err := tx.QueryRow(ctx, `SELECT generation, set_config('search_path', $1 || generation, true) FROM `+pointerTable,
		pgx.QueryExecModeCacheStatement, generationPrefix).
		Scan(&snapshot.generation, nil)
	if err != nil {
		return nil, err
	}
	c, err := tables.ReadCheckpoint(ctx, tx)
	snapshot.checkpoint, snapshot.Sequence, snapshot.NextOffset = c, c.Sequence, c.NextOffset
	snapshot.RecordedAt, snapshot.HeadHash, snapshot.Rules = time.UnixMilli(c.RecordedAt).UTC(), c.Hash.String(), c.Rules
	return snapshot, err
}

// head returns a snapshot's position, without its transaction.
func (s *Store) head(ctx context.Context) (head Snapshot, err error) {
	err = s.Read(ctx, func(snapshot *Snapshot) error {
		head, head.tx = *snapshot, nil
		return nil
	})
	return head, err
}

// NextOffset returns the offset of the first record that the books lack.
func (s *Store) NextOffset(ctx context.Context) (int64, error) {
	head, err := s.head(ctx)
	return head.NextOffset, err
}

// WaitFor returns once the books hold the log up to, but not including, an offset.
func (s *Store) WaitFor(ctx context.Context, nextOffset int64) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 2 * time.Millisecond, Multiplier: 1.25, MaxInterval: 100 * time.Millisecond}
	return repeat(ctx, pauses, func() (bool, error) {
		reached, err := s.NextOffset(ctx)
		return reached >= nextOffset, err
	})
}

var errNotDone = errors.New("not done")

// repeat makes attempts until one is done or fails, or the context ends.
func repeat(ctx context.Context, pauses backoff.BackOff, attempt func() (done bool, err error)) error {
	_, err := backoff.Retry(ctx, func() (bool, error) {
		if done, err := attempt(); done || err != nil {
			return done, backoff.Permanent(err)
		}
		return false, errNotDone
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// SQLSTATE codes.
const (
	undefinedTable   = "42P01"
	lockNotAvailable = "55P03"
)

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}
