package api

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/projections/query"
)

var errVoidOfTerm = forbidden("voiding a term or a statement needs an admin of all clusters; nothing was recorded")

// checkVoids keeps a writer from voiding by sending the event itself. It may only take back a guess at a container's end
// or change, as a collector or a later import does when the scheduler shows otherwise.
func (a *API) checkVoids(c *call, voids []*events.Event) error {
	if len(voids) == 0 || c.caller.operates() {
		return nil
	}
	isAdmin := c.caller.Role.Includes(tokens.Admin)
	if isAdmin { // A term that is still on its way would pass for nothing.
		if err := a.waitForEnd(c.Context()); err != nil {
			return err
		}
	}
	targets, err := ask(a, c, func(v *query.View) ([]*events.Event, error) { return v.Targets(voids) })
	for i, target := range targets {
		if target != nil && target.Type.Definition().Admin {
			return errVoidOfTerm
		} else if !isAdmin && (target == nil || !imports.IsGuess(target)) {
			return forbidden("the event %q voids another that is not an inferred release or update, which needs the role admin, "+
				"and the token %q has the role %s; none was recorded", voids[i].ID, c.caller.Name, c.caller.Role)
		}
	}
	return err
}
