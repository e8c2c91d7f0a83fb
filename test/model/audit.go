package model

import (
	"slices"

	"github.com/allocledger/allocledger/internal/report"
)

// row leaves out the id and the reason, whose form the rules do not fix.
func (a *anomaly) row(resolvedBy int64) report.Anomaly {
	row := report.Anomaly{
		Cluster: a.cause.cluster, Kind: a.kind, Time: a.cause.recordedAt, Cause: report.Cause{Sequence: a.cause.sequence},
		RaisedSequence: a.raisedBy, Resolved: resolvedBy != 0, ResolvedSequence: resolvedBy, Node: a.node, Container: a.container,
		Requested: a.requested.units(), Applied: a.applied.units(), Shortfall: a.shortfall.units(), Lost: a.lost.units(),
	}
	if event := a.cause.event; event != nil {
		row.Cause.Source, row.Cause.ID, row.Time = event.Source, event.ID, a.cause.effective().Time
	}
	return row
}

// Anomalies is the anomalies report, in the order raised. Its filters are cluster, kind, node and container.
func (l *Ledger) Anomalies(q Query) []report.Anomaly {
	var rows []report.Anomaly
	for _, e := range l.entries {
		for _, a := range e.raised {
			row := a.row(l.first(func(later *entry) bool { return slices.Contains(later.resolved, a) }))
			if (q.All || !row.Resolved) && passes(q.Cluster, e.cluster) && passes(q.Kind, a.kind) &&
				q.hasNode(a.node) && passes(q.Container, a.container) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// first returns the sequence of the first record that matches, or 0.
func (l *Ledger) first(matches func(*entry) bool) int64 {
	return int64(slices.IndexFunc(l.entries, matches) + 1)
}

// History is the history report, without offsets, senders, hashes and data.
// Its filters are cluster, type, source, import and outcome.
func (l *Ledger) History(q Query) []report.Record {
	var rows []report.Record
	for _, e := range l.entries {
		row := e.row()
		row.VoidedBy = l.first(func(later *entry) bool { return later.voids == e })
		if passes(q.Cluster, row.Cluster) && passes(q.Type, row.Type) && passes(q.Source, row.Source) &&
			passes(q.Import, row.Import) && passes(q.Outcome, row.Outcome) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (e *entry) row() report.Record {
	row := report.Record{Cluster: e.cluster, Sequence: e.sequence, RecordedAt: e.recordedAt, Outcome: e.outcome, Postings: e.postings.rows()}
	if event := e.event; event != nil {
		row.Time, row.Type, row.Source, row.ID = event.Time, string(event.Type), event.Source, event.ID
		row.Import, row.Inferred = event.Import, event.Inferred
	} else {
		row.Time, row.Bytes = e.recordedAt, e.bytes
	}
	if e.voids != nil {
		row.Voids = e.voids.sequence
	}
	for _, a := range e.resolved {
		row.Anomalies = append(row.Anomalies, a.row(e.sequence))
	}
	for _, a := range e.raised {
		row.Anomalies = append(row.Anomalies, a.row(0))
	}
	return row
}
