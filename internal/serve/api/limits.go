package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// DefaultQueryTimeout is how long a report may take unless API.QueryTimeout says otherwise.
const DefaultQueryTimeout = 5 * time.Minute

const (
	// longestQueue is how long a request waits to enter a lane, unless the query timeout is shorter.
	longestQueue = 30 * time.Second
	// maxListItems is above the 6 keys and 32 tags that a container can have.
	maxListItems = 40

	// Reports and lookups together stay below the size of the store's pool, which leaves connections for health checks.
	maxReports  = 4
	maxLookups  = 2
	maxBulkJobs = 3 // of the reports
	maxExports  = 2 // of the bulk jobs, since only an export goes at its client's pace
	maxSpans    = 1 // of the exports, so that readers cannot keep out a backup
	// Each import or void that has a lock, or waits for one, has a connection of its own.
	maxImports = 16

	smallBodyBytes = 1 << 20
	// leastBodyBytes is what any body counts for, since a request costs memory too.
	leastBodyBytes = 32 << 10
	smallLaneBytes = 32 << 20
	largeLaneBytes = 3 * report.MaxRequestBytes
)

// lane bounds how much of one kind of work goes on at once. The rest waits in order.
type lane struct {
	free     *semaphore.Weighted
	patience time.Duration
	what     string
}

// lanes keep each kind of request from starving the others.
type lanes struct {
	reports, bulk, exports, spans, imports, lookups, smallBodies, largeBodies lane
}

func newLanes(patience time.Duration) lanes {
	sized := func(size int64, what string) lane { return lane{semaphore.NewWeighted(size), patience, what} }
	return lanes{
		reports: sized(maxReports, "other reports"), bulk: sized(maxBulkJobs, "other exports and voids"),
		exports: sized(maxExports, "other exports"), spans: sized(maxSpans, "another file of spans"), lookups: sized(maxLookups, "other lookups"),
		imports:     sized(maxImports, "other imports and voids"),
		smallBodies: sized(smallLaneBytes, "other events"), largeBodies: sized(largeLaneBytes, "other large batches of events"),
	}
}

// permit is a request's part of a lane.
type permit struct {
	free *semaphore.Weighted
	size int64
}

func (l lane) enter(ctx context.Context, size int64) (*permit, error) {
	waiting, cancel := context.WithTimeout(ctx, l.patience)
	defer cancel()
	if l.free.Acquire(waiting, size) != nil {
		return nil, report.NewProblem(http.StatusServiceUnavailable, fmt.Sprintf("the server has been busy with %s for %s; try again", l.what, l.patience))
	}
	return &permit{l.free, size}, nil
}

func (p *permit) shrinkTo(size int64) {
	if size < p.size {
		p.free.Release(p.size - size)
		p.size = size
	}
}

func (p *permit) release() { p.shrinkTo(0) }

// hold enters a lane until the call's answer has been made.
func (c *call) hold(l lane, size int64) (*permit, error) {
	held, err := l.enter(c.Context(), size)
	if err == nil {
		c.permits = append(c.permits, held)
	}
	return held, err
}

// beginReport waits for a permit that lasts until the answer is in its spool, since the answer is what takes the memory.
func (a *API) beginReport(c *call) error {
	if _, err := c.hold(a.lanes.reports, 1); err != nil {
		return err
	}
	if c.reporting = true; c.spools.isFull() {
		return errSpoolFull
	}
	return nil
}

// beginBulk is beginReport for work that has no time limit.
func (a *API) beginBulk(c *call) error {
	if _, err := c.hold(a.lanes.bulk, 1); err != nil {
		return err
	}
	return a.beginReport(c)
}
