package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"time"

	"github.com/allocledger/allocledger/internal/reports/query"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
)

// stallLimit is how long a wait goes on while the reports come no nearer.
const stallLimit = 30 * time.Second

// reading is the route of a report. With a writer, it is also offered as CSV.
func reading[Row any](a *API, spec report.Spec, answer func(*query.Question) (*report.Result[Row], error), csv render.Writer[Row]) route {
	return route{
		method: http.MethodGet, path: "/v1/" + spec.Name, summary: spec.Summary, params: spec.Params, answer: reflect.TypeFor[report.Result[Row]](),
		allows: readers, offersCSV: csv != nil,
		handle: func(c *call) error {
			if err := a.waitIfAsked(c); err != nil {
				return err
			}
			if err := a.beginReport(c); err != nil {
				return err
			}
			result, err := ask(a, c, answer)
			if err != nil {
				return err
			}
			if csv != nil && c.wantsCSV() {
				return sendCSV(c, result, csv)
			}
			return c.answer(http.StatusOK, result)
		},
	}
}

// ask answers from one snapshot, with the call's parameters.
func ask[Answer any](a *API, c *call, answer func(*query.Question) (Answer, error)) (Answer, error) {
	return askWith(a, c, c.Params, answer)
}

func askWith[Answer any](a *API, c *call, params *query.Params, answer func(*query.Question) (Answer, error)) (result Answer, err error) {
	if !c.reporting {
		lookup, err := a.lanes.lookups.enter(c.Context(), 1)
		if err != nil {
			return result, err
		}
		defer lookup.release()
	}
	ctx, cancel := context.WithTimeout(c.Context(), a.QueryTimeout)
	defer cancel()
	result, err = query.Read(ctx, a.Store, params, func(q *query.Question) (none Answer, err error) {
		// The driver cancels a query when its context ends. This is for when it cannot, as after a kill.
		backstop := min(a.QueryTimeout+time.Second, math.MaxInt32*time.Millisecond)
		if _, err := q.Snapshot().Tx.Exec(ctx, fmt.Sprint("SET LOCAL statement_timeout = ", backstop.Milliseconds())); err != nil {
			return none, err
		}
		return answer(q)
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = report.NewProblem(http.StatusGatewayTimeout, fmt.Sprintf("the query took more than %s; narrow it with filters or a shorter window", a.QueryTimeout))
	}
	return result, err
}

func (a *API) waitIfAsked(c *call) error {
	if !c.Switch("wait") {
		return c.Err()
	}
	return a.waitForEnd(c.Context())
}

func (a *API) waitForEnd(ctx context.Context) error {
	if broken := a.Projector.Health().Broken; broken != nil {
		return broken
	}
	end, err := a.Kafka.Events().End(ctx)
	if err != nil {
		return kafkaDown(err)
	}
	return a.waitFor(ctx, end)
}

// waitFor waits for as long as the reports keep coming nearer to an offset.
func (a *API) waitFor(ctx context.Context, nextOffset int64) error {
	for reached := int64(-1); ; {
		round, cancel := context.WithTimeout(ctx, stallLimit/2)
		err := a.Store.WaitFor(round, nextOffset)
		timedOut := round.Err() != nil && ctx.Err() == nil
		cancel()
		if err == nil || !timedOut {
			return err
		}
		err = a.Store.Read(ctx, func(books *projections.Snapshot) error {
			if books.NextOffset == reached {
				return report.NewProblem(http.StatusServiceUnavailable,
					fmt.Sprintf("the reports have stopped %d offsets short of the log's end; `allocledger status` says why", nextOffset-reached))
			}
			reached = books.NextOffset
			return nil
		})
		if err != nil {
			return err
		}
	}
}
