package faults

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// localSite is a ledger in local mode, with fsync on as users have it.
func localSite(t *testing.T) (s *site, in *instance, dir string) {
	seed := begin(t)
	dir = t.TempDir()
	// This runs after the ledger has gone, and waits for its servers to follow.
	t.Cleanup(func() { awaitUnlocked(t, dir) })
	in = &instance{t: t, flags: []string{"--data-dir=" + dir}}
	in.start()
	status, err := in.status()
	must.OK(t, err)
	s = newSite(t, seed, onKafka(status.Kafka), onPostgres(status.Postgres))
	s.instances = append(s.instances, in)
	s.load.drive(in)
	return s, in, dir
}

func awaitUnlocked(t *testing.T, dir string) {
	locks, err := filepath.Glob(filepath.Join(dir, "*.lock"))
	must.OK(t, err)
	for _, path := range locks {
		lock, err := os.Open(path)
		must.OK(t, err)
		must.Eventually(t, func() error { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
		must.OK(t, lock.Close())
	}
}

// killByFile kills the process whose id starts a file that a running server of this test keeps.
func killByFile(t *testing.T, path ...string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must.OK(t, err)
	first, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(strings.TrimSpace(first))
	if err != nil || pid <= 1 {
		t.Fatalf("%v starts with %q, which is no process id", path, first)
	}
	must.OK(t, syscall.Kill(pid, syscall.SIGKILL))
}

func killLocalMode(t *testing.T, ledgerKills, serverKills int) {
	s, in, dir := localSite(t)
	s.killAndRestart(in, ledgerKills)
	for range serverKills {
		for _, file := range []string{"kafka.lock", "postgres/postmaster.pid"} {
			s.awaitProgress(in)
			killByFile(t, dir, file)
		}
	}
	s.awaitProgress(in)
	in.terminate()
	in.start()

	status, err := in.status()
	must.OK(t, err)
	s.kafka.Brokers = []string{status.Kafka} // A start may have found its port taken.
	s.finish()
}

func TestKillingLocalMode(t *testing.T) { killLocalMode(t, 2, 1) }
