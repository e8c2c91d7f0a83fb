package planning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// billing adds the findings about money, once it is configured.
func (c *checking) billing() error {
	terms, err := c.Terms()
	if err != nil || terms.Config == nil {
		return err
	}
	lines, err := c.Bill(terms, billing.Month{From: c.from, To: c.to})
	if err != nil {
		return err
	}
	unassigned, unpriced, idle := map[string]bool{}, map[string][]string{}, map[[2]string][]string{}
	for _, key := range lines.Keys() {
		switch key.Kind {
		case billing.Idle:
			idle[[2]string{key.Cluster, key.Resource}] = append(idle[[2]string{key.Cluster, key.Resource}], key.Label)
		case billing.Unpriced:
			unpriced[key.Cluster] = append(unpriced[key.Cluster], key.Resource)
			fallthrough
		case billing.Usage, billing.Preempted:
			if key.Team == "" {
				unassigned[key.Cluster] = true
			}
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(unassigned)) {
		c.add(c.over("unassigned", cluster, "usage --by queue,user --without team"), "Some usage is no team's. Give it an owner.")
	}
	for _, cluster := range slices.Sorted(maps.Keys(unpriced)) {
		c.add(c.over("unpriced", cluster, "usage --by label,queue --cost"), "Some usage of %s has no rate. Set one, if only of 0.",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(unpriced[cluster]))), ", "))
	}
	for i, f := range c.findings {
		if f.Kind == "never_allocated" && idle[[2]string{f.Cluster, f.resource}] != nil {
			c.findings[i].Blocking, c.findings[i].Detail = true, f.Detail+" All of it is billed as idle."
		}
	}
	return cmp.Or(c.idleInUse(idle), c.unmatched(terms))
}

// over is a blocking finding about the whole window.
func (c *checking) over(kind, cluster, words string) Finding {
	return Finding{Kind: kind, Cluster: cluster, Blocking: true, From: c.From, To: c.To, Command: c.commandOver(words, cluster)}
}

// idleInUse takes the labels whose idle is billed, by cluster and resource.
func (c *checking) idleInUse(idle map[[2]string][]string) error {
	return c.Usage([]string{"cluster", "label"}, []int64{c.from, c.end}, func(values []string, _ int, used *query.Books) error {
		for _, r := range report.ResourcesIn(used[ledger.Allocated].Seconds()) {
			billed := idle[[2]string{values[0], string(r)}]
			other := slices.IndexFunc(billed, func(label string) bool { return label != values[1] })
			if other >= 0 && used[ledger.Allocated].Get(string(r)).Cmp(used[ledger.Capacity].Get(string(r))) > 0 {
				c.add(c.over("idle_in_use", values[0], "usage --by label"),
					"Label %s used more %s than it has, perhaps on the nodes of label %s, whose idle is billed. That hardware would be billed twice.",
					render.LabelName(values[1]), r, render.LabelName(billed[other]))
			}
		}
		return nil
	})
}

func (c *checking) unmatched(terms *billing.Terms) error {
	seen, err := c.SeenNames()
	for _, term := range terms.All {
		e := term.Event
		general := e.Cluster == events.AllClusters
		if names := seen.Unseen(term); len(names) > 0 && billing.Overlaps(term, c.from, c.to) && ((general && c.Visible == nil) || c.Selects(billing.Key{Cluster: e.Cluster})) {
			c.add(Finding{
				Kind: "unmatched_term", Cluster: render.If(!general, e.Cluster), From: c.From, To: c.To, Command: c.command("history", "", "--sequence", fmt.Sprint(term.Sequence)),
			}, "The %s of sequence %d names the %s, which the ledger has never seen.", e.Type, term.Sequence, strings.Join(names, " and the "))
		}
	}
	return err
}
