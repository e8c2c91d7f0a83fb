package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
)

// batchEvents keeps a request within report.MaxRequestBytes even if every event is as large as one can be.
const batchEvents = report.MaxRequestBytes/events.MaxRecordBytes - 1

// stamp gives an event its cluster, source and id.
func (c *Collector) stamp(event *events.Event) error {
	event.Cluster, event.Source = c.config.Cluster, c.config.Source
	return sources.Identify(event)
}

func (c *Collector) identify(planned []*events.Event, round *Round) []*events.Event {
	return slices.DeleteFunc(planned, func(event *events.Event) bool {
		err := c.stamp(event)
		if err != nil {
			c.leaveOut(event, err, round)
		}
		return err != nil
	})
}

// leaveOut keeps one bad event from blocking all the others.
func (c *Collector) leaveOut(event *events.Event, cause error, round *Round) {
	round.Invalid++
	c.metrics.invalid.Inc()
	c.warn(fmt.Sprintf("left out %s of %q: %v", event.Type, cmp.Or(event.Data.Container, event.Data.Node), cause))
}

// send records complete events in order, and returns once they are in the reports.
func (c *Collector) send(ctx context.Context, all []*events.Event, round *Round) error {
	for chunk := range slices.Chunk(all, batchEvents) {
		var batch []*events.Event
		var records [][]byte
		for _, event := range chunk {
			record, err := events.Encode(event)
			if err = errors.Join(err, event.CheckRecordedAt(time.Now())); err != nil {
				c.leaveOut(event, err, round)
			} else if !c.staysVoid.has(event.ID) {
				batch, records = append(batch, event), append(records, record)
			}
		}
		if len(batch) == 0 {
			continue
		}
		deliver := c.record
		if c.config.DryRun != nil {
			deliver = c.print
		}
		if err := deliver(ctx, batch, records, round); err != nil {
			return fmt.Errorf("sending events: %w", err)
		}
	}
	return nil
}

func (c *Collector) record(ctx context.Context, batch []*events.Event, records [][]byte, round *Round) error {
	sent, err := c.config.Ledger.Send(ctx, records, report.SendOptions{Wait: true, SkipKnown: true})
	if err != nil {
		return err
	}
	if !sent.Applied || len(sent.Rows) != len(batch) {
		return errors.New("they are in the log but not yet in the reports; see `allocledger status`")
	}
	for i, event := range batch {
		switch receipt := sent.Rows[i]; {
		case receipt.Outcome == "stays_void":
			c.staysVoid.add(event.ID)
		case !receipt.Known:
			round.Sent[event.Type]++
			c.metrics.sent(event)
		}
	}
	return nil
}

func (c *Collector) print(ctx context.Context, batch []*events.Event, records [][]byte, round *Round) error {
	standings, err := c.config.Ledger.Check(ctx, records)
	if err != nil {
		return err
	}
	for i, record := range records {
		if standings[i].Stands {
			continue
		}
		round.Sent[batch[i].Type]++
		if _, err := c.config.DryRun.Write(append(record, '\n')); err != nil {
			return err
		}
	}
	return nil
}
