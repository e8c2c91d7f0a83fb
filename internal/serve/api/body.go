package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// readRecords returns each event of the body as the bytes that it came as, unless it came in another of CloudEvents' modes.
func (a *API) readRecords(c *call) ([][]byte, error) {
	body, err := a.readBody(c)
	if err != nil {
		return nil, err
	}
	if c.Header.Get("Ce-Specversion") != "" {
		return binaryEvent(c.Header, body)
	}
	records, err := splitEvents(body)
	for i, record := range records {
		records[i] = events.Structured(record, nil)
	}
	return records, err
}

func binaryEvent(headers http.Header, body []byte) ([][]byte, error) {
	if !json.Valid(body) {
		return nil, report.Invalid("with the header ce-specversion, the body is the event's data, and must be a JSON object")
	}
	attributes := map[string]string{}
	for key, values := range headers {
		name, isAttribute := strings.CutPrefix(strings.ToLower(key), "ce-")
		if !isAttribute {
			continue
		}
		// The specification percent-encodes values. Some SDKs do not, and then a stray % is itself.
		if attributes[name] = values[0]; len(values) > 1 {
			return nil, report.Invalid(fmt.Sprintf("the header ce-%s is given twice", name))
		} else if decoded, err := url.PathUnescape(values[0]); err == nil {
			attributes[name] = decoded
		}
		if !utf8.ValidString(attributes[name]) {
			return nil, report.Invalid(fmt.Sprintf("the header ce-%s is not valid UTF-8", name))
		}
	}
	return [][]byte{events.Structured(body, attributes)}, nil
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
