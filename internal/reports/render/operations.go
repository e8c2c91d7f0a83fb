package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

// Status writes the state of the ledger and what it has heard from each cluster.
func Status(w io.Writer, status *report.Status, zone *time.Location) error {
	p := &Page{zone: zone}
	p.Line("Ledger %s (times in %s)\n", Escape(status.Version), zone)
	p.Fact("Sequence", fmt.Sprint(status.Sequence))
	p.Fact("Head hash", status.HeadHash)
	p.Fact("Last recorded", p.Time(status.RecordedAt))
	p.Fact("Lag", cmp.Or(If(status.Lag != nil, Count(*cmp.Or(status.Lag, new(int64)), "record")), Unknown))
	p.Fact("Projector", status.Projector)
	p.Fact("Rules", rulesInWords(status.Rules))
	p.Fact("Topics", Join(", ", status.Topics.Events, status.Topics.Anomalies))
	if token := status.Token; token != nil {
		p.Fact("Token", Join("; ", token.Name, "role "+token.Role, Named("clusters", Join(", ", token.Clusters...)), Named("teams", Join(", ", token.Teams...))))
	}
	p.Fact("Kafka", status.Kafka)
	p.Fact("Postgres", status.Postgres)
	for _, problem := range status.Problems {
		p.Fact("PROBLEM", problem)
	}
	p.Line("")
	if len(status.Clusters) == 0 {
		p.Nothing("")
	} else {
		clustersTable(p, status.Clusters)
		sourcesTable(p, status.Clusters)
	}
	return p.Flush(w)
}

func clustersTable(p *Page, clusters []report.ClusterStatus) {
	p.Table([]Column{
		Words("CLUSTER", clusters, func(c report.ClusterStatus) string { return c.Cluster }).Or(report.None),
		Words("FIRST EVENT", clusters, func(c report.ClusterStatus) string { return p.Time(c.FirstTime) }),
		Words("LAST EVENT", clusters, func(c report.ClusterStatus) string { return p.Time(c.LastTime) }),
		Words("OPEN ANOMALIES", clusters, func(c report.ClusterStatus) string { return Tally(c.OpenAnomalies) }).Or("none"),
	}, nil)
}

func sourcesTable(p *Page, clusters []report.ClusterStatus) {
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
	p.Line("")
	p.Table([]Column{
		Words("CLUSTER", lines, func(l line) string { return l.cluster }).Or(report.None),
		Words("SOURCE", lines, func(l line) string { return l.Source }).Or(report.None),
		Figures("RECORDS", lines, func(l line) string { return Whole(l.Records) }),
		Figures("LAST SEQUENCE", lines, func(l line) string { return fmt.Sprint(l.Sequence) }),
		Words("ITS TIME", lines, func(l line) string { return p.Time(l.Time) }),
		Words("RECORDED", lines, func(l line) string { return p.Time(l.RecordedAt) }),
	}, nil)
}

var outcomeMeanings = map[string]string{
	"applied":         "applied",
	"duplicate":       "a duplicate of an event that stands, so nothing changed",
	"conflict":        "in conflict with an event that stands, so nothing changed",
	"rejected":        "rejected, so nothing changed",
	"stays_void":      "the repeat of a voided event, so nothing changed",
	"superseded":      "kept out of the books, since a newer input tells it otherwise",
	"nothing_to_void": "a void of no standing event, so nothing changed",
}

// Receipt says what became of an event.
func Receipt(w io.Writer, event *events.Event, receipt report.Receipt, zone *time.Location) error {
	p := &Page{zone: zone}
	p.Line("Recorded %s at %s (%s) as sequence %d: %s.", event.Type, p.Time(event.Time), zone, receipt.Sequence,
		cmp.Or(outcomeMeanings[receipt.Outcome], Escape(receipt.Outcome)))
	p.Line("Its source is %s and its id is %s.", Escape(event.Source), Escape(event.ID))
	for _, anomaly := range receipt.Anomalies {
		p.Line("%s", Announce(anomaly))
	}
	return p.Flush(w)
}

// Voided says which events were voided, or would be.
func Voided(w io.Writer, voided *report.Voided) error {
	p := NewPage(report.Frame{Zone: voided.Zone}, report.Money{})
	verb := "Would void"
	if voided.Done {
		verb = "Voided"
	}
	switch {
	case voided.Events > 0:
		p.Line("%s %s as of sequence %d: %s.\n", verb, Count(voided.Events, "event"), voided.Sequence, Escape(Tally(voided.Types)))
		voidedTable(p, voided)
	case voided.Withdrawn:
		p.Line("%s the import as of sequence %d. It has no standing event that another import does not hold too.", verb, voided.Sequence)
	default:
		p.Line("No standing event matches as of sequence %d, so there is nothing to void.", voided.Sequence)
		return p.Flush(w)
	}
	if voided.Restored > 0 {
		p.Line("\nRestored from the other imports: %s.", Count(voided.Restored, "event"))
	}
	if voided.Unended != "" {
		p.Line("\nWithout this end, container %s counts until it gets another.", Escape(voided.Unended))
	}
	p.Line("\nChange in usage (months in %s):%s", p.zone, If(len(voided.Usage) == 0, " none"))
	for _, month := range voided.Usage {
		p.Line("  %s", Escape(MonthChange(month)))
	}
	if len(voided.ClosedMonths) > 0 {
		p.Line("\nClosed: %s.", Touches(voided.ClosedMonths))
	}
	if !voided.Done {
		p.Line("\nNothing has changed. Run this again with --yes to go ahead.")
	}
	return p.Flush(w)
}

// Touches says what a change means for some closed months.
func Touches(months []string) string {
	return "this touches " + strings.Join(months, ", ") + ", which the next statement will adjust"
}

// MonthChange writes a change such as "2026-03: -200 core-hours, +4 GPU-hours".
func MonthChange(change report.MonthChange) string {
	return change.Month + ": " + strings.Join(report.Map(report.ResourcesIn(change.Seconds), func(r report.Resource) string {
		hours := r.Hours(change.Seconds)
		return decimal.Format(hours, decimal.PlacesFor(hours), true) + " " + r.Units().Hours
	}), ", ")
}

func voidedTable(p *Page, voided *report.Voided) {
	rows := voided.Rows
	p.Table([]Column{
		Figures("SEQUENCE", rows, func(r report.Record) string { return fmt.Sprint(r.Sequence) }),
		Words("TIME ("+p.zone.String()+")", rows, func(r report.Record) string { return p.Time(r.Time) }),
		Words("TYPE", rows, func(r report.Record) string { return r.Type }),
		Words("SOURCE", rows, func(r report.Record) string { return r.Source }),
		Words("ID", rows, func(r report.Record) string { return r.ID }),
		Words("DATA", rows, func(r report.Record) string { return DataList(r.Data) }),
	}, nil)
	if more := voided.Events - int64(len(rows)); more > 0 {
		p.Line("and %s.", Count(more, "older event"))
	}
}

// Replay writes the result of a verify or a rebuild.
func Replay(w io.Writer, replay *report.Replay) error {
	p := &Page{zone: time.UTC}
	for _, difference := range replay.Differences {
		p.Line("Difference in %s: %s", Escape(difference.Table), Escape(difference.Detail))
	}
	switch same := len(replay.Differences) == 0; {
	case replay.Switched && same:
		p.Line("Rebuilt from the log and switched. The old tables held the same.")
	case replay.Switched:
		p.Line("Rebuilt from the log and switched. The new tables follow the log where the old ones differed.")
	case same:
		p.Line("Verified: the journal, its hash chain and every derived table agree with the log.")
	}
	p.Fact("Sequence", fmt.Sprint(replay.Sequence))
	p.Fact("Head hash", replay.HeadHash)
	if len(replay.Differences) == 0 && replay.Sequence > 0 {
		p.Fact("Check later", fmt.Sprintf("allocledger verify --expect %d:%s", replay.Sequence, Escape(replay.HeadHash)))
	}
	return p.Flush(w)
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
