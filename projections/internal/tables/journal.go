package tables

import (
	"strconv"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/journal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// recordSlots holds the dictionary entries of one record.
type recordSlots struct{ origin, container, node *slot }

func (p *Preparer) useRecord(record *Record, effect *ledger.Effect) recordSlots {
	slots := recordSlots{container: noSlot, node: noSlot}
	origin := originKey{cluster: record.Cluster, sender: record.Sender}
	if about := record.Event; about != nil {
		origin.source, origin.importID = about.Source, about.Import
		if effect.Voided.Event != nil {
			about = effect.Voided.Event
		}
		if slots.container = useName(p.containers, record.Cluster, about.Data.Container); slots.container == noSlot {
			slots.node = useName(p.nodes, record.Cluster, about.Data.Node)
		}
	}
	slots.origin = p.origins.use(origin)
	return slots
}

// recordTables gathers what a batch's records add to the tables, postings apart.
type recordTables struct {
	journal, settings, anomalies *copyRows
	origins                      map[int64]*originChange
	resolvedIDs                  []string
	resolvedBy                   []int64
}

type originChange struct {
	records, firstSequence, lastSequence int64
	firstTime, lastTime                  *int64
}

func newRecordTables(records []Record) *recordTables {
	const bytesBesideRecord = 190
	journalBytes := 0
	for i := range records {
		journalBytes += len(records[i].Bytes) + bytesBesideRecord
	}
	return &recordTables{
		journal: newCopyRows("journal",
			"sequence, kafka_offset, recorded_at, container, voids, node, origin, outcome, hash, record, time, identity, type, name", journalBytes),
		settings: newCopyRows("settings", "sequence, time, cluster, kind, label, queue, value", 0),
		anomalies: newCopyRows("anomalies", "id, cluster, kind, time, cause_source, cause_id, cause_sequence, raised_sequence, "+
			"node, container, reason, requested, applied, shortfall, lost", 0),
		origins: map[int64]*originChange{},
	}
}

func (t *recordTables) add(record *Record, effect *ledger.Effect, ids recordSlots) {
	t.journal.row().bigint(record.Sequence).bigint(record.Offset).bigint(record.RecordedAt).bigintOrNull(ids.container.id).
		bigintOrNull(effect.Voided.Sequence).integerOrNull(ids.node.id).integer(ids.origin.id).text(string(effect.Outcome)).
		bytea(record.Hash[:]).bytea(record.Bytes)
	if e := record.Event; e == nil {
		t.journal.bigint(record.RecordedAt).null().null().null()
	} else {
		t.journal.bigint(e.Time.UnixMilli()).bigint(journal.IdentityHash(ledger.IdentityOf(e))).text(string(e.Type)).textOrNull(e.Data.Name)
	}
	t.countOrigin(record, effect, ids.origin.id)
	if effect.Outcome == ledger.Applied {
		t.addSetting(record, effect)
	}
	for _, id := range effect.Resolved {
		t.resolvedIDs, t.resolvedBy = append(t.resolvedIDs, id), append(t.resolvedBy, record.Sequence)
	}
	for i := range effect.Raised {
		t.addAnomaly(record, &effect.Raised[i])
	}
}

func (t *recordTables) countOrigin(record *Record, effect *ledger.Effect, origin int64) {
	change := t.origins[origin]
	if change == nil {
		change = &originChange{firstSequence: record.Sequence}
		t.origins[origin] = change
	}
	change.records++
	change.lastSequence = record.Sequence
	if effect.Outcome != ledger.Applied || record.Event.Type == events.EventVoided {
		return
	}
	at := record.Event.Time.UnixMilli()
	if change.firstTime == nil {
		change.firstTime, change.lastTime = new(at), new(at)
	}
	*change.firstTime, *change.lastTime = min(*change.firstTime, at), max(*change.lastTime, at)
}

func (t *recordTables) addSetting(record *Record, effect *ledger.Effect) {
	var kind, label, queue, value string
	switch data := &record.Event.Data; {
	case data.Exclusive != nil:
		kind, label, value = "exclusive", *data.Label, strconv.FormatBool(*data.Exclusive)
	case data.Share != "":
		kind, label, queue, value = "share", *data.Label, *data.Queue, string(data.Share)
	case data.Calculator != "":
		kind, value = "calculator", data.Calculator
	case data.Label != nil && data.Node != "" && data.Container == "" && len(effect.Postings) == 0:
		kind, label = "mention", *data.Label
	default:
		return
	}
	t.settings.row().bigint(record.Sequence).bigint(record.Event.Time.UnixMilli()).text(record.Cluster).
		text(kind).text(label).text(queue).text(value)
}

func (t *recordTables) addAnomaly(record *Record, a *ledger.Anomaly) {
	t.anomalies.row().text(a.ID).text(record.Cluster).text(string(a.Kind)).bigint(a.Time).text(a.Cause.Source).text(a.Cause.ID).
		bigint(a.Cause.Sequence).bigint(record.Sequence).text(a.Node).text(a.Container).text(a.Reason)
	for _, amounts := range []*resources.Resources{a.Requested, a.Applied, a.Shortfall, a.Lost} {
		if amounts == nil {
			t.anomalies.null()
			continue
		}
		text, _ := amounts.MarshalJSON() // The names came from valid JSON.
		t.anomalies.jsonb(string(text))
	}
}

func (t *recordTables) addTo(batch *Batch) {
	batch.copies = append(batch.copies, t.journal, t.settings, t.anomalies)
	if len(t.resolvedIDs) > 0 {
		batch.afterCopies.Queue(`UPDATE anomalies a SET resolved_sequence = r.sequence
			FROM unnest($1::text[], $2::bigint[]) r (id, sequence) WHERE a.id = r.id`, t.resolvedIDs, t.resolvedBy)
	}
	for id, change := range t.origins {
		batch.afterCopies.Queue(`UPDATE origins SET records = records + $2, first_sequence = coalesce(first_sequence, $3),
			last_sequence = $4, first_time = least(first_time, $5), last_time = greatest(last_time, $6) WHERE id = $1`,
			id, change.records, change.firstSequence, change.lastSequence, change.firstTime, change.lastTime)
	}
}
