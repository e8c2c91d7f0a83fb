package faults

import (
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// ownPostgres is a server that one test may break. It is restarted if it dies.
type ownPostgres struct {
	*local.Stack
	t   *testing.T
	dir string
}

func startPostgres(t *testing.T, dir string) *ownPostgres {
	p := &ownPostgres{t: t, dir: dir}
	p.start()
	t.Cleanup(func() { _ = p.Close() }) // A server that a test has just broken need not stop cleanly.
	return p
}

func (p *ownPostgres) start() {
	p.t.Helper()
	stack, err := local.Start(p.t.Context(), local.Options{Dir: p.dir, SkipKafka: true, Throwaway: true})
	must.OK(p.t, err)
	if p.Stack != nil && p.Postgres != stack.Postgres {
		p.t.Errorf("another program took the port of %s", p.Postgres)
	}
	p.Stack = stack
}

func (p *ownPostgres) crash() { killByFile(p.t, p.dir, "postgres", "postmaster.pid") }

func execute(t *testing.T, postgres string, statements ...string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), postgres)
	must.OK(t, err)
	defer conn.Close(t.Context())
	for _, statement := range statements {
		_, err := conn.Exec(t.Context(), statement)
		must.OK(t, err)
	}
}

func crashPostgres(t *testing.T, times int) {
	seed := begin(t)
	postgres := startPostgres(t, t.TempDir())
	s := newSite(t, seed, onPostgres(postgres.Postgres))
	in := s.serve(1)
	for range times {
		postgres.crash()
		s.awaitProgress(in)
	}

	postgres.crash()
	_ = postgres.Close() // It stays down.
	in.awaitHealth(postgresDown)
	in.expectRefusal(http.MethodGet, "/v1/labels", "")
	s.load.awaitWrites(in, 50)
	if got := in.request(http.MethodPost, "/v1/events?wait=true", spareEvent); got.code != http.StatusAccepted {
		t.Errorf("a write that waits for the reports gave %+v, want 202", got)
	}
	postgres.start()
	s.finish()
	s.expectOnlyOutages("Postgres")
}

func TestPostgresCrashes(t *testing.T) { crashPostgres(t, 1) }

// The steps are those of docs/operations.md, and the instances run throughout.
func TestPostgresIsRestoredFromAnOlderBackup(t *testing.T) {
	s := newSite(t, begin(t))
	run := func(program string, arguments ...string) {
		if output, err := exec.CommandContext(t.Context(), testenv.Need(t, program), arguments...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	live, err := url.Parse(s.postgres)
	must.OK(t, err)
	name, backup := strings.TrimPrefix(live.Path, "/"), filepath.Join(t.TempDir(), "backup")
	sibling := func(name string) string {
		address := *live
		address.Path = "/" + name
		return address.String()
	}

	in := s.serve(2)
	run("pg_dump", "--format=custom", "--file="+backup, s.postgres)
	s.awaitProgress(in)
	execute(t, sibling("postgres"), "CREATE DATABASE restored_"+name)
	run("pg_restore", "--exit-on-error", "--dbname="+sibling("restored_"+name), backup)
	execute(t, sibling("postgres"), "DROP DATABASE "+name+" WITH (FORCE)")
	in.awaitHealth(postgresDown)
	execute(t, sibling("postgres"), "ALTER DATABASE restored_"+name+" RENAME TO "+name)
	s.finish()
	s.expectOnlyOutages("Postgres")
}
