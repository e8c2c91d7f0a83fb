package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var (
	postgresStack = lazyStack("postgres", local.Options{SkipKafka: true})
	kafkaStack    = lazyStack("kafka", local.Options{SkipPostgres: true})
)

func lazyStack(name string, options local.Options) func() (*local.Stack, error) {
	return sync.OnceValues(func() (stack *local.Stack, err error) {
		options.Throwaway = true
		if options.Dir, err = sharedPath(name); err != nil {
			return nil, err
		}
		if stack, err = local.Start(context.Background(), options); err != nil {
			return nil, err
		}
		run.Lock()
		defer run.Unlock()
		run.stacks = append(run.stacks, stack)
		return stack, nil
	})
}

// Postgres returns the URL of a new, empty database, which is dropped when the test ends.
// The server is shared by the package's tests, and the user is its superuser.
func Postgres(t testing.TB) string {
	t.Helper()
	stack := must.Get(postgresStack())(t)
	address := must.Get(url.Parse(stack.Postgres))(t)
	name := uniqueName()
	execute(t, stack.Postgres, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, stack.Postgres, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

func execute(t testing.TB, address, statement string) {
	t.Helper()
	ctx := context.Background() // The test's own context has ended by cleanup.
	conn := must.Get(pgconn.Connect(ctx, address))(t)
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, statement).Close(); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

// Kafka returns a configuration with a prefix of its own, whose topics do not exist yet.
// The broker is the one at ALLOCLEDGER_TEST_KAFKA, or else local mode's.
func Kafka(t testing.TB) kafkalog.Config {
	t.Helper()
	brokers := os.Getenv("ALLOCLEDGER_TEST_KAFKA")
	if brokers == "" {
		brokers = must.Get(kafkaStack())(t).Kafka
	}
	return kafkalog.Config{Brokers: strings.Split(brokers, ","), Prefix: uniqueName()}
}

func uniqueName() string { return "test" + strings.ToLower(rand.Text()[:16]) }
