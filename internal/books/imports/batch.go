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

// NewFact returns the event that records a fact about an import.
func NewFact(cluster string, kind events.Type, about events.Fact, now time.Time) *events.Event {
	return &events.Event{ID: randomID(string(kind)), Source: Source, Cluster: cluster, Type: kind, Time: now, Fact: about}
}
