package projections

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	poolSize       = 12
)

// ownSettings replaces what a site may have set for the database or the role. The ledger has time limits of its own, and
// compiling a query costs more than any of ours gains from it. A pooler would refuse these as parameters of the connection.
const ownSettings = `SELECT set_config(name, value, false) FROM (VALUES
	('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
	('transaction_timeout', '0'), ('jit', 'off'), ('bytea_output', 'hex'), ('standard_conforming_strings', 'on'), ('array_nulls', 'on'),
	('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '1'), ('default_transaction_isolation', 'read committed'),
	('client_min_messages', 'warning'), ('constraint_exclusion', 'off')
) own (name, value) WHERE current_setting(name, true) IS NOT NULL`

func newPool(ctx context.Context, url string, validate pgconn.ValidateConnectFunc) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message may quote the password.
		return nil, errors.New("the Postgres URL cannot be read; it should look like postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	config.MaxConns = max(config.MaxConns, poolSize)
	// An idle connection that a firewall has forgotten is replaced, rather than holding up a request.
	config.PingTimeout = cmp.Or(config.PingTimeout, connectTimeout)
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"], conn.RuntimeParams["client_encoding"] = "allocledger", "UTF8"
	conn.ValidateConnect = validate
	conn.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error { return conn.Exec(ctx, ownSettings).Close() }
	// A report's best plan depends on its arguments, so none is kept.
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec
	return pgxpool.NewWithConfig(ctx, config)
}

// connect opens a connection outside the pool, for a session's locks and settings.
func (s *Store) connect(ctx context.Context) (*pgx.Conn, error) {
	config := s.pool.Config().ConnConfig
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	return pgx.ConnectConfig(ctx, config)
}

func disconnect(ctx context.Context, conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
