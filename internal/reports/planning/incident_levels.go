package planning

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// dip follows one resource of one label's capacity.
type dip struct {
	before, lowest, after resources.Amount
	lowestAt              int64
	begun                 bool
}

// Held implements query.Watcher.
func (d *dip) Held(amount resources.Amount, from, _ int64) error {
	if !d.begun {
		d.before, d.lowest, d.begun = amount, amount, true
	}
	if d.after = amount; amount.Compare(d.lowest) < 0 {
		d.lowest, d.lowestAt = amount, from
	}
	return nil
}

func (t *telling) capacity() error {
	dips := map[query.Key]map[string]*dip{}
	// It begins just before the window, since the first node may have left in its first instant.
	err := t.Sweep(query.Sweep{
		Book: ledger.Capacity, Keys: []string{"cluster", "label"}, From: t.from - 1, To: t.end,
		Watch: func(values []string, resource string) (query.Watcher, error) {
			label := query.Key{Cluster: values[0], Label: values[1]}
			if dips[label] == nil {
				dips[label] = map[string]*dip{}
			}
			dips[label][resource] = new(dip)
			return dips[label][resource], nil
		},
	})
	for _, label := range slices.SortedFunc(maps.Keys(dips), query.Key.Compare) {
		var before, lowest, after resources.Resources
		fell := int64(query.Forever)
		for resource, d := range dips[label] {
			if resource == query.Holders {
				continue
			}
			before, lowest, after = before.With(resource, d.before), lowest.With(resource, d.lowest), after.With(resource, d.after)
			if d.lowest != d.before {
				fell = min(fell, d.lowestAt)
			}
		}
		name := render.LabelName(label.Label)
		line := Observation{
			Section: "capacity", Cluster: label.Cluster, Label: &label.Label,
			Before: report.AmountsOf(before), Lowest: report.AmountsOf(lowest), After: report.AmountsOf(after),
			Command: t.commandOver("downtime", label.Cluster, "--label", name),
		}
		switch say := func(a report.Amounts) string { return cmp.Or(a.Describe(), "nothing") }; {
		case fell != query.Forever:
			line.Time = t.Time(fell)
			t.add(line, "Label %s had %s before; %s at its lowest, from %s; and %s after.", name, say(line.Before), say(line.Lowest), t.page.Time(line.Time), say(line.After))
		case !before.Equal(after):
			t.add(line, "Label %s grew from %s to %s.", name, say(line.Before), say(line.After))
		case !before.IsZero():
			t.add(line, "Label %s had %s before and after, and never less.", name, say(line.Before))
		}
	}
	return err
}

// backlog is a stretch in which some container of a label was always pending, and the most that were.
type backlog struct{ from, to, most int64 }

// queueing follows the number of one label's pending containers.
type queueing struct{ current, longest backlog }

// Held implements query.Watcher.
func (q *queueing) Held(amount resources.Amount, from, to int64) error {
	pending, _ := amount.Int64()
	if pending == 0 {
		return nil
	}
	if q.current.to != from {
		q.current = backlog{from: from}
	}
	if q.current.to, q.current.most = to, max(q.current.most, pending); to-q.current.from > q.longest.to-q.longest.from {
		q.longest = q.current
	}
	return nil
}

func (t *telling) backlog() error {
	labels := map[query.Key]*queueing{}
	err := t.Sweep(query.Sweep{
		Book: ledger.Pending, Keys: []string{"cluster", "label"}, From: t.from, To: t.end,
		Watch: func(values []string, resource string) (query.Watcher, error) {
			if resource != query.Holders {
				return nil, nil //nolint:nilnil // Only their number is watched.
			}
			label := query.Key{Cluster: values[0], Label: values[1]}
			labels[label] = new(queueing)
			return labels[label], nil
		},
	})
	for _, label := range slices.SortedFunc(maps.Keys(labels), query.Key.Compare) {
		if b, name := labels[label].longest, render.LabelName(label.Label); b.most > 0 {
			line := Observation{
				Section: "backlog", Cluster: label.Cluster, Label: &label.Label, Time: t.Time(b.from), Until: t.Time(b.to), Count: b.most,
				Command: t.commandOver("peaks --book pending", label.Cluster, "--label", name),
			}
			t.add(line, "Label %s had its longest backlog from %s to %s (%s), with up to %s pending.",
				name, t.page.Time(line.Time), t.page.Time(line.Until), render.Age(line.Until.Sub(line.Time)), render.Count(b.most, "container"))
		}
	}
	return err
}
