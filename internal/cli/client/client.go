// Package client calls the ledger's HTTP API.
package client

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Client is safe for concurrent use. An error that the server explained is a *report.Problem.
type Client struct {
	Server string       // such as http://127.0.0.1:8420
	User   string       // who the journal names as the sender, unverified, when there is no token
	Token  string       // optional
	HTTP   *http.Client // nil for the default
}

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, method, path string, query url.Values, body []byte) (io.ReadCloser, error) {
	address := strings.TrimRight(c.Server, "/") + path + "?" + query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the server's address: %w", err)
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.User != "" {
		request.Header.Set(report.SenderHeader, c.User)
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	sender := c.HTTP
	if sender == nil {
		sender = http.DefaultClient
	}
	response, err := sender.Do(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("no ledger answers at %s: start one with `allocledger serve`, or name another with --server", request.URL.Host)
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return nil, fmt.Errorf("%w; name the ledger's authority with --server-ca-file", err)
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, problemOf(response)
}

func problemOf(response *http.Response) *report.Problem {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // The status alone still says something.
	problem, asked := new(report.Problem), response.Request.URL
	switch {
	case json.Unmarshal(text, problem) == nil && problem.Detail != "":
		return problem
	case asked.Scheme == "http" && bytes.Contains(text, []byte("HTTPS")):
		return report.NewProblem(response.StatusCode, fmt.Sprintf("%s uses TLS; call it as https://%[1]s", asked.Host))
	}
	return report.NewProblem(response.StatusCode, fmt.Sprintf("%s answered %s to %s", asked.Host, response.Status, asked.Path))
}

// IsInvalid reports whether the server found fault with how it was asked.
func IsInvalid(err error) bool {
	problem, ok := errors.AsType[*report.Problem](err)
	return ok && problem.Status == http.StatusBadRequest
}

// IsRefusal reports whether the server would give the same error if it were asked again.
func IsRefusal(err error) bool {
	problem, ok := errors.AsType[*report.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError
}

func (c *Client) decode(ctx context.Context, method, path string, query url.Values, body []byte, answer any) error {
	text, err := c.open(ctx, method, path, query, body)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	if err := json.NewDecoder(text).Decode(answer); err != nil {
		return fmt.Errorf("reading the answer to %s: %w", path, err)
	}
	return nil
}

func call[Answer any](ctx context.Context, c *Client, method, path string, query url.Values, body []byte) (*Answer, error) {
	answer := new(Answer)
	if err := c.decode(ctx, method, path, query, body, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

// Post calls a route that acts on the ledger.
func Post[Answer any](ctx context.Context, c *Client, path string, args report.Args, body []byte) (*Answer, error) {
	return call[Answer](ctx, c, http.MethodPost, path, args, body)
}

// Report reads a report's answer into a *report.Result. The server judges the arguments.
func (c *Client) Report(ctx context.Context, name string, args report.Args, result any) error {
	return c.decode(ctx, http.MethodGet, "/v1/"+name, args, nil, result)
}

// Get is like Report, with rows of a type that the caller chooses.
func Get[Row any](ctx context.Context, c *Client, spec report.Spec, args report.Args) (*report.Result[Row], error) {
	return call[report.Result[Row]](ctx, c, http.MethodGet, "/v1/"+spec.Name, args, nil)
}

// Ask returns a report's answer, or its first page.
func Ask[P report.Params, Row any](ctx context.Context, c *Client, r *define.Report[P, Row], params P) (*report.Result[Row], error) {
	return Get[Row](ctx, c, r.Spec(), report.Encode(params))
}

// Each visits every row of a report, page after page.
func Each[P report.Params, Row any](ctx context.Context, c *Client, r *define.Report[P, Row], params P, visit func(Row)) error {
	for args := report.Encode(params); ; {
		page, err := Get[Row](ctx, c, r.Spec(), args)
		if err != nil {
			return err
		}
		for _, row := range page.Rows {
			visit(row)
		}
		if args["cursor"] = []string{page.Next}; page.Next == "" {
			return nil
		}
	}
}

// Status describes the ledger. With wait, it first waits until all that is in the log now is in the reports.
func (c *Client) Status(ctx context.Context, wait bool) (*report.Status, error) {
	return call[report.Status](ctx, c, http.MethodGet, "/v1/status", url.Values{"wait": {fmt.Sprint(wait)}}, nil)
}

// Download returns a file as it arrives. The caller must close it.
func (c *Client) Download(ctx context.Context, path string, args report.Args) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path, args, nil)
}
