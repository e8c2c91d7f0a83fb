package api

import (
	"net/url"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/query"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/ledger"
)

// checkVoid keeps a writer from voiding by sending the event itself. It may only take back an inferred release,
// as a collector does when a container that it thought had ended is listed again.
func (a *API) checkVoid(c *call, event *events.Event) error {
	if c.caller.Role.Includes(tokens.Admin) {
		return nil
	}
	target := query.NewParams(url.Values{
		"cluster": {event.Cluster}, "source": {event.Data.Source}, "id": {event.Data.ID}, "outcome": {string(ledger.Applied)},
	}, report.History.Params, time.Now())
	uses, err := askWith(a, c, target, query.History)
	if err != nil {
		return err
	}
	if count := len(uses.Rows); count > 0 && uses.Next == "" {
		if latest := uses.Rows[count-1]; latest.Inferred && latest.Type == string(events.ContainerReleased) {
			return nil
		}
	}
	return forbidden("the event %q voids another that is not an inferred release, which needs the role admin, and the token %q has the role %s; "+
		"none was recorded", event.ID, c.caller.Name, c.caller.Role)
}
