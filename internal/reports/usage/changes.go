package usage

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Change compares a row with what it was as of an earlier sequence.
type Change struct {
	Reported   *report.Seconds `json:"reported,omitempty" doc:"With since: the row as of that sequence."`
	Adjustment *report.Seconds `json:"adjustment,omitempty" doc:"With since: the row less what was reported."`
}

var changeFields = strings.ReplaceAll(report.SecondsFields, " ", " reported_") + strings.ReplaceAll(report.SecondsFields, " ", " adjustment_")

func changeOf(current, reported *query.Books) Change {
	var adjustment query.Books
	adjustment.Add(current, 1)
	adjustment.Add(reported, -1)
	return Change{new(reported.Seconds()), new(adjustment.Seconds())}
}

func sumChanges[Row any](rows []Row, change func(Row) Change) Change {
	return Change{
		sumSeconds(rows, func(row Row) *report.Seconds { return change(row).Reported }),
		sumSeconds(rows, func(row Row) *report.Seconds { return change(row).Adjustment }),
	}
}

// withChanges follows a column of hours with those that were reported and the adjustment, if the answer has them.
func withChanges[Line any](p *render.Page, hours render.Column, r report.Resource, lines []Line, change func(Line) Change) []render.Column {
	if p.Since == nil {
		return []render.Column{hours}
	}
	return render.Alike(hours,
		render.Numbers("REPORTED", lines, func(l Line) *big.Rat { return r.Hours(orZero(change(l).Reported).Allocated) }),
		render.Numbers("ADJUSTMENT", lines, func(l Line) *big.Rat { return r.Hours(orZero(change(l).Adjustment).Allocated) }).Signed())
}

// addChangedContainers lists those whose usage differs from what it was. One that has gone from the window is shown as it was.
func addChangedContainers(v *query.View, params ContainerParams, result *report.Result[Container]) error {
	if !v.ByTeam() { // A container may change its team with no posting.
		v = v.ChangedSince(*params.Since)
	}
	earlier, err := v.Earlier("since", *params.Since)
	if err != nil {
		return err
	}
	type pair struct {
		row               Container
		reported, current query.Books
	}
	pairs := map[query.Key]*pair{}
	for _, side := range []*query.View{earlier, v} {
		err := eachContainer(side, result.From.UnixMilli(), result.To.UnixMilli(), params.Cost && side == v, func(row Container, used *query.Books) {
			key := query.Key{Cluster: row.Cluster, Container: row.Container}
			if pairs[key] = cmp.Or(pairs[key], new(pair)); side == earlier {
				pairs[key].row, pairs[key].reported = row, *used
			} else {
				pairs[key].row, pairs[key].current = row, *used
			}
		})
		if err != nil {
			return err
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(pairs), query.Key.Compare) {
		p := pairs[key]
		p.row.Seconds, p.row.Change = new(p.current.Seconds()), changeOf(&p.current, &p.reported)
		if a := p.row.Adjustment; len(a.Allocated)+len(a.Reserved)+len(a.Pending)+len(a.Preempted) > 0 {
			result.Rows = append(result.Rows, p.row)
		}
	}
	return nil
}
