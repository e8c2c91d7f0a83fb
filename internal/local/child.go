package local

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// A child reads its childSpec from standard input, writes a line to standard output once it serves,
// and stops when its input ends. The kernel ends it when the parent dies, so no signal is needed.
const (
	childVariable = "ALLOCLEDGER_LOCAL_CHILD"
	// lockDescriptor is the server's lock, which the child inherits and holds for life.
	lockDescriptor = 3
	// stopPatience is how long a server may take to stop cleanly.
	stopPatience = 30 * time.Second
)

type role string

const (
	kafkaRole    role = "kafka"
	postgresRole role = "postgres"
)

type childSpec struct {
	Role      role
	Dir       string
	Port      int
	Throwaway bool
	OpenToAll bool // the broker serves every user of the machine
	Postgres  installation
}

// path returns the server's own folder, or with a suffix one of the files beside it.
func (s childSpec) path(suffix string) string { return filepath.Join(s.Dir, string(s.Role)+suffix) }

var childrenCanRun atomic.Bool

// RunChild must be the first call of main and TestMain. In a process that Start made,
// it runs the server and never returns. In any other it returns at once.
func RunChild() {
	if os.Getenv(childVariable) == "" {
		childrenCanRun.Store(true)
		return
	}
	if err := runChild(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runChild() error {
	var spec childSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return fmt.Errorf("%s is set, but no parent gave instructions: %w", childVariable, err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGPIPE)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // Any end of the input means the same.
		stop()
	}()
	context.AfterFunc(ctx, func() {
		time.Sleep(stopPatience + 5*time.Second)
		fmt.Fprintln(os.Stderr, "gave up waiting for a clean stop")
		os.Exit(1)
	})
	syscall.Umask(0o077)
	ready := func() { fmt.Println("ready") }
	if spec.Role == kafkaRole {
		return runBroker(ctx, spec, ready)
	}
	return runPostgres(ctx, spec, ready)
}
