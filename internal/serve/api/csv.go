package api

import (
	"bytes"
	"mime"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const csvType = "text/csv"

// wantsCSV reports whether CSV is the first type that the caller accepts.
func (c *call) wantsCSV() bool {
	first, _, _ := strings.Cut(c.Header.Get("Accept"), ",")
	mediaType, _, _ := mime.ParseMediaType(first)
	return mediaType == csvType
}

// sendCSV answers with the bytes that the command line writes for the same question.
func sendCSV[Row any](c *call, result *report.Result[Row], write render.Writer[Row]) error {
	var text bytes.Buffer
	if err := write(&text, render.CSV, result, c.URL.Query()); err != nil {
		return err
	}
	return c.send(csvType+"; charset=utf-8", text.Bytes())
}
