package api

import (
	"fmt"
	"math"
	"net/http"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	voidSource  = "allocledger"
	voidPage    = 5000
	voidsListed = 20
)

// void goes newest first, so that no event is left for a moment without those before it, which would raise anomalies.
func (a *API) void(c *call, params audit.VoidParams) error {
	if err := params.Check(); err != nil {
		return err
	}
	if err := a.waitForEnd(c.Context()); err != nil {
		return err
	}
	if err := a.beginBulk(c); err != nil {
		return err
	}
	voided := report.Voided{Done: params.Yes, Types: map[string]int64{}}
	var nextOffset int64
	// A large void may take long, so it has no time limit.
	_, err := projections.Ask(c.Context(), a.Store, params.Question, func(v *query.View) (none struct{}, err error) {
		voided.Sequence = v.Frame().Sequence
		for before := int64(math.MaxInt64); ; {
			page, err := v.Voidable(before, voidPage)
			if err == nil && voided.Rows == nil {
				voided.Rows = report.OrEmpty(page[:min(len(page), voidsListed)])
				err = v.AddEffects(voided.Rows)
			}
			if err == nil && len(page) == 0 && voided.Events == 0 {
				err = audit.CheckVoidTarget(v)
			}
			if err != nil || len(page) == 0 {
				return none, err
			}
			if nextOffset, err = a.voidAll(c, page, params.Reason, &voided); err != nil {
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
func (a *API) voidAll(c *call, targets []report.Record, reason string, voided *report.Voided) (nextOffset int64, err error) {
	voids := make([][]byte, len(targets))
	for i, target := range targets {
		voided.Events++
		voided.Types[target.Type]++
		// The id comes from the target, so that two people who void one event cannot also cancel its correction,
		// and so does the time, so that the second void is no conflict if it gives the same reason.
		voids[i], err = events.Encode(&events.Event{
			ID: fmt.Sprintf("void-%d-%.12s", target.Sequence, target.Hash), Source: voidSource, Cluster: target.Cluster,
			Type: events.EventVoided, Time: target.Time,
			Data: events.Data{Source: target.Source, ID: target.ID, Reason: reason},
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
