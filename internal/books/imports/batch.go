package imports

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
)

// Batch is the events that carry out some changes.
type Batch struct {
	Voided                  []*Record
	leading, adds, trailing []*events.Event
}

func (b *Batch) add(p *Planner, change *Change) {
	b.Voided = append(b.Voided, change.Voids...)
	for _, r := range slices.Backward(change.Voids) {
		if change.leads(r) {
			b.leading = append(b.leading, p.void(r))
		} else {
			b.trailing = append(b.trailing, p.void(r))
		}
	}
	if len(change.Adds) > 1 && change.Adds[0].Data.Container != "" {
		slices.SortStableFunc(change.Adds, inLifeOrder)
	}
	b.adds = append(b.adds, change.Adds...)
}

// Restored counts the events that come back, or follow anew from the imports that stand.
func (b *Batch) Restored() int { return len(b.adds) }

// Events returns them in the order in which they are recorded.
func (b *Batch) Events() []*events.Event { return slices.Concat(b.leading, b.adds, b.trailing) }

func encodeAll(all []*events.Event) (records []json.RawMessage, err error) {
	records = make([]json.RawMessage, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		records[i], err = events.Encode(all[i])
	}
	return records, err
}

func describe(r *Record) string {
	e := r.Event
	of := fmt.Sprintf("container %q", e.Data.Container)
	if e.Data.Container == "" {
		of = fmt.Sprintf("node %q", e.Data.Node)
	}
	return fmt.Sprintf("the %s of %s at %s, which is record %d of %s", e.Type, of, show(e.Time), r.Sequence, &Import{ID: idOf(e.Import)})
}

// Sweep takes what is left of some imports out of the books, a batch at a time, and puts back what they had overruled.
func (p *Planner) Sweep(books Books, reach Reach, usage *Usage, record func(*Batch) error) error {
	var settled Bits
	for cursor, more := int64(0), true; more; more = cursor != 0 {
		places, next, err := books.Places(reach, cursor)
		if err != nil {
			return err
		}
		size := casesAtOnce
		if next == 0 {
			size /= NodeWeight
		}
		for some := range slices.Chunk(places, size) {
			all, _ := cases(nil, slices.DeleteFunc(some, func(place Place) bool { return settled.Has(place.Sequence) }))
			if err := books.Load(all); err != nil {
				return err
			}
			batch, changes := new(Batch), make([]*Change, len(all))
			for i, c := range all {
				changes[i], _ = p.settle(c) // Only a draft can clash.
				batch.add(p, changes[i])
				c.markSettled(&settled)
			}
			usage.add(changes)
			if err := record(batch); err != nil {
				return err
			}
		}
		cursor = next
	}
	return nil
}

const (
	casesAtOnce = 5000
	// NodeWeight is how many containers a node counts as in the size of a batch, since it may have years of history.
	NodeWeight = 25
)

func (c *Case) markSettled(settled *Bits) {
	for _, r := range c.records {
		if c.Kind == Job && !c.Runs[RunOf(r.Event.Data.Container)] {
			continue
		}
		if settled.Add(r.Sequence); r.Void != nil {
			settled.Add(r.Void.Sequence)
		}
	}
}

// NewFact returns the event that records a fact about an import.
func NewFact(cluster string, kind events.Type, about events.Fact, now time.Time) *events.Event {
	return &events.Event{ID: randomID(string(kind)), Source: Source, Cluster: cluster, Type: kind, Time: now, Fact: about}
}
