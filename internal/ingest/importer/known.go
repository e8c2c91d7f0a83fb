package importer

import (
	"context"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// mayBeKnown is false if the ledger has never heard from the input's sources about its clusters, as in a first import.
func mayBeKnown(status *report.Status, c *intake) bool {
	return slices.ContainsFunc(status.Clusters, func(cluster report.ClusterStatus) bool {
		return slices.ContainsFunc(cluster.Sources, func(s report.SourceStatus) bool { return c.origins[origin{cluster.Cluster, s.Source}] })
	})
}

// findKnown asks which records the ledger already has, and counts the others. It writes nothing.
func findKnown(ctx context.Context, server *client.Client, c *intake, bar *progress) (known *bitset, unknown int64, err error) {
	bar.begin("checking", c.count(), false)
	known = new(bitset)
	stories := map[identity]story{}
	index := 0
	err = inBatches(ctx, c, new(bitset), func(ctx context.Context, batch [][]byte) error {
		standings, err := server.Check(ctx, batch)
		for i, standing := range standings {
			if subject, event := c.storyOf(batch[i]); event != nil {
				stories[subject] = append(stories[subject], step{index, event, standing.Stands})
			} else if standing.Stands {
				known.add(index)
			}
			index++
		}
		bar.add(int64(len(batch)))
		return err
	})
	for _, s := range stories {
		s.markKnown(known)
	}
	return known, int64(index) - known.count, err
}

// story is, in order, the input's events under one source and id and the voids that name them.
type story []step

type step struct {
	index  int
	event  *events.Event
	stands bool
}

// storyOf returns no event if the record is in no story.
func (c *intake) storyOf(record []byte) (identity, *events.Event) {
	if len(c.voided) == 0 {
		return identity{}, nil
	}
	event, _ := events.Decode(record) // Only valid records are spooled.
	subject := identity{event.Cluster, event.Source, event.ID}
	if event.Type == events.EventVoided {
		subject = identity{event.Cluster, event.Data.Source, event.Data.ID}
	}
	if !c.voided[subject] {
		return identity{}, nil
	}
	return subject, event
}

// markKnown takes the log to hold the story up to the last void that it has. What stands says nothing of the steps after
// the next void, which will free the identity.
func (s story) markKnown(known *bitset) {
	told, records := 0, make([]ledger.Record, len(s))
	for i, step := range s {
		records[i] = ledger.Record{Sequence: int64(i + 1), Cluster: step.event.Cluster, Event: step.event}
		if step.stands && step.event.Type == events.EventVoided {
			told = i + 1
		}
	}
	effects, _ := ledger.New().Apply(records) // Only a store causes errors.
	resumed, freed := false, false
	for i, step := range s {
		freed = freed || (i >= told && step.event.Type == events.EventVoided)
		// A redelivery would stand afresh if it came under another import than its first copy.
		if i < told || (step.stands && !freed) || (resumed && effects[i].Outcome == ledger.StaysVoid) {
			known.add(step.index)
			resumed = true
		}
	}
}
