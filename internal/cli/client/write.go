package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

func batch(records [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(records, []byte(",")), []byte("]"))
}

// Send records encoded events, within report.MaxRequestBytes and report.MaxRequestEvents. If one is invalid, none is sent.
// After any other error some may have been recorded, and it is safe to send them all again.
func (c *Client) Send(ctx context.Context, records [][]byte, options report.SendOptions) (*report.Sent, error) {
	return call[report.Sent](ctx, c, http.MethodPost, "/v1/events", report.Encode(options), batch(records))
}

// Check says, event by event, what the reports know of each. It writes nothing, and like Send with SkipKnown
// it does not wait for records that are still on their way: Status does that.
func (c *Client) Check(ctx context.Context, records [][]byte) ([]report.Standing, error) {
	result, err := call[report.Result[report.Standing]](ctx, c, http.MethodPost, "/v1/events/check", nil, batch(records))
	if err != nil {
		return nil, err
	}
	if len(result.Rows) != len(records) {
		return nil, fmt.Errorf("the ledger answered for %d events of %d", len(result.Rows), len(records))
	}
	return result.Rows, nil
}

// Void cancels, or only counts, the standing events that match. The arguments are those of audit.VoidParams.
func (c *Client) Void(ctx context.Context, args report.Args) (*report.Voided, error) {
	return call[report.Voided](ctx, c, http.MethodPost, "/v1/void", args, nil)
}

// Rebuild replays the log into fresh tables and switches to them.
func (c *Client) Rebuild(ctx context.Context, progress func(report.Progress)) (*report.Replay, error) {
	return c.replay(ctx, "/v1/rebuild", nil, progress)
}

// Verify replays the log and compares it with the live tables, and with each expected SEQUENCE:HASH.
func (c *Client) Verify(ctx context.Context, expect []string, progress func(report.Progress)) (*report.Replay, error) {
	return c.replay(ctx, "/v1/verify", url.Values{"expect": expect}, progress)
}

func (c *Client) replay(ctx context.Context, path string, query url.Values, progress func(report.Progress)) (*report.Replay, error) {
	body, err := c.open(ctx, http.MethodPost, path, query, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	for lines := json.NewDecoder(body); ; {
		var line report.ReplayLine
		switch err := lines.Decode(&line); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the server stopped before the replay ended; it is safe to run it again")
		case err != nil:
			return nil, err
		case line.Problem != nil:
			return nil, line.Problem
		case line.Result != nil:
			return line.Result, nil
		case line.Progress != nil && progress != nil:
			progress(*line.Progress)
		}
	}
}
