package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
)

// servers is Apache Kafka, a PostgreSQL with fsync on, and the built command.
type servers struct {
	dir, kafka       string
	binary, released string
	postgres         *local.Stack
}

func startServers(ctx context.Context) (_ *servers, err error) {
	s := &servers{kafka: os.Getenv("ALLOCLEDGER_TEST_KAFKA")}
	if s.kafka == "" {
		return nil, errors.New("it needs Apache Kafka; run it as: test/kafka/run go run ./test/bench")
	}
	if _, err := exec.LookPath("duckdb"); err != nil {
		return nil, fmt.Errorf("it needs DuckDB's command, which .ci/install can fetch: %w", err)
	}
	if s.dir, err = os.MkdirTemp("", "allocledger-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(s.dir))
		}
	}()
	s.binary = filepath.Join(s.dir, "allocledger")
	if err := execute(ctx, "go", "build", "-o", s.binary, "github.com/allocledger/allocledger/cmd/allocledger"); err != nil {
		return nil, err
	}
	if s.released, err = testenv.FirstRelease(); err != nil {
		return nil, err
	}
	if s.postgres, err = local.Start(ctx, local.Options{Dir: filepath.Join(s.dir, "data"), SkipKafka: true}); err != nil {
		return nil, err
	}
	return s, nil
}

// execute runs one of a program's commands, and shows its output only if it fails.
func execute(ctx context.Context, program string, arguments ...string) error {
	if out, err := exec.CommandContext(ctx, program, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", arguments[0], err, out)
	}
	return nil
}

func (s *servers) close() error { return errors.Join(s.postgres.Close(), os.RemoveAll(s.dir)) }

func (s *servers) administer(ctx context.Context, sql string) error {
	admin, err := pgx.Connect(ctx, s.postgres.Postgres)
	if err != nil {
		return err
	}
	_, err = admin.Exec(ctx, sql)
	return errors.Join(err, admin.Close(ctx))
}

// newDatabase returns the URL of an empty database and a connection to it.
func (s *servers) newDatabase(ctx context.Context, name string) (string, *pgx.Conn, error) {
	address, err := url.Parse(s.postgres.Postgres)
	if err == nil {
		err = s.administer(ctx, "CREATE DATABASE "+name)
	}
	if err != nil {
		return "", nil, err
	}
	address.Path = "/" + name
	conn, err := pgx.Connect(ctx, address.String())
	return address.String(), conn, err
}

// inScratchDatabase drops the database afterwards, so that its upkeep disturbs nothing that follows.
func (s *servers) inScratchDatabase(ctx context.Context, work func(*pgx.Conn) error) error {
	_, conn, err := s.newDatabase(ctx, "scratch")
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(ctx), s.administer(ctx, "DROP DATABASE scratch WITH (FORCE)"))
}

// installation is one ledger, whose server is a process of its own.
type installation struct {
	client.Client
	flags   []string
	binary  string
	log     *kafkalog.Topic
	db      *pgx.Conn
	process *exec.Cmd
}

func (s *servers) newInstallation(ctx context.Context, name, binary string) (*installation, error) {
	database, conn, err := s.newDatabase(ctx, name)
	prefix := filepath.Base(s.dir) + "-" + name
	return &installation{
		flags:  []string{"serve", "--listen", "127.0.0.1:0", "--kafka", s.kafka, "--topic-prefix", prefix, "--postgres", database},
		binary: binary, log: kafkalog.Open(kafkalog.Config{Brokers: strings.Split(s.kafka, ","), Prefix: prefix}).Events(), db: conn,
	}, err
}

var servingAt = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// restart returns once a new process is projecting.
func (i *installation) restart(ctx context.Context) error {
	i.stop()
	i.process = exec.CommandContext(ctx, i.binary, i.flags...)
	messages, err := i.process.StderrPipe()
	if err == nil {
		err = i.process.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(messages); i.Server == ""; i.Server = servingAt.FindString(lines.Text()) {
		if last := lines.Text(); !lines.Scan() {
			return fmt.Errorf("serve ended: %s", last)
		}
	}
	go func() { _, _ = io.Copy(os.Stderr, messages) }()
	for {
		if status, err := i.Status(ctx, false); err != nil || status.Projector == "active" {
			return err
		}
	}
}

func (i *installation) stop() {
	if i == nil {
		return
	}
	if i.process != nil && i.process.Process != nil {
		_ = i.process.Process.Signal(syscall.SIGTERM)
		_ = i.process.Wait()
	}
	i.process, i.Server = nil, ""
}

// visible returns how many offsets are in the reports.
func (i *installation) visible(ctx context.Context) (offsets int64, err error) {
	err = i.db.QueryRow(ctx, `SELECT coalesce((SELECT kafka_offset + 1 FROM allocledger.events ORDER BY sequence DESC LIMIT 1), 0)`).Scan(&offsets)
	return offsets, err
}

// await returns how many offsets are in the reports, once that is at least so many.
func (i *installation) await(ctx context.Context, offsets int64) (int64, error) {
	for {
		if visible, err := i.visible(ctx); err != nil || visible >= offsets {
			return visible, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// bytesPerEvent counts the whole database: indexes, dead rows and Postgres's own catalog too.
func (i *installation) bytesPerEvent(ctx context.Context, events int) (bytes float64, err error) {
	err = i.db.QueryRow(ctx, `SELECT pg_database_size(current_database()) / $1::float8`, events).Scan(&bytes)
	return bytes, err
}

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory describes the most that the process has had resident.
func (i *installation) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.process.Process.Pid))
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return "memory unknown"
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return fmt.Sprintf("peak %d MiB", kibibytes>>10)
}
