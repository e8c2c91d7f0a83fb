package api

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// ownAtOnce is how many of the server's own events are recorded, or confirmed, in one step.
const ownAtOnce = 5000

// recordConfirmed is recordOwn and then confirm.
func (a *API) recordConfirmed(c *call, all []*events.Event, really bool) error {
	recorded, err := a.recordOwn(c, all, really)
	if err != nil {
		return err
	}
	return a.confirm(c, recorded)
}

// recordOwn checks events that the server has made and, if it is to, records them and returns their offsets.
func (a *API) recordOwn(c *call, all []*events.Event, really bool) (recorded []int64, err error) {
	for some := range slices.Chunk(all, ownAtOnce) {
		records, needs := make([][]byte, len(some)), events.FirstRules
		for i, event := range some {
			if records[i], err = events.Encode(event); err != nil {
				return nil, report.Invalid(err.Error())
			}
			if event.Type != events.EventVoided {
				needs = events.LatestRules
			}
		}
		if !really {
			continue
		}
		offsets, err := a.record(c, records, needs)
		if err != nil {
			return nil, err
		}
		recorded = append(recorded, offsets...)
	}
	return recorded, nil
}

// confirm fails unless the records at some offsets were all applied. Another writer may have come between.
func (a *API) confirm(c *call, offsets []int64) error {
	missed := 0
	for some := range slices.Chunk(offsets, ownAtOnce) {
		receipts, err := a.awaitReceipts(c, some)
		if err != nil {
			return err
		}
		for _, offset := range some {
			// A write that was tried again is a duplicate of itself.
			if outcome := ledger.Outcome(receipts[offset].Outcome); outcome != ledger.Applied && outcome != ledger.Duplicate {
				missed++
			}
		}
	}
	if missed > 0 {
		return report.NewProblem(http.StatusConflict, fmt.Sprintf("%d of the %d records took no effect, since the events changed meanwhile; "+
			"run it again to see what is left", missed, len(offsets)))
	}
	return nil
}
