package property

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/test/model"
)

// reportChecks are drawn from at random, so usage is there several times.
var reportChecks = []*check{
	labels, nodes, containers, queues, apps, headroom, diff, parts, usageCheck, usageCheck, usageCheck, usageCheck, usageCheck,
	history, holderHistory, anomalies, imports, peaks, peaks, waits, waits, downtime,
}

func key(parts ...string) string { return fmt.Sprintf("%q", parts) }

// addUnlessBlank leaves out a row that says no more than a blank one does, since it may be listed or not.
func addUnlessBlank[Row any](all facts, key string, row, blank Row) {
	describe := func(f facts, r Row) { addFacts(f, key, r) }
	if differ(factsOf([]Row{row}, describe), factsOf([]Row{blank}, describe)) != "" {
		addFacts(all, key, row)
	}
}

var labels = reportCheck("labels", state.Labels.Spec(), asker.atInstant, (*model.Ledger).Labels, func(all facts, row state.Label) {
	noteUnknown(all, row.Cluster, row.Label, row.Available, len(row.Capacity) > 0)
	addUnlessBlank(all, key(row.Cluster, row.Label), row, state.Label{Cluster: row.Cluster, Label: row.Label, Exclusive: true})
})

// noteUnknown tells what is unknown from what is zero, in a row that is sure to be listed.
func noteUnknown(all facts, cluster, label string, available state.Free, listed bool) {
	if available == nil && listed {
		all[key(cluster, label)+" available"] = "unknown"
	}
}

var nodes = reportCheck("nodes", state.Nodes.Spec(), func(a asker) model.Query {
	q := a.atInstant()
	q.Node = a.node()
	return q
}, (*model.Ledger).Nodes, func(all facts, row state.Node) {
	addFacts(all, key(row.Cluster, row.Node), row)
})

var containers = reportCheck("containers", usage.Containers.Spec(), func(a asker) model.Query {
	q := a.filtered()
	q.At, q.State = a.aimedInstant(), a.sometimes(20, "pending", "reserved", "allocated")
	if a.Chance(25) {
		q.OlderThan = q.At.Sub(a.instant()).Abs()
	}
	return q
}, (*model.Ledger).Containers, describeContainer)

var parts = reportCheck("containers", usage.Containers.Spec(), asker.window, (*model.Ledger).Parts, describeContainer)

func describeContainer(all facts, row usage.Container) {
	row.Name = ""
	addFacts(all, key(row.Cluster, row.Container), row)
}

var queues = reportCheck("queues", state.Queues.Spec(), func(a asker) model.Query {
	q := a.atInstant()
	q.Queue, q.MinimumAllocation = a.queue(), a.minimumAllocation()
	return q
}, (*model.Ledger).Queues, func(all facts, row state.Queue) {
	addUnlessBlank(all, key(row.Cluster, row.Label, row.Queue), row, state.Queue{Cluster: row.Cluster, Label: row.Label, Queue: row.Queue})
})

var apps = reportCheck("app", state.Apps.Spec(), func(a asker) model.Query {
	q := a.atInstant()
	q.App, q.Label, q.MinimumAllocation = cmp.Or(a.aim.App, model.Pick(a.Dice, model.Apps...)), "", a.minimumAllocation()
	return q
}, (*model.Ledger).Apps, func(all facts, row state.App) {
	row.User, row.Queue = "", ""
	addFacts(all, key(row.Cluster), row)
})

var headroom = reportCheck("headroom", state.Headrooms.Spec(), func(a asker) model.Query {
	q := a.atInstant()
	q.Request = a.sometimes(75, "cpu=1,memory=1Gi", "cpu=2,memory=512Mi", "memory=3Gi", "gpu=0.5,memory=1Gi")
	q.Multiplier = model.Pick(a.Dice, 0, 2.5)
	return q
}, (*model.Ledger).Headroom, func(all facts, row state.Headroom) {
	noteUnknown(all, row.Cluster, row.Label, row.Available, row.ActiveCores != "0")
	addUnlessBlank(all, key(row.Cluster, row.Label), row, state.Headroom{Cluster: row.Cluster, Label: row.Label, Exclusive: true})
})

var diff = reportCheck("diff", audit.Diffs.Spec(), asker.window, (*model.Ledger).Diff, func(all facts, row audit.Diff) {
	for _, change := range row.Changes {
		addFacts(all, key(row.Cluster, row.Label, change.Book, change.Node, change.Container), change)
	}
	row.Changes = nil
	addUnlessBlank(all, key(row.Cluster, row.Label), row, audit.Diff{Cluster: row.Cluster, Label: row.Label})
})

var usageCheck = reportCheck("usage", usage.Totals.Spec(), asker.usage, (*model.Ledger).Usage, func(all facts, row usage.Usage) {
	if row.Other {
		row.Group = nil
	}
	addFacts(all, fmt.Sprintf("%s %q", row.Start.UTC().Format(timeLayout), row.Group), row)
})

const timeLayout = "2006-01-02T15:04:05.000Z"

var anomalies = reportCheck("anomalies", audit.Anomalies.Spec(), func(a asker) model.Query {
	q := a.openWindow()
	q.Container = a.sometimes(15, a.Containers...)
	q.All, q.Kind = a.Chance(50), a.sometimes(25, "clamped", "overcommitted", "node_lost", "conflict", "rejected")
	return q
}, (*model.Ledger).Anomalies, func(all facts, row report.Anomaly) { describeAnomaly(all, "", row) })

func describeAnomaly(all facts, prefix string, row report.Anomaly) {
	row.ID, row.Reason = "", ""
	addFacts(all, fmt.Sprintf("%s%s of %d raised by %d %s", prefix, row.Kind, row.Cause.Sequence, row.RaisedSequence, key(row.Node, row.Container)), row)
}

var history = reportCheck("history", audit.History.Spec(), func(a asker) model.Query {
	q := a.openWindow()
	q.Type = a.sometimes(40, string(model.Pick(a.Dice, events.Types()...)))
	q.Source, q.Import = a.sometimes(30, model.Sources...), a.sometimes(30, "i1", "i2")
	if q.Source != "" && a.Chance(30) {
		q.ID = fmt.Sprint(a.IntN(a.sent))
	}
	q.Outcome = a.sometimes(30, "applied", "duplicate", "conflict", "rejected", "stays_void", "nothing_to_void")
	return q
}, (*model.Ledger).History, describeRecord)

// holderHistory allows more records than the model has, which are the least that explain a node or container.
var holderHistory = &check{"history", func(a asker) model.Query {
	return model.Pick(a.Dice, model.Query{Container: model.Pick(a.Dice, a.Containers...)}, model.Query{Node: model.Pick(a.Dice, model.Nodes...)})
}, func(in *installation, books *model.Ledger, q question) string {
	result, err := allPages[report.Record](in, audit.History.Spec(), q.values())
	if err != nil {
		return err.Error()
	}
	for _, want := range q.pin(books).History(q.Query) {
		if !slices.ContainsFunc(result.Rows, func(got report.Record) bool { return got.Sequence == want.Sequence }) {
			return fmt.Sprintf("record %d is missing", want.Sequence)
		}
	}
	return ""
}}

var imports = reportCheck("imports", audit.Imports.Spec(), asker.cluster, (*model.Ledger).Imports, func(all facts, row report.Import) {
	row.Sender = ""
	addFacts(all, key(row.Cluster, row.Import), row)
})

func postingKey(p report.Posting) string {
	return key(p.Time.UTC().Format(timeLayout), p.Book, p.Label, p.Node, p.Container, p.App, p.User, p.Queue, fmt.Sprint(p.Tags))
}

func describeRecord(all facts, row report.Record) {
	record := fmt.Sprintf("record %3d ", row.Sequence)
	for _, p := range row.Postings {
		addFacts(all, record+postingKey(p), p)
	}
	for _, anomaly := range row.Anomalies {
		describeAnomaly(all, record, anomaly)
	}
	row.Offset, row.Sender, row.Hash, row.Data, row.Postings, row.Anomalies = 0, "", "", nil, nil, nil
	addFacts(all, record, row)
}
