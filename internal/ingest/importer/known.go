package importer

import (
	"context"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// mayBeKnown is false if the ledger has never heard from the events files' sources about their clusters, as in a first import.
func mayBeKnown(status *report.Status, c *intake) bool {
	return c.hasTerms || slices.ContainsFunc(status.Clusters, func(cluster report.ClusterStatus) bool {
		return slices.ContainsFunc(cluster.Sources, func(s report.SourceStatus) bool { return c.origins[origin{cluster.Cluster, s.Source}] })
	})
}

// known says which records of the events files the ledger already has.
type known struct {
	indexes imports.Bits
	revived bool // one that it lacks was voided before
}

// findKnown writes nothing. The import holds the known records that stand.
func (j *job) findKnown(ctx context.Context) (*known, error) {
	j.progress.begin("checking", j.verbatim.count, false)
	found, stories := new(known), map[recall.Identity]story{}
	var index int64
	err := inBatches(ctx, &j.verbatim, new(imports.Bits), func(ctx context.Context, batch [][]byte) error {
		standings, err := j.ledger.Check(ctx, batch)
		for i, standing := range standings {
			if subject, event := j.storyOf(batch[i]); event != nil {
				stories[subject] = append(stories[subject], step{index, event, standing.Stands})
			} else if standing.Stands {
				found.indexes.Add(index)
			} else {
				found.revived = found.revived || len(standing.CancelledBy) > 0
			}
			if index++; standing.Stands {
				j.targetOf(batch[i]).holds.Add(standing.Sequence)
			}
		}
		j.progress.add(int64(len(batch)))
		return err
	})
	for _, s := range stories {
		before := found.indexes.Count
		s.markKnown(&found.indexes)
		found.revived = found.revived || found.indexes.Count-before < int64(len(s))
	}
	return found, err
}

func (j *job) targetOf(record []byte) *target {
	if len(j.targets) == 1 {
		return j.targets[0]
	}
	return j.target(events.ClusterOf(record))
}

// story is, in order, the input's events under one source and id and the voids that name them.
type story []step

type step struct {
	index  int64
	event  *events.Event
	stands bool
}

// storyOf returns no event if the record is in no story.
func (c *intake) storyOf(record []byte) (recall.Identity, *events.Event) {
	if len(c.voided) == 0 {
		return recall.Identity{}, nil
	}
	event, _ := events.Decode(record) // Only valid records are spooled.
	subject := recall.IdentityOf(event)
	if event.Type == events.EventVoided {
		subject = recall.TargetOf(event)
	}
	if !c.voided[subject] {
		return recall.Identity{}, nil
	}
	return subject, event
}

// markKnown takes the log to hold the story up to the last void that it has. What stands says nothing of the steps after
// the next void, which will free the identity.
func (s story) markKnown(known *imports.Bits) {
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
			known.Add(step.index)
			resumed = true
		}
	}
}
