package local

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// A parent is a separate program that runs local mode.
type parent struct {
	*exec.Cmd
	output io.Reader
}

func startParent(t *testing.T, dir string, adjust ...func(*exec.Cmd)) parent {
	t.Helper()
	command := exec.Command("/proc/self/exe")
	command.Env, command.Stderr = append(os.Environ(), parentVariable+"="+dir), os.Stderr
	for _, change := range adjust {
		change(command)
	}
	input, err := command.StdinPipe()
	must.OK(t, err)
	output, err := command.StdoutPipe()
	must.OK(t, err)
	must.OK(t, command.Start())
	t.Cleanup(func() {
		input.Close()
		_ = command.Wait() // The test may have killed it.
	})
	return parent{command, output}
}

func (p parent) addresses(t *testing.T) *Stack {
	t.Helper()
	var stack Stack
	must.OK(t, json.NewDecoder(p.output).Decode(&stack))
	return &stack
}

// statusOf returns the state and the parent of a process, or nothing if it is gone.
func statusOf(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[strings.LastIndex(string(stat), ")")+1:]), &state, &parent)
	return state, parent
}

func descendants(ancestor int) (found []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if _, parent := statusOf(pid); parent == ancestor {
			found = append(append(found, pid), descendants(pid)...)
		}
	}
	return found
}

func awaitGone(t *testing.T, pids []int) {
	t.Helper()
	must.Eventually(t, func() error {
		for _, pid := range pids {
			if state, _ := statusOf(pid); state != "" && state != "Z" {
				return fmt.Errorf("process %d is still there", pid)
			}
		}
		return nil
	})
}

func pidIn(t *testing.T, path ...string) (pid int) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must.OK(t, err)
	_, err = fmt.Sscan(string(content), &pid)
	must.OK(t, err)
	return pid
}

func TestKillingTheParentLosesNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	acknowledged := map[int64]string{}
	var everyone []int
	const rounds = 4
	for round := range rounds {
		parent := startParent(t, dir) // at once: the last round's servers are still stopping
		stack := parent.addresses(t)
		if round == 0 {
			createTopic(t, stack)
			sql(t, stack, "CREATE TABLE rounds ()")
		}
		sql(t, stack, "INSERT INTO rounds DEFAULT VALUES")
		client := kafkaClient(t, stack)
		for i := range 50 {
			record, err := client.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint(round, i))).First()
			must.OK(t, err)
			acknowledged[record.Offset] = string(record.Value)
		}
		family := descendants(parent.Process.Pid)
		same(t, len(family) > 4, true)
		everyone = append(everyone, family...)
		must.OK(t, parent.Process.Kill())
		if round%2 == 1 { // The children get no chance to stop cleanly either.
			for _, lock := range []string{"kafka.lock", "postgres.lock"} {
				_ = syscall.Kill(pidIn(t, dir, lock), syscall.SIGKILL) // It may have been quicker.
			}
		}
	}
	awaitGone(t, everyone)

	stack := start(t, Options{Dir: dir})
	same(t, sql(t, stack, "SELECT count(*) FROM rounds"), strconv.Itoa(rounds))
	same(t, len(acknowledged), rounds*50)
	for offset, value := range consume(t, stack, rounds*50) {
		same(t, value, acknowledged[int64(offset)])
	}
}

func TestAKillWhileTheDatabaseIsCreatedDoesNoHarm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := startParent(t, dir)
	must.Eventually(t, func() error {
		if begun, _ := filepath.Glob(filepath.Join(dir, "postgres*", "PG_VERSION")); len(begun) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	family := descendants(parent.Process.Pid)
	must.OK(t, parent.Process.Kill())
	awaitGone(t, family)
	same(t, sql(t, start(t, Options{Dir: dir, Throwaway: true}), "SELECT current_database()"), databaseName)
}

func TestKilledServersComeBackOnTheSameAddress(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stack := start(t, Options{Dir: dir, Throwaway: true})
	createTopic(t, stack)
	produce(t, stack, "record")
	sql(t, stack, "CREATE TABLE kept AS SELECT 'row'")
	for _, pidFile := range []string{"kafka.lock", "postgres/postmaster.pid", "postgres.lock"} {
		victim := pidIn(t, dir, pidFile)
		family := append(descendants(victim), victim)
		must.OK(t, syscall.Kill(victim, syscall.SIGKILL))
		awaitGone(t, family)
		must.Eventually(t, func() error { _, err := trySQL(t.Context(), stack.Postgres, "TABLE kept"); return err })
		client := kafkaClient(t, stack)
		must.Eventually(t, func() error { return client.Ping(t.Context()) })
	}
	same(t, consume(t, stack, 1)[0], "record")

	child := pidIn(t, dir, "postgres.lock")
	family := append(descendants(child), child, pidIn(t, dir, "kafka.lock"))
	must.OK(t, stack.Close())
	awaitGone(t, family)
}

func TestPostgresNeverRunsAsRoot(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run as an ordinary user")
	}
	asRoot := t.TempDir()
	start(t, Options{Dir: asRoot, SkipKafka: true, Throwaway: true})
	owner, err := ownerOf(filepath.Join(asRoot, "postgres"))
	must.OK(t, err)
	same(t, owner.UID == 0, false)

	// The same account stands in for an ordinary user, who needs none of root's detours.
	asUser, err := os.MkdirTemp("", "allocledger-test-")
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, os.RemoveAll(asUser)) })
	must.OK(t, owner.own(asUser))
	stack := startParent(t, asUser, func(command *exec.Cmd) {
		command.Dir, command.Env = "/", append(command.Env, cacheVariable+"="+sharedCacheDir)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.UID, Gid: owner.GID}}
	}).addresses(t)
	same(t, sql(t, stack, "SHOW data_directory"), filepath.Join(asUser, "postgres"))
}
