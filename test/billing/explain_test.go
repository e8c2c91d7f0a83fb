package billing

import (
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/bills"
)

// explain holds a month's containers, and their changes since the sequence before, to the model's lines, and finds one line's terms.
func (t *trial) explain(month int, sequence int64, line bills.Line, team string) {
	query, sequences := t.about(month, sequence), slices.Sorted(maps.Keys(t.known))
	seconds := func(all lines) lines {
		kept := lines{}
		for k, f := range all {
			if k.Kind != "idle" && k.Kind != "charge" {
				kept.add(k, f.seconds, exactly(""))
			}
		}
		return kept
	}
	parts := func(more ...string) lines {
		all := lines{}
		for _, p := range ask[bills.Part](t, bills.LineContainers.Spec(), query, more...).Rows {
			all.add(key{line.Month, p.Team, p.Kind, p.Cluster, p.Label, p.Resource, byValue(p.Price), ""}, exactly(p.Seconds), exactly(""))
		}
		return all
	}
	want := seconds(t.known[sequence].bill(t.month(month)))
	t.expect("the bill's containers", want, parts())
	if at := slices.Index(sequences, sequence); at > 0 {
		want.include(seconds(t.known[sequences[at-1]].bill(t.month(month))), -1)
		t.expect("their changes", want, parts("since", fmt.Sprint(sequences[at-1])))
	}

	selection := []string{"team", team, "kind", line.Kind}
	for name, value := range map[string]string{"cluster": line.Cluster, "resource": line.Resource, "price": string(line.Price), "reason": line.Reason} {
		if value != "" {
			selection = append(selection, name, value)
		}
	}
	found := map[events.Type]bool{}
	for _, term := range ask[bills.Term](t, bills.LineTerms.Spec(), query, selection...).Rows {
		if found[term.Type] = true; (term.Type == events.RateSet && (term.Resource != line.Resource || (term.Price != line.Price && term.PreemptedPrice != line.Price))) ||
			(term.Type != events.IdleSet && term.Team != "" && term.Team != line.Team) {
			t.Errorf("%+v is not behind %+v", term, line)
		}
	}
	isUsage := line.Kind != "idle" && line.Kind != "charge"
	for kind, wanted := range map[events.Type]bool{
		events.RateSet: line.Price != "", events.OwnerSet: isUsage && line.Team != "", events.IdleSet: line.Kind == "idle", events.ChargeAdded: line.Kind == "charge",
	} {
		if found[kind] != wanted {
			t.Errorf("%+v: a term %s is found: %t", line, kind, found[kind])
		}
	}
}
