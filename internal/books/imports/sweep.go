package imports

import "slices"

const (
	casesAtOnce = 5000
	// NodeWeight is how many containers a node counts as in the size of a batch, since it may have years of history.
	NodeWeight = 25
)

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
