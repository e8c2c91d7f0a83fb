package importer

import (
	"context"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// mayBeKnown is false if the ledger has never heard from the input's sources about its clusters, as in a first import.
func mayBeKnown(status *report.Status, c *collector) bool {
	return slices.ContainsFunc(status.Clusters, func(cluster report.ClusterStatus) bool {
		return slices.ContainsFunc(cluster.Sources, func(s report.SourceStatus) bool { return c.origins[origin{cluster.Cluster, s.Source}] })
	})
}

// findKnown asks which records the ledger already has, and counts the others. It writes nothing.
func findKnown(ctx context.Context, ledger *client.Client, c *collector, bar *progress) (known *bitset, unknown int64, err error) {
	bar.begin("checking", c.count(), false)
	known = new(bitset)
	stories := map[identity]story{}
	index := 0
	err = inBatches(ctx, c, new(bitset), func(ctx context.Context, batch [][]byte) error {
		standings, err := ledger.Check(ctx, batch)
		if err != nil {
			return err
		}
		for i, standing := range standings {
			if !follow(stories, c.voided, index, batch[i], standing) && standing.Stands {
				known.add(index)
			}
			index++
		}
		bar.add(int64(len(batch)))
		return nil
	})
	for _, s := range stories {
		for i, step := range s {
			if !step.isVoid() && s.isKnown(i) {
				known.add(step.index)
			}
		}
	}
	return known, int64(index) - known.count, err
}

// story is, in order, the input's events under one source and id and the voids that name them.
type story []step

type step struct {
	report.Standing
	index int
	event *events.Event
}

func (s step) isVoid() bool { return s.event.Type == events.EventVoided }

// follow adds a record to its story, and reports whether that story must decide if it is known.
func follow(stories map[identity]story, voided map[identity]bool, index int, record []byte, standing report.Standing) bool {
	if len(voided) == 0 {
		return false
	}
	event, _ := events.Decode(record) // Only valid records are spooled.
	s, subject := step{standing, index, event}, identity{event.Cluster, event.Source, event.ID}
	if s.isVoid() {
		subject = identity{event.Cluster, event.Data.Source, event.Data.ID}
	}
	if !voided[subject] {
		return false
	}
	stories[subject] = append(stories[subject], s)
	return !s.isVoid()
}

// isKnown holds for an event that stands, or that a void of the input has already cancelled. A copy that only
// conflicted is known before that void, but after it is the correction.
func (s story) isKnown(i int) bool {
	copied, revival := s[i], s.revivingVoid(i)
	for at, void := range s {
		if !void.isVoid() {
			continue
		}
		cancelled := slices.ContainsFunc(copied.CancelledBy, func(by report.Cancellation) bool {
			return by.Source == void.event.Source && by.ID == void.event.ID && (at > i || (!by.Conflict && revival == nil))
		})
		if cancelled {
			return true
		}
	}
	return copied.Stands && (revival == nil || revival.Stands)
}

// revivingVoid returns the void before step i if the input itself records the same content, voids it, and then
// records it afresh under another import. What the ledger says of the content may then be true of the earlier copy
// alone, as it is after an interrupted import.
func (s story) revivingVoid(i int) (void *step) {
	copied := false
	for at, earlier := range s[:i] {
		switch {
		case earlier.isVoid() && copied:
			void = &s[at]
		case !events.SameContent(earlier.event, s[i].event):
		case earlier.event.Import == s[i].event.Import:
			return nil
		default:
			copied = true
		}
	}
	return void
}
