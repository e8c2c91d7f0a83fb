package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/allocledger/allocledger/internal/journal"
	"github.com/allocledger/allocledger/internal/kafkalog"
	"github.com/allocledger/allocledger/internal/query"
	"github.com/allocledger/allocledger/internal/report"
	"github.com/allocledger/allocledger/projections"
)

const appendLimit = 30 * time.Second

func (a *API) postEvents(c *call) error {
	wait, skipKnown := c.Switch("wait"), c.Switch("skip-known")
	if err := c.Err(); err != nil {
		return err
	}
	submitted, err := a.readEvents(c)
	if err != nil {
		return err
	}
	standings := make([]report.Standing, len(submitted.events))
	if skipKnown {
		if standings, err = ask(a, c, func(q *query.Question) ([]report.Standing, error) { return query.Standings(q, submitted.events) }); err != nil {
			return err
		}
	}
	var unknown [][]byte
	for i, record := range submitted.records {
		if standings[i].Stands {
			continue
		}
		if err := a.checkVoid(c, submitted.events[i]); err != nil {
			return err
		}
		unknown = append(unknown, record)
	}
	offsets, err := a.record(c, unknown, submitted.at)
	if err != nil {
		return err
	}

	sent := report.Sent{Accepted: len(offsets), Known: len(standings) - len(offsets), Rows: make([]report.Receipt, len(standings))}
	status := http.StatusOK
	var receipts map[int64]report.Receipt
	if wait {
		// The events are safe in the log, so a failure from here on is no error.
		if receipts, err = a.awaitReceipts(c, offsets); err != nil {
			status = http.StatusAccepted
		}
		sent.Applied = err == nil
	}
	for i := range sent.Rows {
		if sent.Rows[i].Known = standings[i].Stands; !standings[i].Stands {
			sent.Rows[i] = receipts[offsets[0]]
			sent.Rows[i].Offset, offsets = &offsets[0], offsets[1:]
		}
	}
	return c.answer(status, sent)
}

// record returns once Kafka has acknowledged the events.
func (a *API) record(c *call, encoded [][]byte, now time.Time) ([]int64, error) {
	records := make([]kafkalog.Record, len(encoded))
	for i, event := range encoded {
		records[i] = journal.NewRecord(event, c.caller.Name, now.UnixMilli())
	}
	ctx, cancel := context.WithTimeout(c.Context(), appendLimit)
	defer cancel()
	offsets, err := a.Projector.Append(ctx, records)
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
	return ask(a, c, func(q *query.Question) (map[int64]report.Receipt, error) { return query.Receipts(q, offsets) })
}

func (a *API) checkEvents(c *call) error {
	submitted, err := a.readEvents(c)
	if err != nil {
		return err
	}
	result, err := ask(a, c, func(q *query.Question) (report.Result[report.Standing], error) {
		standings, err := query.Standings(q, submitted.events)
		return report.Result[report.Standing]{Frame: q.Frame(), Rows: standings}, err
	})
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, result)
}
