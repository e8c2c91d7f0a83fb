package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const appendLimit = 30 * time.Second

func (a *API) postEvents(c *call, options report.SendOptions) error {
	records, err := a.readRecords(c)
	if err != nil {
		return err
	}
	var sifted *sifting
	if options.SkipKnown {
		sifted, err = ask(a, c, func(v *query.View) (*sifting, error) { return c.sift(records, v) })
	} else {
		sifted, err = c.sift(records, nil)
	}
	if err != nil {
		return err
	}
	if err := a.checkVoids(c, sifted.voids); err != nil {
		return err
	}
	known, unknown := sifted.known, records[:0]
	for i, record := range records {
		if !known[i] {
			unknown = append(unknown, record)
		}
	}
	offsets, err := a.record(c, unknown, sifted.needs)
	if err != nil {
		return err
	}

	sent := report.Sent{Accepted: len(offsets), Known: len(known) - len(offsets), Rows: make([]report.Receipt, len(known))}
	status := http.StatusOK
	var receipts map[int64]report.Receipt
	if options.Wait {
		// The events are safe in the log, so a failure from here on is no error.
		if receipts, err = a.awaitReceipts(c, offsets); err != nil {
			status = http.StatusAccepted
		}
		sent.Applied = err == nil
	}
	for i := range sent.Rows {
		if sent.Rows[i].Known = known[i]; !known[i] {
			sent.Rows[i] = receipts[offsets[0]]
			sent.Rows[i].Offset, offsets = &offsets[0], offsets[1:]
		}
	}
	return c.answer(status, sent)
}

// record returns once Kafka has acknowledged the events, and before them the adoption of the rules that they need.
func (a *API) record(c *call, encoded [][]byte, needs events.Rules) (offsets []int64, err error) {
	ctx, cancel := context.WithTimeout(c.Context(), appendLimit)
	defer cancel()
	if err = a.Projector.Adopt(ctx, needs, c.caller.Name); err == nil {
		// The time is taken last, or a request that had waited would change what --known-at says of the time between.
		shared := journal.NewRecord(nil, c.caller.Name, time.Now().UnixMilli())
		records := make([]kafkalog.Record, len(encoded))
		for i, event := range encoded {
			records[i] = shared
			records[i].Value = event
		}
		offsets, err = a.Projector.Append(ctx, records)
	}
	if err != nil && !errors.Is(err, projections.ErrBrokenLog) {
		return nil, &outage{"Kafka did not acknowledge the events; some may be recorded, and it is safe to send the same ids again", err}
	}
	return offsets, err
}

func (a *API) awaitReceipts(c *call, offsets []int64) (map[int64]report.Receipt, error) {
	if len(offsets) > 0 {
		if err := a.waitFor(c.Context(), offsets[len(offsets)-1]+1); err != nil {
			return nil, err
		}
	}
	return ask(a, c, func(v *query.View) (map[int64]report.Receipt, error) { return v.Receipts(offsets) })
}

func (a *API) checkEvents(c *call) error {
	records, err := a.readRecords(c)
	if err != nil {
		return err
	}
	result, err := ask(a, c, func(v *query.View) (*report.Result[report.Standing], error) {
		result := &report.Result[report.Standing]{Frame: v.Frame(), Rows: make([]report.Standing, 0, len(records))}
		return result, c.decodeEach(records, func(chunk []*events.Event) error {
			standings, err := v.Standings(chunk)
			result.Rows = append(result.Rows, standings...)
			return err
		})
	})
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, result)
}
