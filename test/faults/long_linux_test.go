//go:build long

package faults

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

func TestLongKillingTheLedger(t *testing.T)             { killLedger(t, 100) }
func TestLongKillingLocalMode(t *testing.T)             { killLocalMode(t, 20, 3) }
func TestLongKillingTheLeaderOfThree(t *testing.T)      { killLeaders(t, 15) }
func TestLongFreezingTheLeaderOfThree(t *testing.T)     { freezeLeaders(t, 6) }
func TestLongPostgresCrashesAgainAndAgain(t *testing.T) { crashPostgres(t, 10) }

func TestLongRebuildsInterruptedAtEveryStage(t *testing.T) {
	rebuildUnderLoad(t, func(model.Dice) []string { return slices.Concat(rebuildStatements, []string{"", "", ""}) })
}

func TestLongKafkaConnectionsStallAfterTheRequest(t *testing.T) {
	s := newSite(t, begin(t))
	in, kafka, _ := s.behindRelays()
	for _, request := range s.kafkaRequests() {
		kafka.stallAfter(request)
		s.awaitProgress(in)
	}
	s.finish()
	s.expectOnlyOutages("Kafka")
}

func TestLongEveryConnectionStalls(t *testing.T) {
	s := newSite(t, begin(t))
	kafka, brokers := s.relayKafka()
	postgres, url := s.relayPostgres()
	in := s.add(brokers, url)
	in.flags = append(in.flags, "--query-timeout=20s")
	s.awaitProgress(s.run(in))
	kafka.stallAll()
	postgres.stallAll()
	s.finish()
}

// The rebuild holds the live tables' checkpoint while it switches, so the projector cannot move until it is cut off.
func TestLongFreezingARebuildAtItsSwitch(t *testing.T) {
	s := newSite(t, begin(t))
	other := s.serve(1)
	relay, postgres := s.relayPostgres()
	in := s.run(s.add(s.kafka.Brokers, postgres))
	frozen := relay.on(sends("SET generation"), func() { in.process.Signal(syscall.SIGSTOP) })
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = in.api().Rebuild(t.Context(), nil) // It fails when it wakes.
	}()
	await(t, frozen, "the switch")
	s.awaitProgress(other)
	in.process.Signal(syscall.SIGCONT)
	await(t, ended, "the rebuild")
	in.rebuild()
	s.finish()
}

// smallDisk mounts a tmpfs, which needs root.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=192m,mode=755"); err != nil {
		testenv.Missing(t, "mounting a tmpfs is not allowed: "+err.Error())
	}
	t.Cleanup(func() { must.OK(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fill leaves no room on a disk, and returns the file that takes it up.
func fill(t *testing.T, dir string) string {
	file, err := os.OpenFile(filepath.Join(dir, "ballast"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must.OK(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return file.Name()
}

func TestLongPostgresFillsItsDisk(t *testing.T) {
	seed := begin(t)
	dir := smallDisk(t)
	postgres := startPostgres(t, dir)
	s := newSite(t, seed, onPostgres(postgres.Postgres))
	in := s.serve(1)

	ballast := fill(t, dir)
	in.awaitHealth(health{problem: "No space left on device", metrics: []string{postgresUp, kafkaUp}})
	s.load.awaitWrites(in, 100)
	in.expectReportsAnswered()
	must.OK(t, os.Remove(ballast))
	s.awaitProgress(in)

	// A full write-ahead log crashes Postgres, which must then recover with no room.
	ballast = fill(t, dir)
	postgres.crash()
	fill(t, dir)
	s.load.awaitWrites(in, 100)
	must.OK(t, os.Remove(ballast))
	s.finish()
	s.expectOnlyOutages("Postgres")
}
