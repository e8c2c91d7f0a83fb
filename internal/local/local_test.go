package local

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestDataAndAddressesSurviveARestart(t *testing.T) {
	t.Parallel()
	closed := t.TempDir()
	must.OK(t, os.Chmod(closed, 0o700))
	options := Options{Dir: filepath.Join(closed, "it's a+b & 100% ü", strings.Repeat("long", 30))}
	first := start(t, options)
	same(t, sql(t, first, "SELECT concat_ws(' ', pg_encoding_to_char(encoding), datcollate, datctype, current_setting('fsync'), "+
		"current_setting('synchronous_commit'), datdba::regrole = current_user::regrole) FROM pg_database WHERE datname = current_database()"),
		"UTF8 C C on on t")
	sql(t, first, "CREATE TABLE kept AS SELECT 'row'")
	createTopic(t, first)
	produce(t, first, "record")
	must.OK(t, first.Close())

	second := start(t, options)
	same(t, second.Kafka+second.Postgres, first.Kafka+first.Postgres)
	same(t, sql(t, second, "TABLE kept"), "row")
	same(t, consume(t, second, 1)[0], "record")
	for _, dir := range []string{closed, options.Dir} {
		info, err := os.Stat(dir)
		must.OK(t, err)
		same(t, info.Mode().Perm(), 0o700)
	}
}

func TestOnlyTheOwnerCanLogIn(t *testing.T) {
	t.Setenv("PGPASSWORD", "meant for another server")
	dir := filepath.Join(t.TempDir(), "a b")
	stack := start(t, Options{Dir: dir, SkipKafka: true, Throwaway: true})
	same(t, sql(t, stack, "SELECT concat_ws('|', current_setting('listen_addresses'), current_setting('unix_socket_directories'), current_setting('fsync'))"),
		"127.0.0.1||off")

	spec := childSpec{Role: postgresRole, Dir: dir}
	password, err := readPassword(spec)
	must.OK(t, err)
	same(t, strings.Contains(stack.Postgres, password), false)
	for _, path := range []string{spec.path(".pgpass"), spec.path(".log"), spec.path("")} {
		info, err := os.Stat(path)
		must.OK(t, err)
		same(t, info.Mode().Perm()&0o077, 0)
	}
	withoutFile, _, _ := strings.Cut(stack.Postgres, "&")
	_, err = trySQL(t.Context(), withoutFile, "SELECT 1")
	failsWith(t, err, "password authentication failed")

	t.Run("psql", func(t *testing.T) {
		if _, err := exec.LookPath("psql"); err != nil && os.Getenv("ALLOCLEDGER_TEST_STRICT") != "1" {
			t.Skip("psql is not installed")
		}
		output, _ := exec.Command("psql", "-XAtw", stack.Postgres, "-c", "SELECT current_user").CombinedOutput()
		same(t, string(output), "allocledger\n")
	})
}

func TestAFolderHasOneOwner(t *testing.T) {
	t.Parallel()
	options := Options{Dir: t.TempDir(), SkipPostgres: true}
	stack := start(t, options)
	_, err := Start(t.Context(), options)
	failsWith(t, err, fmt.Sprintf("%s is in use by process %d", options.Dir, os.Getpid()))
	createTopic(t, stack)
}

func TestATakenPortIsReplaced(t *testing.T) {
	t.Parallel()
	options := Options{Dir: t.TempDir(), SkipPostgres: true}
	first := start(t, options)
	must.OK(t, first.Close())
	var squatter net.Listener
	must.Eventually(t, func() (err error) { squatter, err = net.Listen("tcp", first.Kafka); return err })
	defer squatter.Close()
	second := start(t, options)
	same(t, second.Kafka == first.Kafka, false)
	createTopic(t, second)
}

func TestAnotherMajorVersionsDatabaseIsSetAside(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	options := Options{Dir: t.TempDir(), SkipKafka: true, Throwaway: true, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	old := filepath.Join(options.Dir, "postgres")
	must.OK(t, os.Mkdir(old, 0o700))
	_, err := Start(t.Context(), options)
	failsWith(t, err, "is not a PostgreSQL database")

	must.OK(t, os.WriteFile(filepath.Join(old, "PG_VERSION"), []byte("11\n"), 0o600))
	_, err = Start(t.Context(), options)
	failsWith(t, err, old+" is not a ledger's database")

	must.OK(t, ensurePassword(childSpec{Role: postgresRole, Dir: options.Dir}))
	stack := start(t, options)
	same(t, sql(t, stack, "SELECT count(*) FROM pg_stat_user_tables"), "0")
	must.OK(t, stack.Close())
	aside, err := filepath.Glob(old + "-11-*/PG_VERSION")
	must.OK(t, err)
	same(t, len(aside), 1)
	same(t, strings.Contains(log.String(), filepath.Dir(aside[0])), true)
}

func TestACopiedFolderStarts(t *testing.T) {
	t.Parallel()
	options := Options{Dir: t.TempDir(), SkipKafka: true, Throwaway: true}
	stack := start(t, options)
	sql(t, stack, "CREATE TABLE kept AS SELECT 'row'")
	must.OK(t, stack.Close())
	copied := t.TempDir()
	must.OK(t, os.CopyFS(copied, os.DirFS(options.Dir))) // loses owners and modes
	options.Dir = copied
	same(t, sql(t, start(t, options), "TABLE kept"), "row")
}

func TestTheInstalledVersionIsChosenWithCare(t *testing.T) {
	var dirs []string
	for _, major := range []int{13, 15, 18, 16} {
		dir := t.TempDir()
		dirs = append(dirs, dir)
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + strconv.Itoa(major) + ".1'\n"
		must.OK(t, os.WriteFile(filepath.Join(dir, "postgres"), []byte(script), 0o700))
		must.OK(t, os.WriteFile(filepath.Join(dir, "initdb"), nil, 0o700))
	}
	for database, want := range map[int]int{0: 18, 13: 18, 15: 15, 16: 16, 17: 18} {
		same(t, findInstalled(t.Context(), dirs, nil, database, slog.New(slog.DiscardHandler)).Major, want)
	}
	_, err := probe(t.Context(), dirs[0], nil)
	failsWith(t, err, "PostgreSQL 13, and 14 or later is needed")

	t.Setenv(binVariable, t.TempDir())
	_, err = Start(t.Context(), Options{Dir: t.TempDir()})
	failsWith(t, err, binVariable, "initdb")
}

func TestDefaultDir(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/data")
	dir, err := DefaultDir()
	must.OK(t, err)
	same(t, dir, "/data/allocledger")
}
