package faults

import (
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// patience is far more than anything needs, so that only a real hang fails on a busy machine.
const patience = 3 * time.Minute

// begin starts a case, and returns its seed.
func begin(t *testing.T) uint64 {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: -short")
	}
	t.Parallel()
	seed := uint64(rand.Uint32())
	if text := os.Getenv("ALLOCLEDGER_TEST_SEED"); text != "" {
		var err error
		seed, err = strconv.ParseUint(text, 10, 64)
		check(t, err)
	}
	t.Logf("ALLOCLEDGER_TEST_SEED=%d", seed)
	return seed
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until an attempt succeeds.
func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	for giveUp, pause := time.Now().Add(patience), 5*time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("after %s: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

func await(t *testing.T, done <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatalf("waited %s for %s", patience, what)
	}
}

func errorUnless(holds bool, complaint string) error {
	if holds {
		return nil
	}
	return errors.New(complaint)
}
