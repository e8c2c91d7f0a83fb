package query

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// History returns, in order, a page of up to limit matching records after a sequence, without their effects.
// A node's event also matches if it made a posting for a matching container.
func (v *View) History(after, limit int64) (_ []report.Record, more bool, err error) {
	return v.records(true, `j.sequence > `+number(after)+` ORDER BY j.sequence`, limit)
}

// Voidable is like History, newest first, for the matching events that stand and come before a sequence.
func (v *View) Voidable(before, limit int64) (_ []report.Record, more bool, err error) {
	return v.records(false, v.stands("j")+` AND j.type NOT IN ('event.voided', 'rules.adopted') AND NOT starts_with(j.type::text, 'import.')
		AND j.sequence < `+number(before)+` ORDER BY j.sequence DESC`, limit)
}

// Records returns, newest first, the matching records among a few sequences, without their effects.
func (v *View) Records(sequences []int64) ([]report.Record, error) {
	rows, _, err := v.records(false, `j.sequence = ANY (`+numbers(sequences)+`) ORDER BY j.sequence DESC`, int64(len(sequences)))
	return rows, err
}

// HasRecord reports whether any record matches, voided or not.
func (v *View) HasRecord() (bool, error) {
	_, found, err := v.records(false, `true`, 0)
	return found, err
}

// records returns a page of the matching rows j of the journal that the rest of a statement selects. Large records end it early.
func (v *View) records(causes bool, rest string, limit int64) (rows []report.Record, more bool, err error) {
	s := v.statement()
	where, err := s.matchingRecord(causes, limit)
	if err != nil {
		return nil, false, err
	}
	rows, err = collect(s, `SELECT o.cluster, j.sequence, j.kafka_offset, j.recorded_at, o.sender, j.time,
			coalesce(j.type::text, ''), o.source, o.import, j.outcome::text, coalesce(j.voids, 0), coalesce(`+v.voidedBy("j.sequence")+`, 0)
		FROM journal j JOIN origins o ON o.id = j.origin WHERE `+where.String()+` AND `+rest+` LIMIT `+number(limit+1), func(r *report.Record) []any {
		return []any{
			&r.Cluster, &r.Sequence, &r.Offset, v.asTime(&r.RecordedAt), &r.Sender, v.asTime(&r.Time),
			&r.Type, &r.Source, &r.Import, &r.Outcome, &r.Voids, &r.VoidedBy,
		}
	})
	if err != nil {
		return nil, false, err
	}
	filled, err := v.fillRecords(rows[:min(int64(len(rows)), limit)])
	return rows[:filled], filled < len(rows), err
}

// fillRecords adds what the blocks hold to as many rows as a page has room for, and returns how many that is.
func (v *View) fillRecords(rows []report.Record) (filled int, err error) {
	const atOnce = 100
	bytes := 0
	for some := range slices.Chunk(rows, atOnce) {
		places := make(map[int64]*report.Record, len(some))
		for i := range some {
			places[some[i].Sequence] = &some[i]
		}
		err := tables.EachEntry(v.ctx, v.tx, slices.Collect(maps.Keys(places)), func(sequence int64, hash, record []byte) error {
			places[sequence].Hash, places[sequence].Bytes = hex.EncodeToString(hash), slices.Clone(record)
			return nil
		})
		for i := 0; i < len(some) && bytes <= pageBytes && err == nil; i++ {
			filled, bytes = filled+1, bytes+len(some[i].Bytes)
			err = unpack(&some[i])
		}
		if err != nil || bytes > pageBytes {
			return filled, err
		}
	}
	return filled, nil
}

// unpack replaces a record's bytes with the attributes that only they hold, unless it was rejected.
func unpack(r *report.Record) error {
	if r.Data = json.RawMessage("{}"); r.Outcome == string(ledger.Refused) {
		return nil
	}
	var attributes map[string]json.RawMessage // A struct would also take attributes that differ in case.
	if json.Unmarshal(r.Bytes, &attributes) != nil || json.Unmarshal(attributes["id"], &r.ID) != nil {
		return tables.Damaged(r.Sequence)
	}
	r.Data, r.Inferred, r.Bytes = attributes["data"], string(attributes["inferred"]) == "true", nil
	return nil
}

// matchingRecord is the filter's conditions on the journal's row j and its origin o.
func (s *statement) matchingRecord(causes bool, limit int64) (conditions, error) {
	where := slices.Concat(s.inWindow("j.time"), s.inCluster("o.cluster"), conditions{"j.sequence <= " + number(s.asOf)})
	where.addIf(!s.From.IsZero() && !s.To.IsZero(), isBetween("j", s.From.UnixMilli(), s.To.UnixMilli()))
	where.addIf(s.Sequence != 0, "j.sequence = "+number(s.Sequence))
	where.addIf(s.Type != "", "j.type::text = "+s.text(string(s.Type)))
	where.addIf(s.Source != "", "o.source = "+s.text(s.Source))
	where.addIf(s.Outcome != "", "j.outcome::text = "+s.text(string(s.Outcome)))
	ofImport := ` FROM origins o WHERE ` + s.inImport()
	where.addIf(s.Import != "", s.inImport()+` AND j.sequence BETWEEN (SELECT min(first_sequence)`+ofImport+`) AND (SELECT max(last_sequence)`+ofImport+`)`)
	if s.OnlyContainers() || s.Node != "" || s.Label != nil {
		candidates, err := s.candidateRecords(limit)
		if err != nil {
			return nil, err
		}
		where = append(where, candidates,
			`CASE WHEN j.container IS NULL THEN `+s.matchingOtherRecord(causes)+` ELSE `+s.matchingContainerRecord()+` END`)
	}
	if s.ID == "" {
		return where, nil
	}
	// The index is of a hash of cluster, source and id, so the id is tried with every origin. The record settles a collision.
	identities, err := collect(s, `SELECT DISTINCT cluster, source FROM origins`, func(i *recall.Identity) []any { return []any{&i.Cluster, &i.Source} })
	hashes := report.Map(identities, func(i recall.Identity) int64 { i.ID = s.ID; return int64(i.Hash()) })
	return append(where, `j.identity = ANY (`+numbers(hashes)+`)
		AND CASE WHEN j.identity IS NOT NULL THEN `+eventAt("j.sequence")+` ->> 'id' END = `+s.text(s.ID)), err
}

// matchingContainerRecord matches every record of a container that has a matching posting.
// One that is asked for only by its id or name has a history even if it has no postings.
func (s *statement) matchingContainerRecord() string {
	var where conditions
	where.addIf(s.Container != "", "j.container = ANY ("+numbers(s.containerIDs)+")")
	where.addIf(s.Name != "", s.hasName("j.container"))
	where.addIf(s.ByOwner() || s.Node != "" || s.Label != nil, s.hasMatchingPosting(isPostingFor("j.container")))
	return where.String()
}

// matchingOtherRecord matches the records of matching nodes and labels and, with causes, those that posted for a matching container.
func (s *statement) matchingOtherRecord(causes bool) string {
	posted := s.hasMatchingPosting("p.sequence = j.sequence")
	switch {
	case s.OnlyContainers() && !causes:
		return "false"
	case s.OnlyContainers() || (s.Node != "" && s.Label != nil):
		return posted
	case s.Node != "":
		return "j.node = ANY (" + numbers(s.nodeIDs) + ")"
	}
	return posted + ` OR EXISTS (SELECT FROM settings g WHERE g.sequence IN (j.sequence, j.voids) AND g.kind <> 'calculator' AND g.label = ` + s.text(*s.Label) + `)`
}

// candidateRecords narrows the search by index, where the filter names a container, an application, a node or a rare owner
// or label: to the records of some containers, and some other records.
func (s *statement) candidateRecords(limit int64) (string, error) {
	var containers, others string
	records := `container_records WHERE container = c.id`
	switch {
	case s.Container != "":
		containers = `SELECT unnest(` + numbers(s.containerIDs) + `)`
	case s.App != "":
		containers = `SELECT container FROM postings p WHERE ` + s.isOfFilteredApp()
	case s.Node != "":
		onNode := isAmong("node", s.nodeIDs)
		containers = `SELECT container FROM open_spans WHERE ` + onNode + ` UNION SELECT container FROM postings WHERE ` + onNode + ` AND span_class <> 0
			UNION SELECT container FROM more_postings WHERE ` + onNode + ` AND sign < 0`
		records, others = `journal WHERE `+isRecordOf("journal", "c.id"), ` UNION SELECT sequence FROM journal WHERE `+onNode
	default:
		accounts, err := s.rareAccounts(limit)
		if accounts == nil {
			return "true", err
		}
		ofAccounts := ` FROM postings WHERE account = ANY (` + numbers(accounts) + `::integer[])`
		containers, others = `SELECT container`+ofAccounts, ` UNION SELECT sequence`+ofAccounts+` AND container = 0`
		if s.Label != nil {
			settings := `SELECT sequence FROM settings WHERE label = ` + s.text(*s.Label)
			others += ` UNION ` + settings + ` UNION SELECT sequence FROM journal WHERE voids = ANY (ARRAY(` + settings + `))`
		}
	}
	return `j.sequence = ANY (ARRAY(SELECT r.sequence FROM (SELECT DISTINCT * FROM (` + containers + `) c) c (id),
		` + forEachRow(`SELECT sequence FROM `+records+` AND c.id <> 0`) + ` r` + others + `))`, nil
}

// rareAccounts returns those that the filter matches, or nil if they have so many postings that reading the log in order
// fills a page sooner than reading them all does.
func (s *statement) rareAccounts(limit int64) (accounts []int64, err error) {
	if !s.ByOwner() && s.Label == nil {
		return nil, nil
	}
	matching := append(s.matchingAccount(), s.teamsAt("").matchingTeam("a.id")...)
	most := number(int64(math.Sqrt(float64(limit+1) * float64(s.Head.Sequence))))
	err = s.one(`SELECT CASE WHEN (SELECT count(*) FROM (SELECT FROM unnest(ids) id, `+forEachRow(`SELECT FROM records WHERE account = id`)+` p LIMIT `+most+`) p) < `+most+`
		THEN ids END FROM `+planner.Fenced(`SELECT ARRAY(SELECT id FROM accounts a WHERE `+matching.String()+`) AS ids`)+` matching`, &accounts)
	return accounts, err
}
