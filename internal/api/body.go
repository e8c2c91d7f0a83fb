package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/report"
)

// submission is the events of one request, each with the bytes that it came as.
type submission struct {
	records [][]byte
	events  []*events.Event
	at      time.Time // when the last of them had arrived
}

func (a *API) readEvents(c *call) (*submission, error) {
	body, err := a.readBody(c)
	if err != nil {
		return nil, err
	}
	records, err := splitEvents(body)
	if err != nil {
		return nil, err
	}
	now, decoded := time.Now(), make([]*events.Event, len(records))
	for i, record := range records {
		if decoded[i], err = events.Decode(record); err == nil {
			err = decoded[i].CheckRecordedAt(now)
		}
		if err != nil && len(records) == 1 {
			return nil, report.Invalid(err.Error())
		} else if err != nil {
			return nil, report.Invalid(fmt.Sprintf("event %d of %d: %v; none was recorded", i+1, len(records), err))
		}
		if err := c.caller.checkCluster(decoded[i].Cluster); err != nil {
			return nil, err
		}
		decoded[i].Extensions = nil // The record has them, and as a map they can take many times its size.
	}
	return &submission{records, decoded, now}, nil
}

// splitEvents takes one event, an array of them, or one on each line. It leaves judging each to events.Decode.
func splitEvents(body []byte) (records [][]byte, err error) {
	if bytes.HasPrefix(body, []byte("\x1f\x8b")) {
		return nil, report.Invalid("the body is gzip; say so with the header Content-Encoding: gzip")
	}
	values := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	isArray := values.PeekKind() == '['
	if isArray {
		_, _ = values.ReadToken()
	}
	for !isArray || values.PeekKind() != ']' {
		value, err := values.ReadValue()
		switch {
		case errors.Is(err, io.EOF) && len(records) == 0:
			return nil, report.Invalid("the body is empty; send one CloudEvent or an array of them")
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, report.Invalid(fmt.Sprintf("event %d is not valid JSON: %v", len(records)+1, err))
		case len(records) == report.MaxRequestEvents:
			return nil, tooLarge(fmt.Sprintf("%d events", report.MaxRequestEvents))
		}
		end := int(values.InputOffset())
		records = append(records, body[end-len(value):end])
	}
	_, _ = values.ReadToken()
	if _, err := values.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, report.Invalid("there is more after the array of events")
	}
	return records, nil
}
