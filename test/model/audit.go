package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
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

// Anomalies is the anomalies report, in the order raised. Its filters are cluster, kind, container and the window.
func (l *Ledger) Anomalies(q Query) []report.Anomaly {
	var rows []report.Anomaly
	for _, e := range l.entries {
		for _, a := range e.raised {
			row := a.row(l.first(func(later *entry) bool { return slices.Contains(later.resolved, a) }))
			if (q.All || !row.Resolved || (!q.From.IsZero() || !q.To.IsZero()) && l.isEndedLoss(a, row)) && passes(q.Cluster, e.cluster) && passes(q.Kind, a.kind) &&
				q.covers(row.Time) && passes(q.Container, a.container) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// isEndedLoss holds for a loss that did happen, and that a release has since resolved.
func (l *Ledger) isEndedLoss(a *anomaly, row report.Anomaly) bool {
	by := l.entries[row.ResolvedSequence-1].event
	return a.kind == nodeLost && slices.Contains(l.standing(row.Cluster), a.cause) && by.Type == events.ContainerReleased && !by.Time.Before(row.Time)
}

// HasEndReason reports whether a release with that reason was ever applied.
func (l *Ledger) HasEndReason(reason string) bool {
	return l.first(func(e *entry) bool {
		return e.row().Outcome == applied && e.event.Type == events.ContainerReleased && strings.EqualFold(e.event.Data.Reason, reason)
	}) > 0
}

// first returns the sequence of the first record that matches, or 0.
func (l *Ledger) first(matches func(*entry) bool) int64 {
	return int64(slices.IndexFunc(l.entries, matches) + 1)
}

// History is the history report, without offsets, senders, hashes and data.
// Of the filters on holders it knows container and node, for which it returns the least that a history must have:
// the holder's own events, and the records that posted for it.
func (l *Ledger) History(q Query) []report.Record {
	var rows []report.Record
	for _, e := range l.entries {
		row := e.row()
		row.VoidedBy = l.first(func(later *entry) bool { return later.voids == e })
		if passes(q.Cluster, row.Cluster) && passes(q.Type, row.Type) && passes(q.Source, row.Source) &&
			passes(q.Import, row.Import) && passes(q.Outcome, row.Outcome) && passes(q.ID, row.ID) && q.covers(row.Time) && e.concerns(q) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (e *entry) concerns(q Query) bool {
	for key := range e.postings {
		if passes(q.Container, key.container) && q.hasNode(key.node) {
			return true
		}
	}
	var named events.Data
	if e.event != nil {
		named = e.event.Data
	}
	return passes(q.Container, named.Container) && (q.Node == "" || (named.Container == "" && q.hasNode(named.Node)))
}

// Imports is the imports report, without senders and unplaced shares.
func (l *Ledger) Imports(q Query) []report.Import {
	var rows []report.Import
	for _, r := range l.History(Query{Cluster: q.Cluster}) {
		if r.Import == "" {
			continue
		}
		at := slices.IndexFunc(rows, func(row report.Import) bool { return row.Import == r.Import && row.Cluster == r.Cluster })
		if at < 0 {
			at, rows = len(rows), append(rows, report.Import{
				Import: r.Import, Cluster: r.Cluster, RecordedAt: r.RecordedAt, FirstSequence: r.Sequence, FirstTime: r.Time,
				Outcomes: map[string]int64{}, OpenAnomalies: map[string]int64{},
			})
		}
		row := &rows[at]
		row.Sources = slices.Compact(slices.Sorted(slices.Values(append(row.Sources, r.Source))))
		times := []time.Time{row.FirstTime, r.Time, cmp.Or(row.LastTime, r.Time)}
		row.FirstTime, row.LastTime = slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
		row.LastSequence, row.Records, row.Voided = r.Sequence, row.Records+1, row.Voided+min(r.VoidedBy, 1)
		row.Outcomes[r.Outcome]++
		for _, a := range l.open(r.Cluster) {
			if a.raisedBy == r.Sequence {
				row.OpenAnomalies[a.kind]++
			}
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
