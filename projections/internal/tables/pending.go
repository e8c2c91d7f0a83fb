package tables

import (
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
)

// pending remembers what one batch says of identities and containers, until it has committed. It holds records as
// bytes: decoded, they would take three times the memory, and most of the garbage collector's time.
type pending struct {
	through     int64 // its last sequence
	records     []pendingRecord
	byIdentity  map[int64]int32 // the last record with an identity's hash, counting from 1
	byContainer map[int64]int32 // likewise, of those that count for a container
	voided      map[int64]bool
	raised      map[recall.Name][]recall.OpenAnomaly // by container
	resolved    map[string]bool
	placements  []placement
}

type pendingRecord struct {
	bytes                       []byte
	sequence                    int64
	conflicted                  bool
	sameIdentity, sameContainer int32 // the record before
}

// placement is a posting for a container on a node.
type placement struct {
	container         string
	node, since, time int64
	sign              int16
}

func newPending(records int) *pending {
	return &pending{
		records: make([]pendingRecord, 0, records), placements: make([]placement, 0, records),
		byIdentity: make(map[int64]int32, records), byContainer: make(map[int64]int32, records),
		voided: map[int64]bool{}, raised: map[recall.Name][]recall.OpenAnomaly{}, resolved: map[string]bool{},
	}
}

func (p *pending) addRecord(record *Record, effect *ledger.Effect, container int64) {
	p.through = record.Sequence
	for _, id := range effect.Resolved {
		p.resolved[id] = true
	}
	for i := range effect.Raised {
		if a := &effect.Raised[i]; a.Container != "" {
			name := recall.Name{Cluster: record.Cluster, Name: a.Container}
			p.raised[name] = append(p.raised[name], recall.OpenAnomaly{ID: a.ID, Kind: string(a.Kind), CauseSequence: a.Cause.Sequence})
		}
	}
	if effect.Voided.Event != nil {
		p.voided[effect.Voided.Sequence] = true
	}
	if effect.Outcome != ledger.Applied && effect.Outcome != ledger.NothingToVoid && effect.Outcome != ledger.Conflicting {
		return
	}
	kept := pendingRecord{bytes: record.Bytes, sequence: record.Sequence, conflicted: effect.Outcome == ledger.Conflicting}
	place := int32(len(p.records) + 1)
	kept.sameIdentity, p.byIdentity[record.identity] = p.byIdentity[record.identity], place
	if container != 0 && effect.Outcome == ledger.Applied && record.Event.Type != events.EventVoided {
		kept.sameContainer, p.byContainer[container] = p.byContainer[container], place
	}
	p.records = append(p.records, kept)
}

func (p *pending) addPosting(posting *ledger.Posting, node int64) {
	if node != 0 && posting.Container != "" {
		p.placements = append(p.placements, placement{posting.Container, node, posting.Since, posting.Time, posting.Sign})
	}
}

// pendings are the batches that are not known to have committed. A query may see any of them or not,
// so what they add to its answer may repeat what it has.
type pendings []*pending

func (ps pendings) withIdentity(hash int64, records []*pendingRecord) []*pendingRecord {
	for _, p := range ps {
		for place := p.byIdentity[hash]; place != 0; place = p.records[place-1].sameIdentity {
			records = append(records, &p.records[place-1])
		}
	}
	return records
}

func (ps pendings) voided(sequence int64) bool {
	return slices.ContainsFunc(ps, func(p *pending) bool { return p.voided[sequence] })
}

// amend brings what the tables hold of a container up to date.
func (ps pendings) amend(history *recall.History, name recall.Name, id int64) error {
	var newest int64
	for _, entry := range history.Entries {
		newest = max(newest, entry.Sequence)
	}
	for _, p := range ps {
		for place := p.byContainer[id]; place != 0 && p.records[place-1].sequence > newest; place = p.records[place-1].sameContainer {
			entry, err := decodeEntry(p.records[place-1].sequence, p.records[place-1].bytes)
			if err != nil {
				return err
			}
			history.Entries = append(history.Entries, entry)
		}
		history.Open = append(history.Open, p.raised[name]...)
	}
	history.Entries = slices.DeleteFunc(history.Entries, func(entry recall.Entry) bool { return ps.voided(entry.Sequence) })
	history.Open = slices.DeleteFunc(history.Open, func(open recall.OpenAnomaly) bool {
		return slices.ContainsFunc(ps, func(p *pending) bool { return p.resolved[open.ID] })
	})
	return nil
}

// containersOn returns those that a batch puts on a node at some time in [from, to]: by a posting within that stretch
// or after it, or by leaving more spans open at its start.
func (ps pendings) containersOn(node, from, to int64) (names []string) {
	for _, p := range ps {
		opened := map[string]int{}
		for i := range p.placements {
			switch on := &p.placements[i]; {
			case on.node != node || on.since > to:
			case on.time >= from:
				names = append(names, on.container)
			default:
				opened[on.container] += int(on.sign)
			}
		}
		for name, spans := range opened {
			if spans > 0 {
				names = append(names, name)
			}
		}
	}
	return names
}
