package planning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/projections/query"
)

// together is how soon after each other nodes must leave, and come back, to share a line.
const together = time.Minute

// departure is some nodes that left for one reason.
type departure struct {
	cluster, reason string
	hosts           []string
	from, to        int64 // the first to leave, and the last to come back
}

func (t *telling) nodes() error {
	reasons, err := t.NodeReasons(t.from, t.end)
	if err != nil {
		return err
	}
	var all []departure
	budget := t.Budget()
	err = eachOutage(t.View, func(o *outage) error {
		left, returned := o.from() >= t.from && o.from() < t.end, o.to() >= t.from && o.to() < t.end
		if !o.wasActive || (!left && !returned) || (t.Label != nil && o.parts[0].label != *t.Label) {
			return nil
		}
		all = append(all, departure{o.cluster, reasons[query.Key{Cluster: o.cluster, Node: o.node}][o.from()], []string{o.node}, o.from(), o.to()})
		return budget.Row(len(o.host))
	})
	for _, d := range fold(all) {
		slices.Sort(d.hosts)
		line := Observation{Section: "nodes", Cluster: d.cluster, Time: t.Time(d.from), Count: int64(len(d.hosts)), Nodes: d.hosts, Reason: d.reason}
		back := "not back since"
		if d.to != query.Forever {
			line.Until = t.Time(d.to)
			back = fmt.Sprintf("back at %s, after %s", t.page.Time(line.Until), render.Age(line.Until.Sub(line.Time)))
		}
		if line.Command = t.commandOver("downtime", d.cluster); len(d.hosts) == 1 {
			line.Command = t.commandOver("history", d.cluster, "--node", d.hosts[0])
		}
		const named = 5
		hosts := strings.Join(d.hosts[:min(len(d.hosts), named)], ", ") + render.If(len(d.hosts) > named, fmt.Sprintf(" and %d more", len(d.hosts)-named))
		t.add(line, "%s left at %s%s: %s.", hosts, t.page.Time(line.Time), render.If(d.reason != "", " ("+d.reason+")"), back)
	}
	return err
}

// fold joins the departures that went together, and returns them in order of time.
func fold(all []departure) (folded []departure) {
	runs := func(all []departure, at func(departure) int64) (runs [][]departure) {
		slices.SortStableFunc(all, func(a, b departure) int {
			return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.reason, b.reason), cmp.Compare(at(a), at(b)))
		})
		for start, end := 0, 1; end <= len(all); end++ {
			if end == len(all) || all[end].cluster != all[start].cluster || all[end].reason != all[start].reason ||
				at(all[end])-at(all[end-1]) > together.Milliseconds() {
				runs, start = append(runs, all[start:end]), end
			}
		}
		return runs
	}
	for _, left := range runs(all, func(d departure) int64 { return d.from }) {
		for _, returned := range runs(left, func(d departure) int64 { return d.to }) {
			one := returned[0]
			for _, other := range returned[1:] {
				one.hosts, one.from, one.to = append(one.hosts, other.hosts...), min(one.from, other.from), other.to
			}
			folded = append(folded, one)
		}
	}
	slices.SortStableFunc(folded, func(a, b departure) int { return cmp.Compare(a.from, b.from) })
	return folded
}
