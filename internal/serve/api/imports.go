package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

// leaseBeat is how often the holder of a lock is told that it still has it.
const leaseBeat = 2 * time.Second

func (a *API) lockImports(c *call, clusters []string, waiting func()) (*projections.ImportLock, error) {
	if _, err := c.hold(a.lanes.imports, 1); err != nil {
		return nil, err
	}
	return a.Store.LockImports(c.Context(), clusters, waiting)
}

// leaseImports holds some clusters' lock for as long as the caller stays connected.
func (a *API) leaseImports(c *call, question report.Question) error {
	if len(question.Clusters) == 0 {
		return report.Wrong("cluster", "is required")
	}
	var told time.Time
	lock, err := a.lockImports(c, question.Clusters, func() {
		if time.Since(told) >= leaseBeat {
			told = time.Now()
			c.writeLine(report.Lease{})
		}
	})
	if err != nil && told.IsZero() {
		return err
	} else if err != nil {
		return nil // The answer has begun, and its end says that there is no lock.
	}
	defer lock.Release(c.Context())
	for lock.Check(c.Context()) == nil {
		c.writeLine(report.Lease{Held: true})
		select {
		case <-time.After(leaseBeat):
		case <-c.Context().Done():
			return nil
		case <-a.Stopping:
			return nil
		}
	}
	return nil
}

// planning is a request about an import, and the books that it is set against.
type planning struct {
	*imports.Request
	books   *query.ClusterBooks
	catalog imports.Catalog // as it will be without the imports that are replaced
	draft   *imports.Import // nil if the request has no start
}

// aboutImport gives a handler the request in the body, and one snapshot of its cluster.
func aboutImport[Answer any](a *API, answer func(*call, *planning) (Answer, error)) func(*call) error {
	return func(c *call) error {
		p := &planning{Request: new(imports.Request)}
		if err := a.readImportRequest(c, p); err != nil {
			return err
		}
		if err := a.beginReport(c); err != nil {
			return err
		}
		result, err := ask(a, c, func(v *query.View) (none Answer, err error) {
			if p.books, err = v.Books(p.Cluster); err == nil {
				p.catalog, err = p.books.Catalog()
			}
			if err != nil {
				return none, err
			}
			p.catalog = p.catalog.Without(p.Without...)
			return answer(c, p)
		})
		if err != nil {
			return err
		}
		return c.answer(http.StatusOK, result)
	}
}

func (a *API) readImportRequest(c *call, p *planning) error {
	body, err := a.readBody(c)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, p.Request); err != nil {
		return report.Invalid("the body is no request about an import: " + err.Error())
	}
	if len(p.Events)+len(p.Places)+len(p.Without)+len(p.Going) > report.MaxRequestEvents {
		return tooLarge(fmt.Sprint(report.MaxRequestEvents, " events and places"))
	}
	if p.Start != nil {
		start, err := events.Decode(p.Start)
		if err == nil {
			p.draft, err = imports.Draft(start)
		}
		if err != nil {
			return report.Wrong("start", "%v", err)
		}
	}
	return c.caller.checkCluster(p.Cluster)
}

func listImports(_ *call, p *planning) (*report.Result[imports.Entry], error) {
	entries, err := p.catalog.Entries(p.Cluster)
	return report.NewResult(p.books.Frame(), entries), err
}

func listPlaces(_ *call, p *planning) (*imports.Places, error) {
	places, next, err := p.books.Places(p.catalog.Reach(p.draft, report.Map(p.Going, p.catalog.Find)), p.Cursor)
	return &imports.Places{Places: report.OrEmpty(places), Next: next}, err
}

func planImport(c *call, p *planning) (plan *imports.Plan, err error) {
	told := make([]*events.Event, len(p.Events))
	for i, record := range p.Events {
		if told[i], err = events.Decode(record); err != nil {
			return nil, report.Invalid(fmt.Sprintf("event %d of %d: %v", i+1, len(told), err))
		} else if told[i].Cluster != p.Cluster {
			return nil, report.Invalid(fmt.Sprintf("event %d of %d is of another cluster than the request", i+1, len(told)))
		}
	}
	if p.draft == nil {
		holders, err := imports.Holders(p.books, p.catalog, told)
		return &imports.Plan{Sequence: p.books.Frame().Sequence, Holders: holders}, err
	}
	zone, err := calendar.ParseZone(p.Zone)
	if err != nil {
		return nil, report.Wrong("tz", "%v", err)
	}
	var usage *imports.Usage
	if p.Usage {
		usage = imports.NewUsage(zone, p.books.Now)
	}
	planner := imports.NewPlanner(p.catalog, p.draft, "import "+p.draft.ID+" tells it otherwise")
	if plan, err = planner.Plan(p.books, told, p.Places, usage, imports.NewUsage(zone, p.books.Now)); err != nil {
		return nil, err
	}
	if plan.Sequence = p.books.Frame().Sequence; c.caller.Role.Includes(tokens.Admin) {
		plan.NeedsAdmin = ""
	}
	return plan, nil
}
