package api

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// checkVoid keeps a writer from voiding by sending the event itself. It may only take back a guess at a container's end
// or change, as a collector does when the scheduler shows otherwise.
func (a *API) checkVoid(c *call, event *events.Event) error {
	if c.caller.Role.Includes(tokens.Admin) {
		return nil
	}
	const mostUses = 1000
	target := report.Question{Clusters: []string{event.Cluster}, Source: event.Data.Source, ID: event.Data.ID, Outcome: ledger.Applied}
	uses, err := askAbout(a, c, target, func(v *query.View) ([]report.Record, error) { return v.History(0, mostUses+1) })
	if err != nil {
		return err
	}
	if count := len(uses); count > 0 && count <= mostUses {
		if latest := uses[count-1]; latest.Inferred && latest.Type == string(events.ContainerReleased) {
			return nil
		}
	}
	return forbidden("the event %q voids another that is not an inferred release or update of a container, which needs the role admin, and the token %q has the role %s; "+
		"none was recorded", event.ID, c.caller.Name, c.caller.Role)
}
