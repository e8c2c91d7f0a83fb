package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

// stallLimit is how long a wait goes on while the reports come no nearer.
const stallLimit = 30 * time.Second

// reading is the route of a report.
func (a *API) reading(entry define.Entry) route {
	spec := entry.Spec()
	return route{
		method: http.MethodGet, path: "/v1/" + spec.Name, summary: spec.Summary, params: spec.Params, answer: reflect.TypeOf(entry.NewResult()).Elem(),
		allows: policy{role: tokens.Read, forTeams: spec.ForTeams}, offersCSV: !spec.Paged, handle: func(c *call) error { return a.report(c, entry.For(c.args), !spec.Paged && c.wantsCSV()) },
	}
}

func (a *API) report(c *call, entry define.Entry, asCSV bool) error {
	spec := entry.Spec()
	if err := a.waitIfAsked(c); err != nil {
		return err
	}
	lags := spec.AwaitsLog && c.args["as-of"] == nil && c.args["known-at"] == nil && a.lags(c.Context())
	if err := a.beginReport(c); err != nil {
		return err
	}
	var result any
	err := a.read(c, a.Replicas.Read, func(ctx context.Context, books *projections.Snapshot) error {
		if err := c.inBillingZone(ctx, books, spec.InBillingZone); err != nil {
			return err
		}
		params, err := entry.Decode(c.args)
		if err != nil {
			return err
		}
		question := params.Shared()
		question.Lags = lags
		view, err := c.view(ctx, books, question)
		if err == nil {
			result, err = entry.Ask(view, params)
		}
		return err
	})
	if err != nil {
		return err
	} else if !asCSV {
		return c.answer(http.StatusOK, result)
	}
	c.out.Header().Set("Content-Type", csvType+"; charset=utf-8")
	if err := entry.Write(c.out, render.CSV, c.args, result); errors.Is(err, report.ErrTooLarge) {
		return err
	}
	return nil // A client that has gone needs no answer.
}

const csvType = "text/csv"

// wantsCSV reports whether CSV is the first type that the caller accepts.
func (c *call) wantsCSV() bool {
	first, _, _ := strings.Cut(c.Header.Get("Accept"), ",")
	mediaType, _, _ := mime.ParseMediaType(first)
	return mediaType == csvType
}

// ask answers from one snapshot of all that the caller may see.
func ask[Answer any](a *API, c *call, answer func(*query.View) (Answer, error)) (Answer, error) {
	return askAbout(a, c, report.Question{}, answer)
}

func askAbout[Answer any](a *API, c *call, question report.Question, answer func(*query.View) (Answer, error)) (result Answer, err error) {
	err = a.read(c, a.Store.Read, func(ctx context.Context, books *projections.Snapshot) error {
		view, err := c.view(ctx, books, question)
		if err == nil {
			result, err = answer(view)
		}
		return err
	})
	return result, err
}

// view returns what the caller may see of a snapshot.
func (c *call) view(ctx context.Context, books *projections.Snapshot, question report.Question) (*query.View, error) {
	question.Visible, question.VisibleTeams = c.caller.Clusters, c.caller.Teams
	return books.View(ctx, question)
}

// reader is the primary's Read, or the replicas'.
type reader func(context.Context, func(*projections.Snapshot) error) error

// read does some work on a snapshot, in its turn and within the time limit.
func (a *API) read(c *call, from reader, work func(context.Context, *projections.Snapshot) error) error {
	if !c.reporting {
		lookup, err := a.lanes.lookups.enter(c.Context(), 1)
		if err != nil {
			return err
		}
		defer lookup.release()
	}
	ctx, cancel := context.WithTimeout(c.Context(), a.QueryTimeout)
	defer cancel()
	err := from(ctx, func(books *projections.Snapshot) error { return work(ctx, books) })
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = report.NewProblem(http.StatusGatewayTimeout, fmt.Sprintf("the query took more than %s; narrow it with filters or a shorter window", a.QueryTimeout))
	}
	return err
}

func (a *API) waitIfAsked(c *call) error {
	if waits, _ := strconv.ParseBool(cmp.Or(c.args["wait"]...)); waits {
		return a.waitForEnd(c.Context())
	}
	return nil
}

// lags gives the reports a moment, since a ledger that is being written to is always a few records behind.
func (a *API) lags(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return a.waitForEnd(ctx) != nil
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
