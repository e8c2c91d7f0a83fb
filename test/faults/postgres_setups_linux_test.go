package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/jackc/pgx/v5"
)

// socketServer is a server with a folder of its own, which holds its only socket.
type socketServer struct {
	t       *testing.T
	dir     string
	process *testenv.Process
}

const nobody = 65534

func newSocketServer(t *testing.T) *socketServer {
	//nolint:usetesting // A test's own folder is out of another user's reach, and too long a name for a socket.
	s := &socketServer{t: t, dir: must.Get(os.MkdirTemp("", "pg"))(t)}
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	if os.Geteuid() == 0 {
		must.OK(t, os.Chown(s.dir, nobody, nobody))
	}
	return s
}

// command is never root's, which neither PostgreSQL nor PgBouncer would run for.
func (s *socketServer) command(program string, arguments ...string) *exec.Cmd {
	paths := append(must.Get(filepath.Glob("/usr/lib/postgresql/*/bin/"+program))(s.t), must.Get(filepath.Glob("/usr/sbin/"+program))(s.t)...)
	if len(paths) > 0 {
		program = paths[0]
	}
	command := exec.Command(testenv.Need(s.t, program), arguments...)
	if command.Dir = s.dir; os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func socketURL(database string, servers ...*socketServer) string {
	return "postgres://postgres@/" + database + "?host=" + strings.Join(report.Map(servers, func(s *socketServer) string { return s.dir }), ",")
}

func (s *socketServer) start(database, program string, arguments ...string) {
	s.process = testenv.Start(s.t, s.command(program, arguments...))
	s.t.Cleanup(s.stop)
	must.Eventually(s.t, func() error {
		conn, err := pgx.Connect(s.t.Context(), socketURL(database, s))
		if err != nil {
			return fmt.Errorf("%w\n%s", err, s.process.Output())
		}
		return conn.Close(s.t.Context())
	})
}

// stop is as abrupt as a crash, but leaves no shared memory behind.
func (s *socketServer) stop() {
	s.process.Signal(syscall.SIGQUIT)
	s.process.Wait()
}

func (s *socketServer) startPostgres() *socketServer {
	s.start("postgres", "postgres", "-D", "data", "-k", s.dir, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "wal_keep_size=1GB")
	return s
}

func newPrimary(t *testing.T) *socketServer {
	s := newSocketServer(t)
	testenv.Run(t, s.command("initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "--locale=C", "--no-sync")).Succeeds()
	execute(t, socketURL("postgres", s.startPostgres()), "CREATE DATABASE ledger")
	return s
}

func (s *socketServer) newStandby() *socketServer {
	standby := newSocketServer(s.t)
	testenv.Run(s.t, standby.command("pg_basebackup", "-D", "data", "-h", s.dir, "-U", "postgres", "-R", "-c", "fast", "--no-sync")).Succeeds()
	return standby.startPostgres()
}

func (in *instance) replay() {
	in.t.Helper()
	shell := testenv.NewShell(in.t).Against(in.api().Server)
	for _, command := range [][]string{{"verify"}, {"rebuild"}, {"export", filepath.Join(in.t.TempDir(), "export")}} {
		shell.Run(command...).Succeeds()
	}
}

func TestAFailoverToAStandbyThatIsBehind(t *testing.T) {
	seed, primary := begin(t), newPrimary(t)
	standby := primary.newStandby()
	s := newSite(t, seed, onPostgres(socketURL("ledger", standby, primary)))
	in := s.serve(2)
	must.Eventually(t, func() error {
		conn := must.Get(pgx.Connect(t.Context(), socketURL("ledger", standby)))(t)
		defer conn.Close(t.Context())
		return conn.QueryRow(t.Context(), "SELECT sequence FROM allocledger.events LIMIT 1").Scan(new(int64))
	})
	execute(t, socketURL("ledger", standby), "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()")
	s.awaitProgress(in)

	primary.stop()
	in.awaitHealth(postgresDown)
	execute(t, socketURL("ledger", standby), "SELECT pg_promote()")
	s.awaitProgress(in)
	s.leader()
	s.finish()
	s.expectOnlyOutages("Postgres")
}

func TestPgBouncerInSessionMode(t *testing.T) {
	seed, primary, pooler := begin(t), newPrimary(t), newSocketServer(t)
	settings := fmt.Sprintf("[databases]\nledger = host=%s user=postgres\n[pgbouncer]\nunix_socket_dir = %s\nlisten_port = 5432\n"+
		"auth_type = any\npool_mode = session\ndefault_pool_size = 50\n", primary.dir, pooler.dir)
	must.OK(t, os.WriteFile(filepath.Join(pooler.dir, "pgbouncer.ini"), []byte(settings), 0o644))
	pooler.start("ledger", "pgbouncer", "pgbouncer.ini")
	s := newSite(t, seed, onPostgres(socketURL("ledger", pooler)))
	s.serve(2).replay()
	s.leader()
	s.finish()
	s.expectNoFailures()
}

func TestTheDatabasesOwnSettingsHaveNoEffect(t *testing.T) {
	s := newSite(t, begin(t))
	database := must.Get(pgx.ParseConfig(s.postgres))(t).Database
	alter := func(change string) {
		execute(t, s.postgres+"&statement_timeout=0", "ALTER DATABASE "+database+" "+change)
	}
	for _, setting := range []string{"bytea_output = escape", "DateStyle = German", "idle_in_transaction_session_timeout = 1", "statement_timeout = 500"} {
		alter("SET " + setting)
	}
	in := s.serve(1)

	// A lock makes a replay's statement outlast the timeout on any machine.
	conn := must.Get(pgx.Connect(t.Context(), s.postgres+"&statement_timeout=0&idle_in_transaction_session_timeout=0"))(t)
	defer conn.Close(t.Context())
	must.Get(conn.Exec(t.Context(), "BEGIN; LOCK allocledger_control.pointer"))(t)
	verify := testenv.NewShell(t).Against(in.api().Server).Start("verify")
	must.Get(conn.Exec(t.Context(), "SELECT pg_sleep(1); COMMIT"))(t)
	verify.Wait().Succeeds()

	in.replay()
	s.awaitProgress(in)
	alter("RESET ALL") // The audit has connections of its own.
	s.finish()
	s.expectNoFailures()
}

// The steps are those of docs/operations.md.
func TestABackupIsRestoredOnANewServer(t *testing.T) {
	seed, old, next := begin(t), newPrimary(t), newPrimary(t)
	s := newSite(t, seed, onPostgres(socketURL("ledger", old, next)))
	execute(t, socketURL("postgres", next), "DROP DATABASE ledger", "CREATE ROLE allocledger_reader", "CREATE DATABASE restored")
	in, backup := s.serve(1), filepath.Join(next.dir, "backup")
	testenv.Run(t, old.command("pg_dump", "--format=custom", "--file="+backup, socketURL("ledger", old))).Succeeds()
	s.awaitProgress(in)
	old.stop()
	testenv.Run(t, next.command("pg_restore", "--exit-on-error", "--dbname="+socketURL("restored", next), backup)).Succeeds()
	execute(t, socketURL("postgres", next), "ALTER DATABASE restored RENAME TO ledger")
	execute(t, socketURL("ledger", next), "SET ROLE allocledger_reader", "SELECT count(*) FROM allocledger.events")
	s.finish()
	s.expectOnlyOutages("Postgres")
}
