package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
)

var errLockLost = errors.New("the server stopped, or lost its connection to Postgres; it is safe to run the import again")

// LockImports keeps other imports and voids out of some clusters until release is called. It calls waiting if one is
// under way. The context that it returns ends if the lock is lost.
func (c *Client) LockImports(ctx context.Context, clusters []string, waiting func()) (_ context.Context, release func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body, err := c.open(ctx, http.MethodPost, "/v1/imports/lock", url.Values{"cluster": clusters}, nil)
	if problem, ok := errors.AsType[*report.Problem](err); ok && problem.Status == http.StatusNotFound {
		err = errors.New("the server is older than this program, and keeps no record of imports; upgrade it first")
	}
	if err != nil {
		cancel(err)
		return nil, nil, err
	}
	release = func() {
		cancel(nil)
		_ = body.Close()
	}
	lines := json.NewDecoder(body)
	for lease, first := (report.Lease{}), true; !lease.Held; first = false {
		if lines.Decode(&lease) != nil {
			cancel(errLockLost)
			release()
			return nil, nil, context.Cause(ctx)
		}
		if first && !lease.Held {
			waiting()
		}
	}
	go func() {
		for ctx.Err() == nil {
			if lines.Decode(new(report.Lease)) != nil {
				cancel(errLockLost)
			}
		}
	}()
	return ctx, release, nil
}

// ImportCatalog lists a cluster's imports that are on record or were withdrawn, oldest first.
func (c *Client) ImportCatalog(ctx context.Context, cluster string) ([]imports.Entry, error) {
	result, err := aboutImport[report.Result[imports.Entry]](ctx, c, "catalog", &imports.Request{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

// ImportPlaces returns a page of what an import must settle beside its own events.
func (c *Client) ImportPlaces(ctx context.Context, request *imports.Request) (*imports.Places, error) {
	return aboutImport[imports.Places](ctx, c, "places", request)
}

// PlanImport says what must be recorded for a part of an input.
func (c *Client) PlanImport(ctx context.Context, request *imports.Request) (*imports.Plan, error) {
	return aboutImport[imports.Plan](ctx, c, "plan", request)
}

func aboutImport[Answer any](ctx context.Context, c *Client, what string, request *imports.Request) (*Answer, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return call[Answer](ctx, c, http.MethodPost, "/v1/imports/"+what, nil, body)
}
