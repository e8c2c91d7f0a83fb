package faults

import (
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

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
		must.OK(t, err)
	}
	t.Logf("ALLOCLEDGER_TEST_SEED=%d", seed)
	return seed
}

func await(t *testing.T, done <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(must.Patience):
		t.Fatalf("waited %s for %s", must.Patience, what)
	}
}

func errorUnless(holds bool, complaint string) error {
	if holds {
		return nil
	}
	return errors.New(complaint)
}
