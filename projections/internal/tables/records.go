package tables

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// recordEntries holds the dictionary entries of one record.
type recordEntries struct {
	origin, node, reason *entry
	container            string
}

func (p *Preparer) useRecord(record *Record, effect *ledger.Effect) recordEntries {
	own := recordEntries{node: noEntry, reason: noEntry}
	origin := originKey{cluster: record.Cluster, sender: record.Sender}
	if about := record.Event; about != nil {
		origin.source, origin.importID = about.Source, about.Import
		if about.Type == events.ContainerReleased && about.Data.Reason != "" && effect.Outcome == ledger.Applied {
			own.reason = p.reasons.use(reasonKey{record.Cluster, about.Data.Reason})
		}
		if effect.Voided.Event != nil {
			about = effect.Voided.Event
		}
		switch subject := about.About(); subject {
		case events.AboutContainer:
			own.container = about.Data.Container
		case events.AboutNode:
			own.node = useName(p.nodes, record.Cluster, about.Data.Node)
		default:
			origin.ofFacts = subject == events.AboutFact
		}
	}
	own.origin = p.origins.use(origin)
	return own
}

type originChange struct {
	id                                   int32
	records, firstSequence, lastSequence int64
	firstTime, lastTime                  int64 // the first is after the last if no event was applied
}

const (
	recordColumns = "sequence, time, recorded_at, skipped, voids, about_node, origin, reason, follows, container_name, outcome, " +
		"identity, type, inferred, name, " + mainPostingColumns
	settingsColumns = "sequence, time, cluster, kind, label, queue, value"
	anomalyColumns  = "id, cluster, kind, time, cause_source, cause_id, cause_sequence, raised_sequence, node, container, reason, " +
		"requested, applied, shortfall, lost"
)

type resolution struct {
	anomaly  string
	sequence int64
}

// recordRow holds what a record's row has beyond the record and its effect.
type recordRow struct {
	time, container      int64
	origin, node, reason int32
	containerName        string
	main                 postingRow
}

func (r *recordRow) write(row *encoder, record *Record, effect *ledger.Effect) {
	row.bigint(record.Sequence).bigint(r.time).bigint(record.RecordedAt).bigintUnless(0, record.Offset+1-record.Sequence).
		bigintUnless(0, effect.Voided.Sequence).integerOrNull(r.node).integer(r.origin).integerOrNull(r.reason)
	if r.container == record.Sequence {
		row.null().text(r.containerName)
	} else {
		row.bigintUnless(0, r.container).null()
	}
	row.textUnless(string(ledger.Applied), string(effect.Outcome))
	if e := record.Event; e == nil {
		row.null().null().null().null()
	} else {
		row.integerOrNull(record.identity).text(string(e.Type)).trueOrNull(e.Inferred).textUnless("", e.Data.Name)
	}
	r.main.writeAsMain(row)
}

// addConsequences adds all that a record brings but its row and its postings.
func (b *Batch) addConsequences(record *Record, effect *ledger.Effect, origin int32) {
	b.count(record, effect)
	b.countOrigin(record, effect, origin)
	if effect.Outcome == ledger.Applied {
		b.addUnposted(record, effect)
	}
	for _, id := range effect.Resolved {
		b.resolutions = append(b.resolutions, resolution{id, record.Sequence})
	}
	for i := range effect.Raised {
		b.addAnomaly(record, &effect.Raised[i])
	}
}

func (b *Batch) countOrigin(record *Record, effect *ledger.Effect, origin int32) {
	change := b.origins[origin]
	if change == nil {
		change = &originChange{id: origin, firstSequence: record.Sequence, firstTime: math.MaxInt64, lastTime: -1}
		b.origins[origin] = change
	}
	change.records++
	change.lastSequence = record.Sequence
	if effect.Outcome != ledger.Applied || record.Event.Type == events.EventVoided || record.Event.About() == events.AboutFact {
		return
	}
	at := record.Event.Time.UnixMilli()
	change.firstTime, change.lastTime = min(change.firstTime, at), max(change.lastTime, at)
}

// addUnposted keeps what an applied event says that no posting does.
func (b *Batch) addUnposted(record *Record, effect *ledger.Effect) {
	var kind, label, queue, value string
	switch e, data, about := record.Event, &record.Event.Data, record.Event.About(); {
	case about == events.AboutFact:
		b.addFact(record.Sequence, e)
		return
	case e.Type == events.LabelConfigured:
		kind, label, value = "exclusive", *data.Label, strconv.FormatBool(*data.Exclusive)
	case e.Type == events.QueueConfigured:
		kind, label, queue, value = "share", *data.Label, *data.Queue, string(data.Share)
	case about == events.AboutCalculator:
		kind, value = "calculator", data.Calculator
	case about == events.AboutNode && data.Label != nil && len(effect.Postings) == 0:
		kind, label = "mention", *data.Label
	default:
		return
	}
	b.rows("settings", settingsColumns).row().bigint(record.Sequence).bigint(record.Event.Time.UnixMilli()).text(record.Cluster).
		text(kind).text(label).text(queue).text(value)
}

func (b *Batch) addFact(sequence int64, e *events.Event) {
	var index events.Index
	if indexed, ok := e.Fact.(events.Indexed); ok {
		index = indexed.Index()
	}
	b.rows("facts", "sequence, time, since, until, cluster, type, key").row().bigint(sequence).bigint(e.Time.UnixMilli()).
		bigint(max(index.From.UnixMilli(), 0)).bigint(max(index.To.UnixMilli(), 0)).text(e.Cluster).text(string(e.Type)).text(index.Key)
}

func (b *Batch) addAnomaly(record *Record, a *ledger.Anomaly) {
	rows := b.rows("anomalies", anomalyColumns)
	rows.row().text(a.ID).text(record.Cluster).text(string(a.Kind)).bigint(a.Time).text(a.Cause.Source).text(a.Cause.ID).
		bigint(a.Cause.Sequence).bigint(record.Sequence).text(a.Node).text(a.Container).text(a.Reason)
	for _, amounts := range []*resources.Resources{a.Requested, a.Applied, a.Shortfall, a.Lost} {
		if amounts == nil {
			rows.null()
			continue
		}
		text, _ := amounts.MarshalJSON() // The names came from valid JSON.
		rows.jsonb(string(text))
	}
}

func (b *Batch) queueRecordChanges(u *updates) {
	queue(u, `UPDATE anomalies a SET resolved_sequence = r.sequence FROM unnest($1::text[], $2::bigint[]) r (id, sequence) WHERE a.id = r.id`,
		b.resolutions, texts(func(r resolution) string { return r.anomaly }), bigints(func(r resolution) int64 { return r.sequence }))
	queue(u, `UPDATE origins o SET records = o.records + c.records,
			first_sequence = coalesce(o.first_sequence, c.first_sequence), last_sequence = c.last_sequence,
			first_time = least(o.first_time, CASE WHEN c.first_time <= c.last_time THEN c.first_time END),
			last_time = greatest(o.last_time, CASE WHEN c.first_time <= c.last_time THEN c.last_time END)
		FROM unnest($1::integer[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
			c (id, records, first_sequence, last_sequence, first_time, last_time)
		WHERE o.id = c.id`, slices.Collect(maps.Values(b.origins)),
		integers(func(c *originChange) int32 { return c.id }), bigints(func(c *originChange) int64 { return c.records }),
		bigints(func(c *originChange) int64 { return c.firstSequence }), bigints(func(c *originChange) int64 { return c.lastSequence }),
		bigints(func(c *originChange) int64 { return c.firstTime }), bigints(func(c *originChange) int64 { return c.lastTime }))
}
