package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/report"
)

// submission is the events of one request, each with the bytes that it came as.
type submission struct {
	records [][]byte
	events  []*events.Event
}

func (c *call) readEvents(now time.Time) (*submission, error) {
	body, err := c.readBody()
	if err != nil {
		return nil, err
	}
	records, err := splitEvents(body)
	if err != nil {
		return nil, err
	}
	decoded := make([]*events.Event, len(records))
	for i, record := range records {
		if decoded[i], err = events.Decode(record); err == nil {
			err = decoded[i].CheckRecordedAt(now)
		}
		if err != nil && len(records) == 1 {
			return nil, report.Invalid(err.Error())
		} else if err != nil {
			return nil, report.Invalid(fmt.Sprintf("event %d of %d: %v; none was recorded", i+1, len(records), err))
		}
	}
	return &submission{records, decoded}, nil
}

func tooLarge(what string) error {
	return report.NewProblem(http.StatusRequestEntityTooLarge, "the request has more than "+what+"; send the events in several")
}

func (c *call) readBody() ([]byte, error) {
	body := http.MaxBytesReader(c.out, c.Body, report.MaxRequestBytes)
	switch encoding := c.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		inflated, err := gzip.NewReader(body)
		if err != nil {
			return nil, report.Invalid("the body is not gzip, though Content-Encoding says so")
		}
		body = http.MaxBytesReader(c.out, inflated, report.MaxRequestBytes)
	default:
		return nil, report.NewProblem(http.StatusUnsupportedMediaType, fmt.Sprintf("Content-Encoding %q is not supported; use gzip or none", encoding))
	}
	text, err := io.ReadAll(body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge(fmt.Sprintf("%d MiB", report.MaxRequestBytes>>20))
	} else if err != nil {
		return nil, report.Invalid("the body cannot be read: " + err.Error())
	}
	return text, nil
}

// splitEvents takes one event, an array of them, or one on each line. It leaves judging each to events.Decode.
func splitEvents(body []byte) (records [][]byte, err error) {
	values := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	malformed := func(err error) ([][]byte, error) {
		return nil, report.Invalid(fmt.Sprintf("event %d is not valid JSON: %v", len(records)+1, err))
	}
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
			return malformed(err)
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
