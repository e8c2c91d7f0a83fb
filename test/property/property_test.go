package property

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/test/model"
)

const usualSeeds = 24

func TestMain(m *testing.M) { testenv.Main(m) }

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
	for some := range slices.Chunk(testenv.Seeds(t, usualSeeds), int(every)) {
		seed := some[0]
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			failures := play(t, invent(seed, model.NewDice(seed, 1)))
			for _, f := range failures {
				t.Errorf("%s (-model +ledger):\n%s", f.question, f.difference)
			}
			if len(failures) > 0 {
				t.Logf("To run this seed alone, set ALLOCLEDGER_TEST_SEEDS=%d-%[1]d", seed)
				shrinkOnce(t, failures[0])
			}
		})
	}
}
