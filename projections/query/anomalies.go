package query

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// AnomalyFilter narrows the anomalies that the question's filters match.
type AnomalyFilter struct {
	Kind           ledger.Kind `param:"kind,KIND,heading" help:"only anomalies of this kind"`
	All            bool        `param:"all" help:"add the resolved ones"`
	Unacknowledged bool        `param:"unacknowledged" help:"leave out those that someone has acknowledged"`
	Records        []int64     `param:"record,SEQUENCE,heading" help:"only those that this record caused or raised; may be repeated"`
	// OnlyOpen leaves out, also over a window, the losses that a release has resolved.
	OnlyOpen bool
}

// Anomalies returns the matching anomalies in order of time.
func (v *View) Anomalies(only AnomalyFilter) ([]report.Anomaly, error) {
	s := v.statement()
	rows, err := s.anomalies(s.selectedAnomaly(only)+` ORDER BY an.time, an.raised_sequence, an.id`, s.isAcknowledged())
	return report.Map(rows, func(a report.Anomaly) report.Anomaly { return anomalyAsOf(a, v.asOf) }), err
}

// AnomalyKeys lists what anomalies can be counted by.
var AnomalyKeys = []string{"cluster", "kind", "node", "container", "source"}

// AnomalyCount is how many anomalies share the values of some keys.
type AnomalyCount struct {
	Values      []string
	Count       int64
	First, Last time.Time
}

// CountAnomalies counts the matching anomalies by some of AnomalyKeys, the largest group first.
func (v *View) CountAnomalies(only AnomalyFilter, keys ...string) ([]AnomalyCount, error) {
	s := v.statement()
	columns := report.Map(keys, func(key string) string {
		return "an." + strings.Replace(key, "source", "cause_source", 1) + ` COLLATE "C"`
	})
	return collect(s, `SELECT ARRAY[`+strings.Join(columns, ", ")+`], count(*), min(an.time), max(an.time) FROM anomalies an
		WHERE `+s.selectedAnomaly(only)+` GROUP BY 1 ORDER BY 2 DESC, 1`,
		func(c *AnomalyCount) []any { return []any{&c.Values, &c.Count, v.asTime(&c.First), v.asTime(&c.Last)} })
}

func (s *statement) selectedAnomaly(only AnomalyFilter) string {
	where := slices.Concat(s.inWindow("an.time"), s.inCluster("an.cluster"), conditions{"an.raised_sequence <= " + number(s.asOf)})
	where.addIf(s.Container != "", "an.container = "+s.text(s.Container))
	where.addIf(s.Node != "" || s.Label != nil || s.ByOwner(), s.matchingAnomaly())
	shown := s.isOpen()
	if s.HasWindow() && !only.OnlyOpen {
		shown = `(` + shown + ` OR (an.kind = ` + s.text(string(ledger.NodeLost)) + ` AND ` + s.voidedBy("an.cause_sequence") + ` IS NULL
			AND (SELECT j.type = 'container.released' AND j.time >= an.time FROM journal j WHERE j.sequence = an.resolved_sequence)))`
	}
	where.addIf(!only.All, shown)
	where.addIf(only.Kind != "", "an.kind = "+s.text(string(only.Kind)))
	where.addIf(only.Records != nil, "(an.cause_sequence = ANY ("+numbers(only.Records)+") OR an.raised_sequence = ANY ("+numbers(only.Records)+"))")
	where.addIf(only.Unacknowledged, "NOT "+s.isAcknowledged())
	where.addIf(s.Import != "", `EXISTS (SELECT FROM journal j JOIN origins o ON o.id = j.origin WHERE j.sequence = an.raised_sequence AND `+s.inImport()+`)`)
	return where.String()
}

func (s *statement) isAcknowledged() string {
	return `EXISTS (SELECT FROM facts f WHERE f.key = an.id AND f.key <> '' AND f.type = ` + s.text(string(events.AnomalyAcknowledged)) + `
		AND f.cluster IN (an.cluster, ` + s.text(events.AllClusters) + `) AND ` + s.factStands("f") + `)`
}

func (v *View) isOpen() string {
	if v.asOf == v.Head.Sequence {
		return "an.resolved_sequence IS NULL"
	}
	return "(an.resolved_sequence IS NULL OR an.resolved_sequence > " + number(v.asOf) + ")"
}

// matchingAnomaly matches an anomaly that names the filter's node, or whose container or node has a matching posting.
func (s *statement) matchingAnomaly() string {
	match := `EXISTS (SELECT FROM containers c WHERE c.name = an.container AND c.cluster = an.cluster
		AND ` + s.hasMatchingPosting(isPostingFor("c.id")) + `)`
	switch {
	case s.ByOwner():
	case s.Label == nil:
		match += " OR " + s.isNode("an.node")
	default:
		match += ` OR (an.container = '' AND EXISTS (SELECT FROM nodes n JOIN journal j ON j.node = n.id JOIN postings p USING (sequence)
			WHERE n.name = an.node AND n.cluster = an.cluster AND p.container = 0 AND ` + append(s.matchingPosting(), s.recorded("p.sequence")).String() + `))`
	}
	return "(" + match + ")"
}

// anomalies returns the anomalies an that the rest of a statement selects, as they are now.
func (s *statement) anomalies(rest, acknowledged string) ([]report.Anomaly, error) {
	rows, err := collect(s, `SELECT an.id, an.cluster, an.kind, an.time, an.cause_source, an.cause_id, an.cause_sequence, an.raised_sequence,
			coalesce(an.resolved_sequence, 0), an.node, an.container, an.requested, an.applied, an.shortfall, an.lost, an.reason, `+acknowledged+`
		FROM anomalies an WHERE `+rest, func(a *report.Anomaly) []any {
		return []any{
			&a.ID, &a.Cluster, &a.Kind, s.asTime(&a.Time), &a.Cause.Source, &a.Cause.ID, &a.Cause.Sequence, &a.RaisedSequence,
			&a.ResolvedSequence, &a.Node, &a.Container, &a.Requested, &a.Applied, &a.Shortfall, &a.Lost, &a.Reason, &a.Acknowledged,
		}
	})
	for i, a := range rows {
		rows[i].Resolved, rows[i].Sentence = a.ResolvedSequence != 0, a.Explain()
	}
	return rows, err
}

func anomalyAsOf(a report.Anomaly, sequence int64) report.Anomaly {
	if a.ResolvedSequence > sequence {
		a.Resolved, a.ResolvedSequence = false, 0
	}
	return a
}

// ChangeCursor is a place in the order of anomalies' changes: by record, those resolved before those raised, then by id.
// It is the same on every replay. The zero value is before them all.
type ChangeCursor struct {
	Sequence int64  `json:"sequence"`
	Raised   bool   `json:"raised"`
	ID       string `json:"id"`
}

// CursorOf returns the place of the change that left an anomaly as it is.
func CursorOf(a *report.Anomaly) ChangeCursor {
	return ChangeCursor{cmp.Or(a.ResolvedSequence, a.RaisedSequence), !a.Resolved, a.ID}
}

const raisedColumn, resolvedColumn = "an.raised_sequence", "an.resolved_sequence"

// changedAfter matches the anomalies an whose change in one of the two columns is after a place.
func (s *statement) changedAfter(column string, after ChangeCursor) string {
	const beforeEveryID, afterEveryID = "", "~"
	id := after.ID
	if column == resolvedColumn && after.Raised {
		id = afterEveryID
	} else if column == raisedColumn && !after.Raised {
		id = beforeEveryID
	}
	return column + ` IS NOT NULL AND (` + column + `, an.id) > (` + number(after.Sequence) + `, ` + s.text(id) + `)`
}

// CountAnomalyChanges returns how many changes there are after a place.
func (v *View) CountAnomalyChanges(after ChangeCursor) (count int64, err error) {
	s := v.statement()
	err = s.one(`SELECT (SELECT count(*) FROM anomalies an WHERE `+s.changedAfter(resolvedColumn, after)+`)
		+ (SELECT count(*) FROM anomalies an WHERE `+s.changedAfter(raisedColumn, after)+`)`, &count)
	return count, err
}

// AnomalyChanges returns up to limit changes after a place, each as the anomaly was just after it.
func (v *View) AnomalyChanges(after ChangeCursor, limit int) ([]report.Anomaly, error) {
	s := v.statement()
	read := func(column string) ([]report.Anomaly, error) {
		return s.anomalies(s.changedAfter(column, after)+` ORDER BY `+column+`, an.id LIMIT `+number(limit), "false")
	}
	changes, err := read(resolvedColumn)
	if err != nil {
		return nil, err
	}
	raised, err := read(raisedColumn)
	for _, a := range raised {
		changes = append(changes, anomalyAsOf(a, a.RaisedSequence))
	}
	// Each half is in order, and the resolved come first.
	slices.SortStableFunc(changes, func(a, b report.Anomaly) int { return cmp.Compare(CursorOf(&a).Sequence, CursorOf(&b).Sequence) })
	return changes[:min(len(changes), limit)], err
}
