package api_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// obstacle makes reports and exports slow, by locking a table that they read and that health checks do not.
type obstacle struct {
	t                *testing.T
	holder, observer *pgx.Conn
}

func obstruct(s site, table string) obstacle {
	s.do("POST /v1/events?wait=true", node("prod", "first")) // The projector reads the tables as it starts, and must not be stuck too.
	connect := func() *pgx.Conn {
		conn, err := pgx.Connect(s.t.Context(), s.config.Postgres)
		must.OK(s.t, err)
		s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
		return conn
	}
	o := obstacle{s.t, connect(), connect()}
	var name string
	must.OK(s.t, o.holder.QueryRow(s.t.Context(), `SELECT oid::regclass::text FROM pg_class WHERE relname = $1 AND relkind = 'r'`, table).Scan(&name))
	_, err := o.holder.Exec(s.t.Context(), "BEGIN; LOCK TABLE "+name)
	must.OK(s.t, err)
	return o
}

// awaitStuck returns once just so many queries wait at the obstacle.
func (o obstacle) awaitStuck(want int) {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), time.Minute)
	defer cancel()
	for got := -1; got != want; time.Sleep(10 * time.Millisecond) {
		err := o.observer.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`).Scan(&got)
		if err != nil {
			o.t.Fatalf("%d queries are stuck, want %d: %v", got, want, err)
		}
	}
}

// crowd makes a request many times at once, until it is told to hang up.
func crowd(s site, request string) (hangUp func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() { _, _ = s.try(ctx, request, nil) })
	}
	return func() {
		cancel()
		callers.Wait()
	}
}

func TestSlowReportsStarveNothingAndStopWhenCancelled(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.record(story("prod")...)
	o := obstruct(s, "open_spans")
	hangUp := crowd(s, "GET /v1/containers?"+day)
	o.awaitStuck(4)
	s.do("GET /readyz").is(http.StatusOK)
	s.do("GET /v1/status").is(http.StatusOK)
	s.do("POST /v1/events?skip-known=true&wait=true", story("prod")...).is(http.StatusOK)
	o.awaitStuck(4)
	hangUp()
	o.awaitStuck(0)
	s.do("GET /v1/anomalies").is(http.StatusOK)
}

func TestSlowExportsStarveNeitherReportsNorVoids(t *testing.T) {
	t.Parallel()
	s := start(t)
	o := obstruct(s, "origins")
	hangUp := crowd(s, "GET /v1/export")
	o.awaitStuck(2)
	s.do("GET /readyz").is(http.StatusOK)
	hangUpVoids := crowd(s, "POST /v1/void?cluster=prod&node=first&reason=test")
	o.awaitStuck(3)
	s.do("GET /v1/anomalies").is(http.StatusOK)
	hangUpVoids()
	hangUp()
	o.awaitStuck(0)
}

func TestTimedOutQueryStopsInPostgres(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *site) { s.config.QueryTimeout = 500 * time.Millisecond })
	o := obstruct(s, "origins")
	s.do("GET /v1/imports").is(http.StatusGatewayTimeout, "500ms")
	o.awaitStuck(0)
}

func TestLongQueueIsRefusedWithRetryAfter(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *site) { s.config.QueryTimeout = 500 * time.Millisecond })
	o := obstruct(s, "origins")
	defer crowd(s, "GET /v1/export")()
	o.awaitStuck(2)
	if got := s.do("GET /v1/export").is(http.StatusServiceUnavailable, "busy", "exports"); got.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestReadersOfSpansLeaveRoomForABackup(t *testing.T) {
	t.Parallel()
	s := start(t)
	o := obstruct(s, "open_spans")
	defer crowd(s, "GET /v1/spans/file?month=2025-03")()
	o.awaitStuck(1)
	s.do("GET /v1/export").is(http.StatusOK)
}
