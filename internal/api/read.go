package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/allocledger/allocledger/internal/query"
	"github.com/allocledger/allocledger/internal/report"
	"github.com/allocledger/allocledger/projections"
)

const (
	// stallLimit is how long a wait goes on while the reports come no nearer.
	stallLimit = 30 * time.Second
	queryLimit = 5 * time.Minute
)

func reading[Row any](a *API, spec report.Spec, answer func(*query.Question) (*report.Result[Row], error)) route {
	return route{
		method: http.MethodGet, path: "/v1/" + spec.Name, summary: spec.Summary, params: spec.Params, answer: reflect.TypeFor[report.Result[Row]](),
		handle: func(c *call) error {
			if err := a.waitIfAsked(c); err != nil {
				return err
			}
			result, err := ask(a, c, answer)
			if err != nil {
				return err
			}
			return c.answer(http.StatusOK, result)
		},
	}
}

// ask answers from one snapshot, with the call's parameters.
func ask[Answer any](a *API, c *call, answer func(*query.Question) (Answer, error)) (result Answer, err error) {
	ctx, cancel := context.WithTimeout(c.Context(), queryLimit)
	defer cancel()
	result, err = query.Read(ctx, a.Store, c.Params, answer)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = report.NewProblem(http.StatusGatewayTimeout, fmt.Sprintf("the report took more than %s; narrow it with filters or a shorter window", queryLimit))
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
	_, end, err := a.Kafka.Events().Bounds(ctx)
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
