// Package demo makes up clusters to try the ledger on, and shows a ledger's main reports.
package demo

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// start is a Monday.
var start = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// story collects one cluster's events.
type story struct {
	cluster string
	events  []*events.Event
}

func (s *story) add(after time.Duration, eventType events.Type, data events.Data) {
	s.events = append(s.events, &events.Event{Source: "synthetic", Cluster: s.cluster, Type: eventType, Time: start.Add(after), Data: data})
}

func (s *story) addFact(after time.Duration, subject string, eventType events.Type, fact events.Fact) {
	s.events = append(s.events, &events.Event{Source: "synthetic", Cluster: subject, Type: eventType, Time: start.Add(after), Fact: fact})
}

func (s *story) inOrder() {
	slices.SortStableFunc(s.events, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
}

func (s *story) numbered() []*events.Event {
	for i, event := range s.events {
		event.ID = strconv.Itoa(i + 1)
	}
	return s.events
}

// Partitions returns a cluster with these labels, and one node for each that has capacity.
func Partitions(cluster string, partitions []resources.Partition) []*events.Event {
	s := story{cluster: cluster}
	for i, p := range partitions {
		s.add(0, events.LabelConfigured, events.Data{Label: &p.Label, Exclusive: &p.Exclusive})
		if !p.Capacity.IsZero() {
			s.add(0, events.NodeAdded, events.Data{Node: "node-" + strconv.Itoa(i+1), Label: &p.Label, Resources: &p.Capacity})
		}
	}
	return s.numbered()
}

// Send returns once the events are in the reports.
func Send(ctx context.Context, ledger *client.Client, story []*events.Event) (err error) {
	records := make([][]byte, len(story))
	for i, event := range story {
		if records[i], err = events.Encode(event); err != nil {
			return err
		}
	}
	sent, err := ledger.Send(ctx, records, report.SendOptions{Wait: true})
	if err == nil && !sent.Applied {
		return errors.New("the sample did not reach the reports in time")
	}
	return err
}
