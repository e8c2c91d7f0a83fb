// Package api is the ledger's HTTP interface.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/allocledger/allocledger/internal/kafkalog"
	"github.com/allocledger/allocledger/internal/query"
	"github.com/allocledger/allocledger/internal/report"
	"github.com/allocledger/allocledger/projections"
)

// API serves one ledger.
type API struct {
	Store     *projections.Store
	Kafka     *kafkalog.Client
	Projector *projections.Projector
	Metrics   http.Handler
	Logger    *slog.Logger
	Version   string
	// LocalKafka and LocalPostgres are shown by status in local mode.
	LocalKafka, LocalPostgres string
	// AnyHost turns off the check that a request was meant for this machine's loopback address.
	AnyHost bool
}

// call is one request to a route.
type call struct {
	*http.Request
	*query.Params
	out    http.ResponseWriter
	sender string
}

// Handler returns the handler of every route.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string]string{}
	for _, route := range a.routes() {
		methods[route.path] = route.method
		mux.HandleFunc(route.method+" "+route.path, func(out http.ResponseWriter, request *http.Request) {
			if err := a.serve(route, out, request); err != nil {
				a.refuse(out, request, err)
			}
		})
	}
	mux.HandleFunc("/", func(out http.ResponseWriter, request *http.Request) {
		problem := report.NewProblem(http.StatusNotFound, fmt.Sprintf("there is no route %q; /openapi.json lists them", request.URL.Path))
		if method, known := methods[request.URL.Path]; known {
			out.Header().Set("Allow", method)
			problem = report.NewProblem(http.StatusMethodNotAllowed, request.URL.Path+" takes "+method)
		}
		a.refuse(out, request, problem)
	})
	return mux
}

func (a *API) serve(route route, out http.ResponseWriter, request *http.Request) error {
	sender, err := a.admit(request)
	if err != nil {
		return err
	}
	values, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return report.Invalid("the query string cannot be read: " + err.Error())
	}
	params := query.NewParams(values, route.params, time.Now())
	if err := params.Err(); err != nil {
		return err
	}
	return route.handle(&call{request, params, out, sender})
}

func (c *call) answer(status int, body any) error {
	return writeJSON(c.out, status, "application/json", body)
}

func writeJSON(out http.ResponseWriter, status int, contentType string, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	out.Header().Set("Content-Type", contentType)
	out.Header().Set("X-Content-Type-Options", "nosniff")
	out.WriteHeader(status)
	_, _ = out.Write(append(text, '\n')) // A client that has gone needs no answer.
	return nil
}

func (a *API) refuse(out http.ResponseWriter, request *http.Request, err error) {
	problem := a.problemOf(request, err)
	if problem.Status == http.StatusServiceUnavailable {
		out.Header().Set("Retry-After", "2")
	}
	_ = writeJSON(out, problem.Status, "application/problem+json", problem)
}

func (a *API) problemOf(request *http.Request, err error) *report.Problem {
	if problem, ok := errors.AsType[*report.Problem](err); ok {
		return problem
	}
	switch {
	case errors.Is(err, projections.ErrReplayRunning):
		return report.NewProblem(http.StatusConflict, err.Error())
	case errors.Is(err, projections.ErrBrokenLog):
		return report.NewProblem(http.StatusServiceUnavailable, err.Error())
	case request.Context().Err() != nil:
		return report.NewProblem(http.StatusServiceUnavailable, "the request was cut short, or the server is stopping")
	case isOutage(err):
		return report.NewProblem(http.StatusServiceUnavailable, "Postgres or Kafka cannot be reached: "+err.Error())
	}
	a.Logger.ErrorContext(request.Context(), "a request failed", "path", request.URL.Path, "error", err)
	return report.NewProblem(http.StatusInternalServerError, err.Error())
}

// isOutage tells a server that is down, full or restarting from a fault of ours.
func isOutage(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(failure.Code, "08") || strings.HasPrefix(failure.Code, "53") || strings.HasPrefix(failure.Code, "57P")
	}
	_, cannotConnect := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	return cannotConnect || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded)
}

func kafkaDown(err error) error {
	return report.NewProblem(http.StatusServiceUnavailable, "Kafka cannot be reached: "+err.Error())
}
