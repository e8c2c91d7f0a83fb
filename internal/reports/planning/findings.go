package planning

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

func (c *checking) notEnded() error {
	if c.to > c.end || c.from > c.Now.UnixMilli() {
		c.add(Finding{Kind: "not_ended", Blocking: true, From: c.Time(c.end), To: c.To, Command: render.Command("status")}, "The window has not ended.")
	}
	if c.Lags {
		c.add(Finding{Kind: "not_ended", Blocking: true, Command: render.Command("status")}, "The log may have records that are not in the reports yet.")
	}
	return nil
}

func (c *checking) uncovered() error {
	gaps, err := c.Uncovered(c.from, c.to, true)
	for _, gap := range gaps {
		c.add(Finding{
			Kind: "uncovered", Cluster: gap.Cluster, Blocking: true, From: gap.From, To: gap.To,
			Command: c.command("history", gap.Cluster, "--from", exactTime(gap.From), "--to", exactTime(gap.To)),
		}, "No source covers these %s. Import what is missing or, if nothing is, say so with `record source.covered`, with this cluster, these times and a reason.",
			render.Age(gap.To.Sub(gap.From)))
	}
	return err
}

func (c *checking) imports() error {
	inputs, err := c.ImportInputs()
	readers := map[string][]query.ImportInput{} // by a file's digest
	for _, input := range inputs {
		for _, file := range input.Files {
			readers[file.SHA256] = append(readers[file.SHA256], input)
		}
	}
	for _, input := range inputs {
		outside := !input.From.IsZero() && (input.From.UnixMilli() >= c.to || input.To.UnixMilli() < c.from)
		if outside || (len(c.Clusters) > 0 && !slices.Contains(c.Clusters, input.Cluster)) {
			continue
		}
		finding := Finding{Cluster: input.Cluster, Blocking: true, From: input.From, To: input.To, Command: c.command("imports", "", "--import", input.Import)}
		for _, file := range input.Files {
			twin := slices.IndexFunc(readers[file.SHA256], func(other query.ImportInput) bool {
				return other.Cluster != input.Cluster && other.ClusterFlag != input.ClusterFlag
			})
			if finding.Kind = "same_file"; twin >= 0 {
				other := readers[file.SHA256][twin]
				c.add(finding, "Import %s read %s, which import %s put in cluster %s. Void the wrong one.", input.Import, file.Name, other.Import, other.Cluster)
			}
			if finding.Kind = "skipped"; file.Invalid > 0 {
				c.add(finding, "Import %s left out %s of %s. Mend the file, and import it with --replace.", input.Import, render.Count(file.Invalid, "invalid line"), file.Name)
			}
		}
	}
	return err
}

func (c *checking) neverReleased() error {
	queues, err := c.Lingerers(c.end)
	for _, q := range queues {
		c.add(Finding{
			Kind: "never_released", Cluster: q.Cluster, From: q.Since, To: c.Time(c.end),
			Command: c.command("containers", q.Cluster, append(exactly("queue", q.Queue), "--at", "now", "--state", "allocated", "--older-than", q.Usual.String())...),
		}, "Queue %s has %s open for over %s. Their ends may be missing.", cmp.Or(q.Queue, report.None), render.Count(q.Containers, "container"), render.Age(q.Usual))
	}
	return err
}

func (c *checking) usageByCluster(book ledger.Book, from, to int64) (map[string]query.Quantity, error) {
	used := map[string]query.Quantity{}
	return used, c.Usage([]string{"cluster"}, []int64{from, to}, func(values []string, _ int, books *query.Books) error {
		used[values[0]] = books[book]
		return nil
	})
}

func (c *checking) doubts() error {
	used, err := c.usageByCluster(ledger.Allocated, c.from, c.end)
	if err != nil || len(used) == 0 {
		return err
	}
	for _, kind := range []struct {
		name, detail string
		find         func(from, to int64) ([]query.Doubt, error)
		words        string
	}{
		{"inferred", "are of containers with a guessed start or end", c.Guessed, "history --type container.released"},
		{"unplaced", "are on no known node, so the labels' idle figures are too high", c.Unplaced, "usage --by node"},
	} {
		doubts, err := kind.find(c.from, c.end)
		if err != nil {
			return err
		}
		for _, doubt := range doubts {
			shares := doubt.Used.Over(used[doubt.Cluster])
			largest := slices.MaxFunc(report.ResourcesIn(doubt.Used.Seconds()), func(a, b report.Resource) int { return cmp.Compare(shares[string(a)], shares[string(b)]) })
			c.add(Finding{Kind: kind.name, Cluster: doubt.Cluster, Share: new(shares[string(largest)]), Command: c.commandOver(kind.words, doubt.Cluster)},
				"%s of the %s %s.", render.Percent(shares[string(largest)]), largest.Units().Hours, kind.detail)
		}
	}
	return nil
}

func (c *checking) neverAllocated() error {
	ever, err := c.usageByCluster(ledger.Allocated, 0, c.Now.UnixMilli())
	if err != nil {
		return err
	}
	capacities, err := c.usageByCluster(ledger.Capacity, c.from, c.end)
	for _, cluster := range slices.Sorted(maps.Keys(capacities)) {
		for _, r := range report.ResourcesIn(capacities[cluster].Seconds()) {
			if ever[cluster][string(r)] == nil {
				c.add(Finding{Kind: "never_allocated", resource: string(r), Cluster: cluster, From: c.From, To: c.To, Command: c.commandOver("usage --by label", cluster)},
					"Nodes have %s, but no container has ever held any.%s", r,
					render.If(r == resources.GPU, " Slurm records GPUs only if AccountingStorageTRES lists them."))
			}
		}
	}
	return err
}

func (c *checking) anomalies() error {
	counts, err := c.CountAnomalies(query.AnomalyFilter{Unacknowledged: true, OnlyOpen: true}, "cluster", "kind")
	if err != nil {
		return err
	}
	// A record that was refused has no time but that of its arrival, and one that came after the window may be about it.
	since := *c.View
	since.From, since.To = c.To, time.Time{}
	late, err := since.CountAnomalies(query.AnomalyFilter{Kind: ledger.Rejected, Unacknowledged: true}, "cluster", "kind")
	for i, count := range append(counts, late...) {
		cluster, kind := count.Values[0], ledger.Kind(count.Values[1])
		command := c.commandOver("anomalies --unacknowledged", cluster, "--kind", string(kind))
		if i >= len(counts) {
			command = c.command("anomalies --unacknowledged", cluster, "--kind", string(kind), "--from", exactTime(c.To))
		}
		c.add(Finding{Kind: "anomalies", Cluster: cluster, Blocking: kind == ledger.Rejected || kind == ledger.Conflict, From: count.First, To: count.Last, Command: command},
			"%s %s, open and not acknowledged%s. `anomalies ack` marks them as seen.", render.Whole(count.Count), kind,
			render.If(i >= len(counts), ", which came after the window and may be about it"))
	}
	return err
}
