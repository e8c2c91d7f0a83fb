package imports

import (
	"encoding/json"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Selection weighs a void of events that were picked by filters or by id.
type Selection struct {
	picked, weighed Bits
	// Unended is a container that would keep its start and lose its end, and UnendedCount how many there are.
	Unended      string
	UnendedCount int64
}

// PlaceOf returns the place of a record that is about a container.
func PlaceOf(r report.Record) Place {
	var data struct{ Container string }
	_ = json.Unmarshal(r.Data, &data) // It has been applied, so it is valid.
	return Place{Sequence: r.Sequence, Container: data.Container, Time: r.Time}
}

// Pick adds a record to those that are to be voided.
func (s *Selection) Pick(sequence int64) { s.picked.Add(sequence) }

// Weigh looks at the containers of some picked records, once all are picked.
func (s *Selection) Weigh(books Books, places []Place, usage *Usage) error {
	all, _ := cases(nil, slices.DeleteFunc(places, func(p Place) bool { return p.Container == "" || s.weighed.Has(p.Sequence) }))
	if err := books.Load(all); err != nil {
		return err
	}
	var changes []*Change
	for _, c := range all {
		standing := slices.DeleteFunc(c.history(), func(r Record) bool { return !r.Stands() || s.weighed.Has(r.Sequence) })
		for _, life := range groupBy(standing, func(r Record) string { return r.Event.Data.Container }) {
			change := new(Change)
			for _, r := range life {
				s.weighed.Add(r.Sequence)
				if change.Before = append(change.Before, r.Event); !s.picked.Has(r.Sequence) {
					change.After = append(change.After, r.Event)
				}
			}
			if isOpen(change.After) && !isOpen(change.Before) {
				s.Unended, s.UnendedCount = life[0].Event.Data.Container, s.UnendedCount+1
			}
			changes = append(changes, change)
		}
	}
	usage.add(changes)
	return nil
}
