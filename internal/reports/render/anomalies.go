package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Anomalies shows each anomaly as a sentence.
var Anomalies = View[report.Anomaly]{
	title: "Anomalies", empty: "No anomaly matches.",
	cluster: anomalyCluster, table: anomaliesTable, fields: anomalyFields,
}

func anomalyCluster(a report.Anomaly) string { return a.Cluster }

// explain says what an anomaly means, in one safe line.
func explain(a report.Anomaly) string {
	holder := "container " + a.Container
	if a.Container == "" {
		holder = "node " + a.Node
	}
	var text string
	switch a.Kind {
	case "clamped":
		text = fmt.Sprintf("Asked to take %s from %s, which could give %s: short by %s.",
			describe(a.Requested), holder, cmp.Or(describe(a.Applied), "none of it"), describe(a.Shortfall))
	case "overcommitted":
		text = fmt.Sprintf("Node %s has more allocated than its capacity, by %s.", a.Node, describe(a.Shortfall))
	case "unknown_node":
		text = fmt.Sprintf("Node %s was not present, so no capacity changed.", a.Node)
	case "unknown_container":
		text = fmt.Sprintf("Container %s had not begun, so the books did not change.", a.Container)
	case "already_released":
		text = fmt.Sprintf("Container %s had already been released, so the books did not change.", a.Container)
	case "node_lost":
		text = fmt.Sprintf("Container %s (%s) stopped counting when node %s was removed.", a.Container, cmp.Or(describe(a.Lost), "empty"), a.Node)
	case "conflict":
		text = fmt.Sprintf("Source %s sent id %s again with other content; the first stands.", a.Cause.Source, a.Cause.ID)
	case "rejected":
		text = fmt.Sprintf("The record was refused: %s.", a.Reason)
	default:
		text = fmt.Sprintf("It concerns %s.", holder)
	}
	return Escape(text)
}

// announce says that a record raised or resolved an anomaly.
func announce(a report.Anomaly) string {
	if a.Resolved {
		return fmt.Sprintf("Resolved %s: %s", Escape(a.Kind), explain(a))
	}
	return fmt.Sprintf("Raised %s: %s", Escape(a.Kind), explain(a))
}

func anomaliesTable(p *page, result *report.Result[report.Anomaly]) {
	rows := result.Rows
	p.table([]column{
		words("TIME", rows, func(a report.Anomaly) string { return p.time(a.Time) }),
		words("CLUSTER", rows, anomalyCluster).when(p.cluster == ""),
		words("KIND", rows, func(a report.Anomaly) string { return a.Kind }),
		figures("CAUSE", rows, func(a report.Anomaly) string { return sequence(a.Cause.Sequence) }),
		figures("RESOLVED BY", rows, func(a report.Anomaly) string { return sequence(a.ResolvedSequence) }).ifAny().or("open"),
		words("WHAT HAPPENED", rows, explain),
	}, nil)
	p.line("\n%s. `allocledger history --sequence CAUSE` shows the event behind one.", tally(kindCounts(rows)))
}

func kindCounts(rows []report.Anomaly) map[string]int64 {
	counts := map[string]int64{}
	for _, a := range rows {
		counts[a.Kind]++
	}
	return counts
}

// AnomalyKinds shows how many anomalies of each kind there are, with the first as an example.
var AnomalyKinds = View[report.Anomaly]{
	title: "Open anomalies", empty: "None.",
	cluster: anomalyCluster, table: anomalyKindsTable, fields: anomalyFields,
}

func anomalyKindsTable(p *page, result *report.Result[report.Anomaly]) {
	counts := kindCounts(result.Rows)
	kinds := slices.Sorted(maps.Keys(counts))
	p.table([]column{
		words("KIND", kinds, func(kind string) string { return kind }),
		figures("OPEN", kinds, func(kind string) string { return count(counts[kind]) }),
		words("FOR EXAMPLE", kinds, func(kind string) string {
			return explain(result.Rows[slices.IndexFunc(result.Rows, func(a report.Anomaly) bool { return a.Kind == kind })])
		}),
	}, nil)
}

func anomalyFields(p *page, rows []report.Anomaly) []field[report.Anomaly] {
	return slices.Concat([]field[report.Anomaly]{
		textField("id", func(a report.Anomaly) string { return a.ID }),
		textField("cluster", anomalyCluster),
		textField("kind", func(a report.Anomaly) string { return a.Kind }),
		timeField(p, "time", func(a report.Anomaly) time.Time { return a.Time }),
		boolField("resolved", func(a report.Anomaly) bool { return a.Resolved }),
		textField("node", func(a report.Anomaly) string { return a.Node }),
		textField("container", func(a report.Anomaly) string { return a.Container }),
		textField("cause_source", func(a report.Anomaly) string { return a.Cause.Source }),
		textField("cause_id", func(a report.Anomaly) string { return a.Cause.ID }),
		sequenceField("cause_sequence", func(a report.Anomaly) int64 { return a.Cause.Sequence }),
		sequenceField("raised_sequence", func(a report.Anomaly) int64 { return a.RaisedSequence }),
		sequenceField("resolved_sequence", func(a report.Anomaly) int64 { return a.ResolvedSequence }),
		textField("reason", func(a report.Anomaly) string { return a.Reason }),
	}, amountFields(rows,
		book[report.Anomaly]{"requested", func(a report.Anomaly) report.Amounts { return a.Requested }},
		book[report.Anomaly]{"applied", func(a report.Anomaly) report.Amounts { return a.Applied }},
		book[report.Anomaly]{"shortfall", func(a report.Anomaly) report.Amounts { return a.Shortfall }},
		book[report.Anomaly]{"lost", func(a report.Anomaly) report.Amounts { return a.Lost }},
	))
}
