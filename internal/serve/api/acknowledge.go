package api

import (
	"net/http"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/projections/query"
)

func (a *API) acknowledge(c *call, params audit.AcknowledgeParams) error {
	if err := a.waitForEnd(c.Context()); err != nil {
		return err
	}
	if err := a.beginBulk(c); err != nil {
		return err
	}
	var marks []*events.Event
	answer, err := askAbout(a, c, params.Question, func(v *query.View) (answer *audit.Acknowledged, err error) {
		marks, answer, err = params.Acknowledgements(v)
		return answer, err
	})
	if err == nil {
		err = a.recordConfirmed(c, marks, params.Yes)
	}
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, answer)
}
