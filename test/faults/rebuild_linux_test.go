package faults

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

// rebuild tries again only while Postgres has yet to notice that an interrupted one has gone.
func (in *instance) rebuild() {
	in.t.Helper()
	must.Eventually(in.t, func() error {
		result, err := in.api().Rebuild(in.t.Context(), nil)
		if problem, ok := errors.AsType[*report.Problem](err); ok && problem.Status == http.StatusConflict {
			return err
		}
		if err != nil || !result.Switched || len(result.Differences) > 0 {
			in.t.Fatalf("rebuild: %+v, %v", result, err)
		}
		return nil
	})
}

// rebuildStatements are sent at known points of a rebuild, from its start to after its switch.
var rebuildStatements = []string{"CREATE TABLE records", "DROP INDEX", "ANALYZE ", "SET retired = true", "SET generation", "DROP SCHEMA"}

// interruptRebuild stops one at a statement or, if that is "", at a random moment of the time that the last one took.
func (s *site) interruptRebuild(in *instance, relay *relay, statement string, took time.Duration, killServer bool) {
	ctx, leave := context.WithCancel(s.t.Context())
	defer leave()
	interrupt := func() { leave() }
	if killServer {
		interrupt = in.kill
	}
	var interrupted <-chan struct{}
	if statement != "" {
		interrupted = relay.on(sends(statement), interrupt)
	}
	api, ended := in.api(), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = api.Rebuild(ctx, nil) // It may have switched or not.
	}()
	if interrupted != nil {
		await(s.t, interrupted, statement)
	} else {
		s.dawdle(took)
		interrupt()
	}
	await(s.t, ended, "the client of the rebuild")
	if killServer {
		in.start()
	}
}

// rebuildUnderLoad interrupts a rebuild at each statement twice: by killing its server, and by its client's leaving.
func rebuildUnderLoad(t *testing.T, statements func(model.Dice) []string) {
	s := newSite(t, begin(t))
	relay, postgres := s.relayPostgres()
	in := s.run(s.add(s.kafka.Brokers, postgres))
	s.serve(2)
	began := time.Now()
	in.rebuild()
	took, points := time.Since(began), statements(s.dice)
	for _, statement := range points {
		for _, killServer := range []bool{true, false} {
			s.interruptRebuild(in, relay, statement, took, killServer)
			s.awaitProgress(in)
			in.rebuild()
		}
	}
	t.Logf("%d rebuilds interrupted, at %q", 2*len(points), points)
	s.finish()
	s.expectNoFailures()

	conn, err := pgx.Connect(t.Context(), s.postgres)
	must.OK(t, err)
	defer conn.Close(t.Context())
	var generations int
	must.OK(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'allocledger\_books\_%'`).Scan(&generations))
	if generations != 1 {
		t.Errorf("%d generations of tables are left, want 1", generations)
	}
}

func TestRebuildingWhileThreeRun(t *testing.T) {
	rebuildUnderLoad(t, func(dice model.Dice) []string {
		return []string{model.Pick(dice, append(rebuildStatements, "", "")...)}
	})
}
