package testenv

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const seedsVariable = "ALLOCLEDGER_TEST_SEEDS"

// Seeds returns those that a property test is to run: the first so many, unless a variable asks for others.
func Seeds(t testing.TB, usual uint64) (seeds []uint64) {
	t.Helper()
	first, last, given := uint64(1), usual, os.Getenv(seedsVariable)
	if testing.Short() {
		last = min(usual, 4)
	}
	if given != "" && !strings.Contains(given, "-") {
		given = "1-" + given
	}
	if _, err := fmt.Sscanf(given, "%d-%d", &first, &last); given != "" && (err != nil || last < first) {
		t.Fatalf("%s must be a count such as 300 or a range such as 17-17", seedsVariable)
	}
	for seed := first; seed <= last; seed++ {
		seeds = append(seeds, seed)
	}
	return seeds
}
