package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// readRecords returns each event of the body as the bytes that it came as.
func (a *API) readRecords(c *call) ([][]byte, error) {
	body, err := a.readBody(c)
	if err != nil {
		return nil, err
	}
	return splitEvents(body)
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
