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

// stamp gives an event its cluster and source, and an id if it has none.
func (c *Collector) stamp(event *events.Event) error {
	event.Cluster, event.Source = c.config.Cluster, c.config.Source
	if event.ID != "" {
		return nil
	}
	return sources.Identify(event)
}

func (c *Collector) identify(planned []*events.Event, round *Round) []*events.Event {
	return slices.DeleteFunc(planned, func(event *events.Event) bool {
		err := c.stamp(event)
		if err != nil {
			c.leaveOut(describe(event, err), round)
		}
		return err != nil
	})
}

// leaveOut keeps one bad event or record from blocking all the others.
func (c *Collector) leaveOut(what string, round *Round) {
	round.Invalid++
	c.metrics.invalid.Inc()
	c.warn("left out " + what)
}

func describe(event *events.Event, fault error) string {
	return fmt.Sprintf("%s of %q: %v", event.Type, cmp.Or(event.Data.Container, event.Data.Node), fault)
}

// standing returns the ids of those of the stamped events that the ledger holds.
func (p *plan) standing(ctx context.Context, all []*events.Event) (map[string]bool, error) {
	found := map[string]bool{}
	for chunk := range slices.Chunk(all, batchEvents) {
		var ids []string
		var records [][]byte
		for _, event := range chunk {
			if record, err := events.Encode(event); err == nil && event.CheckRecordedAt(p.now.Time) == nil {
				ids, records = append(ids, event.ID), append(records, record)
			}
		}
		if len(records) == 0 || p.status.Cluster == "" {
			continue
		}
		standings, err := p.config.Ledger.Check(ctx, records)
		if err != nil {
			return nil, err
		}
		for i, standing := range standings {
			found[ids[i]] = standing.Stands
		}
	}
	return found, nil
}

// send records complete events in order, and returns once they are in the reports.
func (c *Collector) send(ctx context.Context, all []*events.Event, round *Round) error {
	for chunk := range slices.Chunk(all, batchEvents) {
		var batch []*events.Event
		var records [][]byte
		for _, event := range chunk {
			record, err := events.Encode(event)
			if err = errors.Join(err, event.CheckRecordedAt(time.Now())); err != nil {
				c.leaveOut(describe(event, err), round)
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
