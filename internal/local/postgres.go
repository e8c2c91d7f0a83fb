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
)

const (
	// databaseName is also the name of the database's owner.
	databaseName = "allocledger"
	// folderDescriptor is the database folder, as PostgreSQL's programs inherit it.
	folderDescriptor = 4
)

// A keeper is the child that runs PostgreSQL's programs and stops them when the parent is gone.
type keeper struct {
	spec childSpec
	lock *os.File
}

func runPostgres(ctx context.Context, spec childSpec, ready func()) error {
	runtime.LockOSThread() // tieToParent follows the thread that started the program.
	k := keeper{spec: spec, lock: os.NewFile(lockDescriptor, "lock")}
	if _, err := os.Stat(spec.path("")); errors.Is(err, fs.ErrNotExist) {
		if err := k.create(ctx); err != nil {
			return fmt.Errorf("create the database: %w", err)
		}
	}
	return k.serve(ctx, ready)
}

// create works in a folder of its own, so that a crash never leaves half a database in the real one.
func (k keeper) create(ctx context.Context) error {
	password, err := readPassword(k.spec)
	if err != nil {
		return err
	}
	dir := k.spec.path(".new")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), k.spec.Postgres.Account.own(dir)); err != nil {
		return err
	}
	initdb := []string{"--username=" + databaseName, "--encoding=UTF8", "--locale=C", "--auth=trust", "--no-instructions"}
	single := []string{"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic"}
	if k.spec.Throwaway {
		initdb, single = append(initdb, "--no-sync"), append(single, "-F")
	}
	if err := k.run(ctx, dir, "", "initdb", initdb...); err != nil {
		return err
	}
	setup := fmt.Sprintf("CREATE DATABASE %[1]s\nALTER ROLE %[1]s PASSWORD '%[2]s'\n", databaseName, password)
	if err := k.run(ctx, dir, setup, "postgres", append(append([]string{"--single"}, single...), "postgres")...); err != nil {
		return err
	}
	if err := writeDurably(filepath.Join(dir, "pg_hba.conf"), "host all all "+loopbackHost+"/32 scram-sha-256\n"); err != nil {
		return err
	}
	return os.Rename(dir, k.spec.path(""))
}

func (k keeper) serve(ctx context.Context, ready func()) error {
	dir := k.spec.path("")
	// The lock proves that no server runs here, while the old process id may belong to anyone by now.
	statusFile := filepath.Join(dir, "postmaster.pid")
	if err := os.RemoveAll(statusFile); err != nil {
		return err
	}
	watch, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go func() {
		for sleep(watch, pollInterval) == nil {
			if status, _ := os.ReadFile(statusFile); strings.Contains(string(status), "\nready") {
				ready()
				return
			}
		}
	}()
	err := k.run(ctx, dir, "", "postgres", k.settings()...)
	if errors.Is(err, context.Canceled) { // It stopped cleanly when asked.
		return nil
	}
	return err
}

func (k keeper) settings() []string {
	settings := []string{
		"port=" + strconv.Itoa(k.spec.Port), "listen_addresses=" + loopbackHost, "unix_socket_directories=",
		"shared_buffers=512MB", "work_mem=32MB", "maintenance_work_mem=256MB",
		"max_wal_size=4GB", "checkpoint_timeout=15min", "wal_level=minimal", "max_wal_senders=0",
		"random_page_cost=1.1", "jit=off", "log_checkpoints=off",
		// A container's /dev/shm is often too small for parallel queries.
		"dynamic_shared_memory_type=mmap",
	}
	if k.spec.Throwaway {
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
func (k keeper) run(ctx context.Context, dir, input, program string, arguments ...string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if k.spec.Postgres.Account != nil {
		dir = inheritedPath(dir, folderDescriptor)
	}
	command := k.spec.Postgres.command(ctx, program, arguments...)
	command.Env = append(command.Env, "PGDATA="+dir)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	command.ExtraFiles = []*os.File{k.lock, folder}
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
