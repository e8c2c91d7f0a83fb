package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// Gap is the scheduler's own total less the ledger's, in cores, bytes or devices.
type Gap struct {
	Label    string // as in tables, or <all> for the whole cluster
	Book     string
	Resource string
	Amount   *big.Rat
}

// gaps compares the totals, sets the metric for every one, and returns those that differ.
func (c *Collector) gaps(ctx context.Context, snapshot *sources.Snapshot, p *plan) ([]Gap, error) {
	if len(snapshot.Totals) == 0 {
		return nil, nil
	}
	// A reading takes a while, and what began during it is in the scheduler's totals.
	at := snapshot.Time
	for _, container := range snapshot.Containers {
		at = sources.Latest(at, container.Started.Time, container.Ended.Time)
	}
	var labels []state.Label
	then := state.Params{Question: p.about(report.Question{At: at})}
	err := client.Each(ctx, p.ledger, state.Labels, then, func(row state.Label) { labels = append(labels, row) })
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	var all []Gap
	for _, total := range snapshot.Totals {
		gaps := append(gapsOf(total.Label, "capacity", total.Capacity, labels, func(b state.Books) report.Amounts { return b.Capacity }),
			gapsOf(total.Label, "allocated", total.Allocated, labels, func(b state.Books) report.Amounts { return b.Allocated })...)
		all = append(all, slices.DeleteFunc(gaps, func(gap Gap) bool { return total.Only != "" && gap.Resource != total.Only })...)
	}
	c.metrics.setGaps(all)
	return slices.DeleteFunc(all, func(gap Gap) bool { return gap.Amount.Sign() == 0 }), nil
}

func gapsOf(label *string, book string, said *resources.Resources, rows []state.Label, held func(state.Books) report.Amounts) []Gap {
	if said == nil {
		return nil
	}
	amounts, differences := report.AmountsOf(*said), map[string]*big.Rat{}
	for resource := range amounts {
		differences[resource] = amounts.Rat(resource)
	}
	for _, row := range rows {
		if label == nil || *label == row.Label {
			for resource := range held(row.Books) {
				differences[resource] = new(big.Rat).Sub(cmp.Or(differences[resource], new(big.Rat)), held(row.Books).Rat(resource))
			}
		}
	}
	name := "<all>"
	if label != nil {
		name = cmp.Or(*label, report.DefaultLabel)
	}
	var gaps []Gap
	for _, resource := range slices.Sorted(maps.Keys(differences)) {
		gaps = append(gaps, Gap{Label: name, Book: book, Resource: resource, Amount: differences[resource]})
	}
	return gaps
}
