package query

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Key holds the values of the keys that a state was grouped by. The others are empty.
type Key struct{ Cluster, Label, Queue, Node, Container string }

// Compare orders keys by cluster, label, queue, container and node.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Cluster, other.Cluster), cmp.Compare(k.Label, other.Label), cmp.Compare(k.Queue, other.Queue),
		cmp.Compare(k.Container, other.Container), cmp.Compare(k.Node, other.Node))
}

// Holding is what one group held at an instant.
type Holding struct {
	Key
	Books Books
	// Posted is false if all of its postings up to then cancel, as voided ones do. It is known only where the keys
	// and the filters are those of an account.
	Posted bool
}

// State returns what was held at an instant, grouped and ordered by some of the keys that a Key has.
func (v *View) State(at int64, keys ...string) ([]Holding, error) {
	groups, err := v.withTeamsAt(number(at)).sums(keys, []int64{at + 1})
	return report.Map(groups, func(g *group) (h Holding) {
		fields := map[string]*string{"cluster": &h.Cluster, "label": &h.Label, "queue": &h.Queue, "node": &h.Node, "container": &h.Container}
		for i, key := range keys {
			*fields[key] = g.values[i]
		}
		before, isSet := g.segment(0), func(q Quantity) bool { return len(q) > 0 }
		h.Books, h.Posted = before.change, slices.ContainsFunc(before.change[:], isSet) || slices.ContainsFunc(before.weighted[:], isSet)
		return h
	}), err
}

// Usage visits what each group used between each two boundaries, in held units times milliseconds, and may leave out a
// step with none. The groups come in order. What still runs counts only up to now.
func (v *View) Usage(keys []string, boundaries []int64, visit func(values []string, step int, used *Books) error) error {
	return v.PricedUsage(keys, boundaries, false, func(values []string, step int, used *Books, _ *billing.Cost) error { return visit(values, step, used) })
}

// plainUsage is Usage where the terms play no part.
func (v *View) plainUsage(keys []string, boundaries []int64, visit func(values []string, step int, used *Books) error) error {
	boundaries = report.Map(boundaries, func(boundary int64) int64 { return min(boundary, v.Now.UnixMilli()) })
	groups, err := v.sums(keys, boundaries)
	budget := v.Budget()
	for i := 0; i < len(groups) && err == nil; i++ {
		err = groups[i].eachUsage(boundaries, func(values []string, step int, used *Books) error {
			if err := budget.Bytes(used.Bytes()); err != nil {
				return err
			}
			return visit(values, step, used)
		})
	}
	return err
}

// group is the sums of the postings that share the values of some keys.
type group struct {
	values   []string
	segments map[int]*segmentSums
}

// segmentSums holds the postings' amounts, and their amounts times their times.
type segmentSums struct{ change, weighted Books }

func (g *group) segment(index int) *segmentSums {
	if g.segments[index] == nil {
		g.segments[index] = new(segmentSums)
	}
	return g.segments[index]
}

// eachUsage counts, in each step, the opening balance throughout, and each change from its time to the step's end.
func (g *group) eachUsage(boundaries []int64, visit func(values []string, step int, used *Books) error) error {
	balance := &g.segment(0).change
	segments := slices.Sorted(maps.Keys(g.segments))
	for segment := 1; segment < len(boundaries); segment++ {
		if !balance.Any(Quantity.HasResources) {
			next, _ := slices.BinarySearch(segments, segment)
			if next == len(segments) {
				break
			}
			segment = segments[next]
		}
		var used Books
		used.Add(balance, boundaries[segment]-boundaries[segment-1])
		if sums := g.segments[segment]; sums != nil {
			used.Add(&sums.change, boundaries[segment])
			used.Add(&sums.weighted, -1)
			if segment+1 < len(boundaries) {
				balance.Add(&sums.change, 1)
			}
		}
		if err := visit(g.values, segment-1, &used); err != nil {
			return err
		}
	}
	return nil
}
