package property

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/test/model"
)

const seedsVariable = "ALLOCLEDGER_TEST_SEEDS"

func TestMain(m *testing.M) { testenv.Main(m) }

func seeds(t *testing.T) (first, last uint64) {
	t.Helper()
	given := os.Getenv(seedsVariable)
	switch {
	case given == "" && testing.Short():
		return 1, 4
	case given == "":
		return 1, 24
	case !strings.Contains(given, "-"):
		given = "1-" + given
	}
	if _, err := fmt.Sscanf(given, "%d-%d", &first, &last); err != nil || last < first {
		t.Fatalf("%s must be a count such as 300 or a range such as 17-17", seedsVariable)
	}
	return first, last
}

func TestTheLedgerAgreesWithTheModel(t *testing.T) {
	forSeeds(t, 1, func(seed uint64, dice model.Dice) script {
		return newScript(newAsker(dice, model.Generate(seed, model.Pick(dice, 15, 60, 60, 120))))
	})
}

// An event may be dated up to a day ahead, and must stay out of all that is reported as of now.
func TestEventsAheadOfTheClock(t *testing.T) {
	forSeeds(t, 8, func(seed uint64, dice model.Dice) script {
		a := newAsker(dice, model.GenerateAround(seed, 60, time.Now()))
		return newScript(a).endingIn(a.wholeLogQuestions()...)
	})
}

// forSeeds plays a script for every so many seeds.
func forSeeds(t *testing.T, every uint64, invent func(seed uint64, dice model.Dice) script) {
	first, last := seeds(t)
	for seed := first; seed <= last; seed += every {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			failures := play(t, invent(seed, model.NewDice(seed, 1)))
			for _, f := range failures {
				t.Errorf("%s (-model +ledger):\n%s", f.question, f.difference)
			}
			if len(failures) > 0 {
				t.Logf("To run this seed alone, set %s=%d-%[2]d", seedsVariable, seed)
				shrinkOnce(t, failures[0])
			}
		})
	}
}
