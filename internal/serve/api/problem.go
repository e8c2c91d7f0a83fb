package api

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
)

// outage is a failure behind the API. Any caller may know what failed, but its cause may name servers or quote data.
type outage struct {
	what  string
	cause error
}

func (o *outage) Error() string { return o.what + ": " + o.cause.Error() }

func kafkaDown(err error) error { return &outage{"Kafka cannot be reached", err} }

func (a *API) refuse(c *call, err error) {
	problem := a.problemOf(c, err)
	switch problem.Status {
	case http.StatusServiceUnavailable:
		c.out.Header().Set("Retry-After", "2")
	case http.StatusUnauthorized:
		c.out.Header().Set("WWW-Authenticate", `Bearer realm="allocledger"`)
	}
	if c.ContentLength != 0 {
		// The server skips what is left of a body, and would wait for ever for one that has stopped.
		_ = http.NewResponseController(c.out).SetReadDeadline(time.Now().Add(time.Second))
		c.out.Header().Set("Connection", "close")
	}
	_ = writeJSON(c.out, problem.Status, "application/problem+json", problem)
}

var refusalStatuses = map[error]int{
	report.ErrInvalid: http.StatusBadRequest, report.ErrNotFound: http.StatusNotFound, report.ErrTooLarge: http.StatusUnprocessableEntity,
	report.ErrConflict: http.StatusConflict,
}

func (a *API) problemOf(c *call, err error) *report.Problem {
	if problem, ok := errors.AsType[*report.Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*report.RefusalError](err); ok {
		return report.NewProblem(refusalStatuses[refusal.Kind], refusal.Detail)
	}
	status := http.StatusServiceUnavailable
	failure, known := errors.AsType[*outage](err)
	switch {
	case known:
	case errors.Is(err, projections.ErrReplayRunning):
		return report.NewProblem(http.StatusConflict, err.Error())
	case errors.Is(err, projections.ErrBrokenLog):
		failure = &outage{"nothing can be recorded", err}
	case c.Context().Err() != nil:
		return report.NewProblem(status, "the request was cut short, or the server is stopping")
	case isOutage(err):
		failure = &outage{"Postgres or Kafka cannot be reached", err}
	default:
		a.Logger.ErrorContext(c.Context(), "a request failed", "path", c.URL.Path, "error", err)
		status, failure = http.StatusInternalServerError, &outage{"the request failed", err}
	}
	if c.caller.operates() {
		return report.NewProblem(status, failure.Error())
	}
	return report.NewProblem(status, failure.what+askAnAdmin)
}

// discreet keeps the reasons of a public route's failure for those who operate the ledger.
func discreet(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		err := handle(c)
		if err != nil && !c.caller.operates() {
			return report.NewProblem(http.StatusServiceUnavailable, "not ready")
		}
		return err
	}
}

// isOutage tells a server that is down, full or restarting from a fault of ours.
func isOutage(err error) bool {
	_, cannotConnect := errors.AsType[*pgconn.ConnectError](err)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && !cannotConnect {
		const protocolViolation = "08P01" // Among the connection errors, but a statement with the wrong arguments gives it.
		return (strings.HasPrefix(failure.Code, "08") && failure.Code != protocolViolation) ||
			strings.HasPrefix(failure.Code, "53") || strings.HasPrefix(failure.Code, "57P")
	}
	_, network := errors.AsType[net.Error](err)
	return cannotConnect || network || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded)
}
