package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// databaseName is also the name of the database's owner.
	databaseName = "allocledger"
	// folderDescriptor is the database folder, as PostgreSQL's programs inherit it.
	folderDescriptor = 4
)

// A postgresChild runs PostgreSQL's programs and stops them when the parent is gone.
type postgresChild struct {
	spec childSpec
	lock *os.File
}

func runPostgres(ctx context.Context, spec childSpec, ready func()) error {
	runtime.LockOSThread() // tieToParent follows the thread that started the program.
	c := postgresChild{spec: spec, lock: os.NewFile(lockDescriptor, "lock")}
	if _, err := os.Stat(spec.path("")); errors.Is(err, fs.ErrNotExist) {
		if err := c.create(ctx); err != nil {
			return fmt.Errorf("create the database: %w", err)
		}
	}
	return c.serve(ctx, ready)
}

// create works in a folder of its own, so that a crash never leaves half a database in the real one.
func (c postgresChild) create(ctx context.Context) error {
	password, err := readPassword(c.spec)
	if err != nil {
		return err
	}
	dir := c.spec.path(".new")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), c.spec.Postgres.Account.own(dir)); err != nil {
		return err
	}
	initdb := []string{"--username=" + databaseName, "--encoding=UTF8", "--locale=C", "--auth=trust", "--no-instructions"}
	single := []string{"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic"}
	if c.spec.Throwaway {
		initdb, single = append(initdb, "--no-sync"), append(single, "-F")
	}
	if err := c.run(ctx, dir, "", "initdb", initdb...); err != nil {
		return err
	}
	setup := fmt.Sprintf("CREATE DATABASE %[1]s\nALTER ROLE %[1]s PASSWORD '%[2]s'\n", databaseName, password)
	if err := c.run(ctx, dir, setup, "postgres", append(append([]string{"--single"}, single...), "postgres")...); err != nil {
		return err
	}
	if err := writeDurably(filepath.Join(dir, "pg_hba.conf"), "host all all "+loopbackHost+"/32 scram-sha-256\n"); err != nil {
		return err
	}
	return os.Rename(dir, c.spec.path(""))
}

func (c postgresChild) serve(ctx context.Context, ready func()) error {
	dir := c.spec.path("")
	// The lock proves that no server runs here, while the old process id may belong to anyone by now.
	statusFile := filepath.Join(dir, "postmaster.pid")
	if err := os.RemoveAll(statusFile); err != nil {
		return err
	}
	watch, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go func() {
		for ; watch.Err() == nil; time.Sleep(pollInterval) {
			if status, _ := os.ReadFile(statusFile); strings.Contains(string(status), "\nready") {
				ready()
				return
			}
		}
	}()
	err := c.run(ctx, dir, "", "postgres", c.settings()...)
	if errors.Is(err, context.Canceled) { // It stopped cleanly when asked.
		return nil
	}
	return err
}

func (c postgresChild) settings() []string {
	settings := []string{
		"port=" + strconv.Itoa(c.spec.Port), "listen_addresses=" + loopbackHost, "unix_socket_directories=",
		"shared_buffers=512MB", "work_mem=32MB", "maintenance_work_mem=256MB",
		"max_wal_size=4GB", "checkpoint_timeout=15min", "wal_level=minimal", "max_wal_senders=0",
		"random_page_cost=1.1", "jit=off", "log_checkpoints=off",
		// A container's /dev/shm is often too small for parallel queries.
		"dynamic_shared_memory_type=mmap",
	}
	if c.spec.Throwaway {
		settings = append(settings, "fsync=off", "full_page_writes=off")
	}
	var arguments []string
	for _, setting := range settings {
		arguments = append(arguments, "-c", setting)
	}
	return arguments
}

// run runs one of PostgreSQL's programs on a folder. Every process that
// it forks inherits the lock, which so outlasts the last of them.
func (c postgresChild) run(ctx context.Context, dir, input, program string, arguments ...string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if c.spec.Postgres.Account != nil {
		dir = inheritedPath(dir, folderDescriptor)
	}
	command := c.spec.Postgres.command(ctx, program, arguments...)
	command.Env = append(command.Env, "PGDATA="+dir)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	command.ExtraFiles = []*os.File{c.lock, folder}
	tieToParent(command.SysProcAttr)
	// SIGINT is PostgreSQL's fast shutdown: it ends the sessions and writes a checkpoint.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGINT) }
	command.WaitDelay = stopPatience
	err = command.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return fmt.Errorf("%s: %w", program, err)
	}
	return err
}
