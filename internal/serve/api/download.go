package api

import (
	"io"
	"net/http"

	"github.com/allocledger/allocledger/internal/log/archive"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/spans"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

func (a *API) export(c *call) error {
	return a.download(c, a.Store.Read, report.Question{}, gzipFile, archive.Export)
}

func (a *API) spanMonths(c *call, question report.Question) error {
	if err := a.waitIfAsked(c); err != nil {
		return err
	}
	months, err := askAbout(a, c, question, func(v *query.View) (*report.Result[spans.Month], error) {
		if err := v.CheckNames(false); err != nil {
			return nil, err
		}
		return spans.Months(v)
	})
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, months)
}

func (a *API) spansFile(c *call, question report.Question) error {
	if err := a.waitIfAsked(c); err != nil {
		return err
	}
	if _, err := c.hold(a.lanes.spans, 1); err != nil {
		return err
	}
	return a.download(c, a.Replicas.Read, question, parquetFile, spans.Write)
}

// download sends a file as it is made, with no time limit.
func (a *API) download(c *call, from reader, question report.Question, contentType string, write func(*query.View, io.Writer) error) error {
	if _, err := c.hold(a.lanes.exports, 1); err != nil {
		return err
	}
	if err := a.beginBulk(c); err != nil {
		return err
	}
	// Once the file has begun, nothing else may follow: not a refusal, nor the file again from the primary after a replica has failed.
	var begun bool
	var failure error
	err := from(c.Context(), func(books *projections.Snapshot) error {
		if begun {
			return nil
		}
		view, err := c.view(c.Context(), books, question)
		if err == nil {
			err = view.CheckNames(false)
		}
		if err != nil {
			return err
		}
		c.out.Header().Set("Content-Type", contentType)
		_ = http.NewResponseController(c.out).Flush() // It is too large for a spool.
		begun, failure = true, write(view, c.out)
		return failure
	})
	if !begun {
		return err
	} else if failure != nil {
		a.Logger.ErrorContext(c.Context(), "a download failed", "path", c.URL.Path, "error", failure)
		abortAnswer()
	}
	return nil
}
