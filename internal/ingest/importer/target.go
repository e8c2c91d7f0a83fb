package importer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// target is the import as it bears on one cluster.
type target struct {
	cluster string
	start   *events.Event
	request imports.Request // with neither events nor places
	isNew   bool            // the ledger has nothing to set the input against

	earlier     []earlierImport // those on record that stand and are not being replaced, oldest first
	replaced    []string
	interrupted []string // those that do not stand and have yet to be cleared out of the books
	holds       imports.Bits
}

type earlierImport struct {
	id string
	*events.ImportStart
}

func (j *job) target(cluster string) *target {
	at, _ := slices.BinarySearchFunc(j.targets, cluster, func(t *target, cluster string) int { return strings.Compare(t.cluster, cluster) })
	return j.targets[at]
}

// aim makes a target of each cluster that the input has.
func (j *job) aim() error {
	given := j.settings()
	var files []string
	for _, file := range j.summary.Files {
		files = append(files, file.SHA256+" "+file.Format)
	}
	slices.Sort(files)
	text, _ := json.Marshal([]any{slices.Compact(files), given}) // They are only texts.
	for _, cluster := range j.clusters() {
		t := &target{cluster: cluster, isNew: true}
		t.start = t.fact(events.ImportStarted, &events.ImportStart{
			OfImport: events.OfImport{Import: j.importID}, Digest: fmt.Sprintf("%x", sha256.Sum256(text)), Settings: given, Readings: j.readings(cluster),
		})
		start, err := events.Encode(t.start)
		if err != nil {
			return fmt.Errorf("the import cannot be put on record: %w", err)
		}
		t.request, j.targets = imports.Request{Cluster: cluster, Start: start}, append(j.targets, t)
	}
	return nil
}

func (t *target) fact(kind events.Type, about events.Fact) *events.Event {
	return imports.NewFact(t.cluster, kind, about, time.Now())
}

// checkClusterNames refuses a cluster that could only be a slip for another.
func (j *job) checkClusterNames(status *report.Status) error {
	existing, alike := map[string]bool{}, map[string]string{}
	fold := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	for _, cluster := range status.Clusters {
		existing[cluster.Cluster], alike[fold(cluster.Cluster)] = true, cluster.Cluster
	}
	for _, t := range j.targets {
		if t.isNew = !existing[t.cluster] && t.cluster != events.AllClusters; !t.isNew {
			continue
		}
		if other, found := alike[fold(t.cluster)]; found && j.replacedElsewhere[other] == nil {
			return fmt.Errorf("the cluster %q differs from %q only by letter case or spaces, and its work would count apart; give --cluster %q",
				t.cluster, other, other)
		}
		alike[fold(t.cluster)] = t.cluster
	}
	return nil
}

// survey asks what other imports each cluster has.
func (j *job) survey(ctx context.Context) error {
	replacedIn, err := j.findReplaced(ctx)
	for i := 0; i < len(j.targets) && err == nil; i++ {
		t := j.targets[i]
		var catalog []imports.Entry
		if catalog, err = j.ledger.ImportCatalog(ctx, t.cluster); err == nil {
			err = t.take(catalog, replacedIn[t.cluster])
		}
		delete(replacedIn, t.cluster)
	}
	j.replacedElsewhere = replacedIn
	return err
}

// findReplaced returns the imports that are to be replaced, by the clusters that they are in.
func (j *job) findReplaced(ctx context.Context) (map[string][]string, error) {
	byCluster := map[string][]string{}
	for _, id := range j.Replace {
		found, err := client.Ask(ctx, j.ledger, audit.Imports, report.Question{Import: id})
		if err != nil {
			return nil, err
		}
		if len(found.Rows) == 0 || found.Rows[0].Import != id {
			return nil, fmt.Errorf("--replace: there is no import %q; `allocledger imports` lists them (nothing was imported)", id)
		}
		for _, row := range found.Rows {
			byCluster[row.Cluster] = append(byCluster[row.Cluster], id)
		}
	}
	return byCluster, nil
}

// voidElsewhere takes the replaced imports out of the clusters that the input does not have.
func (j *job) voidElsewhere(ctx context.Context) error {
	for cluster, ids := range j.replacedElsewhere {
		for _, id := range ids {
			voided, err := j.ledger.Void(ctx, report.Encode(audit.VoidParams{
				Question: report.Question{Clusters: []string{cluster}, Import: id, Zone: j.ReportZone.String()},
				Reason:   "replaced by import " + j.importID, Yes: !j.DryRun,
			}))
			if err != nil {
				return fmt.Errorf("voiding import %s in cluster %q: %w", id, cluster, err)
			}
			j.usage.AddMonths(voided.Usage)
			j.summary.ClosedMonths = append(j.summary.ClosedMonths, voided.ClosedMonths...)
		}
	}
	return nil
}

func (t *target) take(catalog []imports.Entry, replaced []string) error {
	for _, entry := range catalog {
		if !entry.Stands {
			replaced = slices.DeleteFunc(replaced, func(id string) bool { return id == entry.Import })
		}
		if entry.LeftOver {
			t.interrupted = append(t.interrupted, entry.Import)
		}
		if !entry.Stands || entry.Start == nil || slices.Contains(replaced, entry.Import) {
			continue
		}
		start, err := events.Decode(entry.Start)
		if err != nil {
			return fmt.Errorf("the record of import %s cannot be read: %w", entry.Import, err)
		}
		fact, _ := start.Fact.(*events.ImportStart)
		t.earlier = append(t.earlier, earlierImport{entry.Import, fact})
	}
	t.replaced, t.request.Without = replaced, replaced
	return nil
}

// repeats returns the import that had the same files and settings, if nothing else is to be done in the cluster.
func (t *target) repeats() string {
	own, _ := t.start.Fact.(*events.ImportStart)
	at := slices.IndexFunc(t.earlier, func(e earlierImport) bool { return e.Digest == own.Digest })
	if at < 0 || len(t.replaced)+len(t.interrupted) > 0 {
		return ""
	}
	return t.earlier[at].id
}

// openingFacts put the import on record, and withdraw those that it replaces.
func (j *job) openingFacts() (facts []*events.Event) {
	for _, t := range j.targets {
		facts = append(facts, t.start)
		for _, file := range j.summary.Files {
			read := &events.ImportFile{OfImport: events.OfImport{Import: j.importID}, Name: strings.ToValidUTF8(file.Name, "\ufffd"), Format: file.Format, SHA256: file.SHA256}
			if skipped := j.skipped[file.Name]; skipped != nil {
				read.Invalid = skipped.Count
				for read.Skipped = range skipped.Sequences().Texts() {
					break
				}
			}
			facts = append(facts, t.fact(events.ImportRead, read))
		}
		for _, id := range t.replaced {
			withdrawal := t.fact(events.ImportWithdrawn, &events.ImportWithdrawal{OfImport: events.OfImport{Import: id}})
			withdrawal.Data.Reason = "replaced by import " + j.importID
			facts = append(facts, withdrawal)
		}
	}
	return facts
}

// closingFacts make the import stand.
func (j *job) closingFacts() (facts []*events.Event) {
	own := events.OfImport{Import: j.importID}
	for _, t := range j.targets {
		for sequences := range t.holds.Sequences().Texts() {
			facts = append(facts, t.fact(events.ImportHeld, &events.ImportHold{OfImport: own, Sequences: sequences}))
		}
		for _, stretch := range j.covered(t.cluster) {
			stretch.Import = j.importID
			facts = append(facts, t.fact(events.SourceCovered, &stretch))
		}
		facts = append(facts, t.fact(events.ImportFinished, &events.ImportFinish{OfImport: own}))
	}
	return facts
}

func (j *job) clearances(through int64) (facts []*events.Event) {
	for _, t := range j.targets {
		for _, id := range slices.Concat(t.replaced, t.interrupted) {
			facts = append(facts, t.fact(events.ImportCleared, &events.ImportClearance{OfImport: events.OfImport{Import: id}, Through: through}))
		}
	}
	return facts
}
