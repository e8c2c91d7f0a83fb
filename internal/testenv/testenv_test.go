package testenv_test

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEachDatabaseIsNewAndDroppedAfterwards(t *testing.T) {
	var address string
	for range 2 {
		t.Run("create the same table", func(t *testing.T) {
			address = testenv.Postgres(t)
			conn, err := pgx.Connect(t.Context(), address)
			if err != nil {
				t.Fatal(err)
			}
			// The connection stays open: that must not keep the database alive.
			if _, err := conn.Exec(t.Context(), "CREATE TABLE once ()"); err != nil {
				t.Fatal(err)
			}
		})
	}
	if _, err := pgx.Connect(t.Context(), address); err == nil {
		t.Error("the database outlived its test")
	}
}

func TestEachKafkaPrefixIsNew(t *testing.T) {
	for range 2 {
		client := kafkalog.Open(testenv.Kafka(t))
		defer client.Close()
		if err := client.Events().Ensure(t.Context(), false); !errors.Is(err, kafkalog.ErrNoTopic) {
			t.Fatalf("got %v, want ErrNoTopic", err)
		}
		if err := client.Events().Ensure(t.Context(), true); err != nil {
			t.Fatal(err)
		}
	}
}

// outcome records how a test would have ended.
type outcome struct {
	testing.TB
	ended string
}

func (o *outcome) Skipf(string, ...any)  { o.end("skipped") }
func (o *outcome) Errorf(string, ...any) { o.end("failed") }
func (o *outcome) Fatalf(string, ...any) { o.end("failed") }

func (o *outcome) end(how string) {
	if o.ended == "" {
		o.ended = how
	}
}

func TestStrictTurnsSkipsIntoFailures(t *testing.T) {
	t.Setenv("ALLOCLEDGER_TEST_DATA", "")
	for strict, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv("ALLOCLEDGER_TEST_STRICT", strict)
		program, data := &outcome{TB: t}, &outcome{TB: t}
		testenv.Need(program, "no-such-program")
		testenv.Data(data, "logs")
		if program.ended != want || data.ended != want {
			t.Errorf("strict=%q: Need %s and Data %s, want both %s", strict, program.ended, data.ended, want)
		}
	}
}

func TestOnlyTheProgramsOwnMemoryCountsTowardsItsBound(t *testing.T) {
	t.Parallel()
	ballast := bytes.Repeat([]byte{1}, 100<<20)
	for script, want := range map[string]string{
		"sleep 0.1": "",
		`held=$(head -c 100000000 /dev/zero | tr '\0' x); while :; do sleep 1; done`: "failed",
	} {
		bounded := &outcome{TB: t}
		shell := testenv.NewShell(bounded).WithinMiB(50)
		shell.Program = "sh"
		if ended := shell.Run("-c", script); bounded.ended != want || (ended.PeakMiB > 50) != (want != "") {
			t.Errorf("%s: the test ended as %q at %d MiB, want %q", script, bounded.ended, ended.PeakMiB, want)
		}
	}
	runtime.KeepAlive(ballast)
}
