package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

// inBillingZone makes the billing zone, as of the question's pin, that of a call which gives none, or if forced, of any.
func (c *call) inBillingZone(ctx context.Context, books *projections.Snapshot, forced bool) error {
	if c.args["tz"] != nil && !forced {
		return nil
	}
	pin, err := report.Decode[report.Question](report.Args{"as-of": c.args["as-of"], "known-at": c.args["known-at"], "tz": c.args["tz"]})
	if err != nil {
		return err
	}
	view, err := c.view(ctx, books, pin)
	if err != nil {
		return err
	}
	zone, err := view.BillingZone()
	if zone != "" {
		c.args["tz"] = []string{zone}
	}
	return err
}

// findBillingZone is inBillingZone from a snapshot of its own.
func (a *API) findBillingZone(c *call, forced bool) error {
	return a.read(c, a.Store.Read, func(ctx context.Context, books *projections.Snapshot) error {
		return c.inBillingZone(ctx, books, forced)
	})
}

// zoned is like taking, with the billing zone as the default.
func zoned[P any](a *API, handle func(*call, P) error) func(*call) error {
	return func(c *call) error {
		if err := a.findBillingZone(c, false); err != nil {
			return err
		}
		return taking(handle)(c)
	}
}

// changeBilling records what follows from one snapshot of all that is in the log, while no other such change is made.
func changeBilling[P report.Params, Answer any](a *API, c *call, plan func(P, *query.View) ([]*events.Event, Answer, error)) error {
	really, _ := strconv.ParseBool(cmp.Or(c.args["yes"]...))
	if really {
		lock, err := a.lockImports(c, []string{events.AllClusters}, func() {})
		if err != nil {
			return err
		}
		defer lock.Release(c.Context())
	}
	if err := a.waitForEnd(c.Context()); err != nil {
		return err
	}
	if err := cmp.Or(a.beginBulk(c), a.findBillingZone(c, true)); err != nil {
		return err
	}
	params, err := report.Decode[P](c.args)
	if err != nil {
		return err
	}
	var all []*events.Event
	// It may go through years of months, so it has no time limit.
	answer, err := projections.Ask(c.Context(), a.Store, params.Shared(), func(v *query.View) (answer Answer, err error) {
		all, answer, err = plan(params, v)
		return answer, err
	})
	if err == nil {
		err = a.recordConfirmed(c, all, really)
	}
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, answer)
}

func (a *API) applyTerms(c *call) error {
	text, err := a.readBody(c)
	if err != nil {
		return err
	}
	return changeBilling(a, c, func(params bills.ApplyParams, v *query.View) ([]*events.Event, *bills.Applied, error) {
		return params.Apply(v, text)
	})
}

func (a *API) closeMonth(c *call) error { return changeBilling(a, c, bills.CloseParams.Close) }

func (a *API) withdrawStatement(c *call) error {
	return changeBilling(a, c, bills.CloseParams.Withdraw)
}
