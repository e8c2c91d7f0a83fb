package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/connections"
)

const (
	// A body may fall bodyGrace behind a rate of leastBodyRate bytes a second, and may pause for no longer than that.
	bodyGrace     = 20 * time.Second
	leastBodyRate = 64 << 10
)

// pacedBody fails when a body comes too slowly. Only the time spent waiting for it counts, not the server's own.
type pacedBody struct {
	io.ReadCloser
	conn      *connections.Conn
	deadlines *http.ResponseController
	credit    time.Duration
}

func (c *call) pacedBody() *pacedBody {
	return &pacedBody{c.Body, connections.Of(c.Request), http.NewResponseController(c.out), bodyGrace}
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	defer b.conn.WaitingForClient()()
	began := time.Now()
	_ = b.deadlines.SetReadDeadline(began.Add(b.credit))
	count, err := b.ReadCloser.Read(buffer)
	b.credit = min(b.credit-time.Since(began)+time.Duration(count)*time.Second/leastBodyRate, bodyGrace)
	if errors.Is(err, io.EOF) {
		_ = b.deadlines.SetReadDeadline(time.Time{}) // From here on, a deadline would cancel the request.
	}
	return count, err
}

func tooLarge(what string) error {
	return report.NewProblem(http.StatusRequestEntityTooLarge, "the request has more than "+what+"; send the events in several")
}

var errTooManyBytes = tooLarge(fmt.Sprintf("%d MiB", report.MaxRequestBytes>>20))

// readBody receives the whole body before it asks for a permit, so that a slow sender is in nobody's way.
func (a *API) readBody(c *call) ([]byte, error) {
	encoding := strings.ToLower(c.Header.Get("Content-Encoding"))
	if !slices.Contains([]string{"", "identity", "gzip"}, encoding) {
		return nil, report.NewProblem(http.StatusUnsupportedMediaType, fmt.Sprintf("Content-Encoding %q is not supported; use gzip or none", encoding))
	}
	if c.ContentLength > report.MaxRequestBytes {
		return nil, errTooManyBytes
	}
	received := spool{space: c.spools}
	defer received.discard()
	if err := received.fill(http.MaxBytesReader(c.out, c.pacedBody(), report.MaxRequestBytes)); err != nil {
		return nil, err
	}
	if encoding == "gzip" {
		return a.inflate(c, received.reader())
	}
	if _, err := a.holdBody(c, received.size()); err != nil {
		return nil, err
	}
	text := make([]byte, received.size())
	_, err := io.ReadFull(received.reader(), text)
	return text, err
}

func (a *API) holdBody(c *call, size int64) (*permit, error) {
	if size <= smallBodyBytes {
		return c.hold(a.lanes.smallBodies, max(size, leastBodyBytes))
	}
	return c.hold(a.lanes.largeBodies, size)
}

// inflate counts a body as the largest that there can be, until its size is known.
func (a *API) inflate(c *call, compressed io.Reader) ([]byte, error) {
	held, err := a.holdBody(c, report.MaxRequestBytes)
	if err != nil {
		return nil, err
	}
	inflated, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, bodyProblem("is not gzip, though Content-Encoding says so", err)
	}
	text, err := io.ReadAll(http.MaxBytesReader(c.out, inflated, report.MaxRequestBytes))
	if err != nil {
		return nil, bodyProblem("cannot be read", err)
	}
	held.shrinkTo(max(int64(len(text)), leastBodyBytes))
	return text, nil
}

func bodyProblem(what string, err error) error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errTooManyBytes
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return report.NewProblem(http.StatusRequestTimeout,
			fmt.Sprintf("the body paused for %s, or came at less than %d KiB a second; nothing was recorded", bodyGrace, leastBodyRate>>10))
	}
	return report.Invalid(fmt.Sprintf("the body %s: %v", what, err))
}

// refuseBody keeps a filter that was put in the body from being ignored, which would widen a void.
func (c *call) refuseBody() error {
	if c.ContentLength == 0 {
		return nil
	}
	const longestBlank = 16
	text, err := io.ReadAll(io.LimitReader(c.pacedBody(), longestBlank))
	if err != nil {
		return bodyProblem("cannot be read", err)
	}
	if blank := string(bytes.TrimSpace(text)); len(text) == longestBlank || (blank != "" && blank != "{}") {
		return report.Invalid(c.URL.Path + " takes no body; its parameters go in the query string")
	}
	return nil
}
