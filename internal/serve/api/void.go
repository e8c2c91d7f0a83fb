package api

import (
	"fmt"
	"math"
	"net/http"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/query"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const (
	voidSource  = "allocledger"
	voidPage    = 5000
	voidsListed = 20
)

// void goes newest first, so that no event is left for a moment without those before it, which would raise anomalies.
func (a *API) void(c *call) error {
	if err := a.waitForEnd(c.Context()); err != nil {
		return err
	}
	if err := a.beginBulk(c); err != nil {
		return err
	}
	voided := report.Voided{Done: c.Switch("yes"), Types: map[string]int64{}}
	var nextOffset int64
	// A large void may take long, so it has no time limit.
	_, err := query.Read(c.Context(), a.Store, c.Params, func(q *query.Question) (none struct{}, err error) {
		voided.Sequence = q.Frame().Sequence
		for before := int64(math.MaxInt64); ; {
			page, err := query.VoidPage(q, before, voidPage)
			if err == nil && voided.Rows == nil {
				voided.Rows, err = query.WithEffects(q, page[:min(len(page), voidsListed)])
			}
			if err == nil && len(page) == 0 && voided.Events == 0 {
				err = query.CheckVoidTarget(q)
			}
			if err != nil || len(page) == 0 {
				return none, err
			}
			if nextOffset, err = a.voidAll(c, page, &voided); err != nil {
				return none, err
			}
			before = page[len(page)-1].Sequence
		}
	})
	if err == nil {
		err = a.waitFor(c.Context(), nextOffset)
	}
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, voided)
}

// voidAll counts the targets, and records their voids if that was asked for. It returns the offset after them.
func (a *API) voidAll(c *call, targets []report.Record, voided *report.Voided) (nextOffset int64, err error) {
	voids := make([][]byte, len(targets))
	for i, target := range targets {
		voided.Events++
		voided.Types[target.Type]++
		// The id comes from the target, so that two people who void one event cannot also cancel its correction,
		// and so does the time, so that the second void is no conflict if it gives the same reason.
		voids[i], err = events.Encode(&events.Event{
			ID: fmt.Sprintf("void-%d-%.12s", target.Sequence, target.Hash), Source: voidSource, Cluster: target.Cluster,
			Type: events.EventVoided, Time: target.Time,
			Data: events.Data{Source: target.Source, ID: target.ID, Reason: c.Text("reason")},
		})
		if err != nil {
			return 0, report.Invalid(err.Error())
		}
	}
	if !voided.Done {
		return 0, nil
	}
	offsets, err := a.record(c, voids, events.FirstRules)
	if err != nil {
		return 0, err
	}
	return offsets[len(offsets)-1] + 1, nil
}
