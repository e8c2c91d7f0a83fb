package render

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Status writes the state of the ledger and what it has heard from each cluster.
func Status(w io.Writer, status *report.Status, zone *time.Location) error {
	p := pageIn(zone)
	p.line("Ledger %s (times in %s)\n", Escape(status.Version), zone)
	p.fact("Sequence", fmt.Sprint(status.Sequence))
	p.fact("Head hash", Escape(status.HeadHash))
	p.fact("Last recorded", p.time(status.RecordedAt))
	p.fact("Lag", cmp.Or(optional(status.Lag, func(lag int64) string { return Count(lag, "record") }), unknown))
	p.fact("Projector", Escape(status.Projector))
	p.fact("Rules", rulesInWords(status.Rules))
	p.fact("Topics", Escape(joinGiven(", ", status.Topics.Events, status.Topics.Anomalies)))
	p.fact("Kafka", Escape(status.Kafka))
	p.fact("Postgres", Escape(status.Postgres))
	for _, problem := range status.Problems {
		p.fact("PROBLEM", Escape(problem))
	}
	p.line("")
	if len(status.Clusters) == 0 {
		p.nothing("")
	} else {
		clustersTable(p, status.Clusters)
		sourcesTable(p, status.Clusters)
	}
	return p.flush(w)
}

func rulesInWords(rules report.Rules) string {
	switch {
	case rules.Unknown > 0:
		return fmt.Sprintf("%d; a record asks for %d, which this server does not know: upgrade it", rules.Log, rules.Unknown)
	case rules.Log < rules.Program:
		return fmt.Sprintf("%d, older than the program's %d; the API adopts those when needed, as does `allocledger record rules.adopted`", rules.Log, rules.Program)
	case rules.Log == 0: // The server is older than versions.
		return ""
	}
	return fmt.Sprint(rules.Log)
}

func clustersTable(p *page, clusters []report.ClusterStatus) {
	p.table([]column{
		words("CLUSTER", clusters, func(c report.ClusterStatus) string { return c.Cluster }).or("<none>"),
		words("FIRST EVENT", clusters, func(c report.ClusterStatus) string { return p.time(c.FirstTime) }),
		words("LAST EVENT", clusters, func(c report.ClusterStatus) string { return p.time(c.LastTime) }),
		words("OPEN ANOMALIES", clusters, func(c report.ClusterStatus) string { return tally(c.OpenAnomalies) }).or("none"),
	}, nil)
}

func sourcesTable(p *page, clusters []report.ClusterStatus) {
	type line struct {
		cluster string
		report.SourceStatus
	}
	var lines []line
	for _, c := range clusters {
		for _, source := range c.Sources {
			lines = append(lines, line{c.Cluster, source})
		}
	}
	p.line("")
	p.table([]column{
		words("CLUSTER", lines, func(l line) string { return l.cluster }).or("<none>"),
		words("SOURCE", lines, func(l line) string { return l.Source }).or("<none>"),
		figures("RECORDS", lines, func(l line) string { return count(l.Records) }),
		figures("LAST SEQUENCE", lines, func(l line) string { return sequence(l.Sequence) }),
		words("ITS TIME", lines, func(l line) string { return p.time(l.Time) }),
		words("RECORDED", lines, func(l line) string { return p.time(l.RecordedAt) }),
	}, nil)
}

var outcomeMeanings = map[string]string{
	"applied":         "applied",
	"duplicate":       "a duplicate of an event that stands, so nothing changed",
	"conflict":        "in conflict with an event that stands, so nothing changed",
	"rejected":        "rejected, so nothing changed",
	"stays_void":      "the repeat of a voided event, so nothing changed",
	"nothing_to_void": "a void of no standing event, so nothing changed",
}

// Receipt says what became of an event.
func Receipt(w io.Writer, event *events.Event, receipt report.Receipt, zone *time.Location) error {
	p := pageIn(zone)
	p.line("Recorded %s at %s (%s) as sequence %d: %s.", event.Type, p.time(event.Time), zone, receipt.Sequence,
		cmp.Or(outcomeMeanings[receipt.Outcome], Escape(receipt.Outcome)))
	p.line("Its source is %s and its id is %s.", Escape(event.Source), Escape(event.ID))
	for _, anomaly := range receipt.Anomalies {
		p.line("%s", announce(anomaly))
	}
	return p.flush(w)
}

// Voided says which events were voided, or would be.
func Voided(w io.Writer, voided *report.Voided, zone *time.Location) error {
	p, rows := pageIn(zone), voided.Rows
	if voided.Events == 0 {
		p.line("No standing event matches as of sequence %d, so there is nothing to void.", voided.Sequence)
		return p.flush(w)
	}
	verb := "Would void"
	if voided.Done {
		verb = "Voided"
	}
	p.line("%s %s as of sequence %d: %s.\n", verb, Count(voided.Events, "event"), voided.Sequence, tally(voided.Types))
	p.table([]column{
		figures("SEQUENCE", rows, func(r report.Record) string { return sequence(r.Sequence) }),
		words("TIME ("+zone.String()+")", rows, func(r report.Record) string { return p.time(r.Time) }),
		words("TYPE", rows, func(r report.Record) string { return r.Type }),
		words("SOURCE", rows, func(r report.Record) string { return r.Source }),
		words("ID", rows, func(r report.Record) string { return r.ID }),
		words("DATA", rows, func(r report.Record) string { return dataList(r.Data) }),
	}, nil)
	if more := voided.Events - int64(len(rows)); more > 0 {
		p.line("and %s, which `allocledger history` lists with the same filters.", Count(more, "older event"))
	}
	if !voided.Done {
		p.line("\nNothing has changed. Run this again with --yes to go ahead.")
	}
	return p.flush(w)
}

// Replay writes the result of a verify or a rebuild.
func Replay(w io.Writer, replay *report.Replay) error {
	p := pageIn(time.UTC)
	for _, difference := range replay.Differences {
		p.line("Difference in %s: %s", Escape(difference.Table), Escape(difference.Detail))
	}
	switch same := len(replay.Differences) == 0; {
	case replay.Switched && same:
		p.line("Rebuilt from the log and switched. The old tables held the same.")
	case replay.Switched:
		p.line("Rebuilt from the log and switched. The new tables follow the log where the old ones differed.")
	case same:
		p.line("Verified: the journal, its hash chain and every derived table agree with the log.")
	}
	p.fact("Sequence", fmt.Sprint(replay.Sequence))
	p.fact("Head hash", Escape(replay.HeadHash))
	if len(replay.Differences) == 0 && replay.Sequence > 0 {
		p.fact("Check later", fmt.Sprintf("allocledger verify --expect %d:%s", replay.Sequence, Escape(replay.HeadHash)))
	}
	return p.flush(w)
}
