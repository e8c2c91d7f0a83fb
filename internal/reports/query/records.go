package query

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

// matchingRecord is the conditions of history and void on the journal's row j and its origin o.
// With causes, a node's event also matches if it made a posting for a matching container.
func (s *statement) matchingRecord(causes bool) (report.Frame, conditions, error) {
	frame, where := s.inWindow("j.time")
	where = append(where, s.inCluster("o.cluster"), "j.sequence <= "+number(s.asOf), s.matchingHolder(causes))
	where.addIf(s.has("sequence"), func() string { return "j.sequence = " + number(s.count("sequence", 1)) })
	where.addIf(s.has("type"), func() string { return "j.type::text = " + s.text(string(choice(s.Params, "type", events.Types()...))) })
	where.addIf(s.has("source"), func() string { return "o.source = " + s.text(s.Text("source")) })
	where.addIf(s.has("outcome"), func() string {
		return "j.outcome::text = " + s.text(string(choice(s.Params, "outcome", ledger.Outcomes()...)))
	})
	where.addIf(s.has("import"), func() string {
		return s.inImport() + ` AND j.sequence >= (SELECT min(first_sequence) FROM origins o WHERE ` + s.inImport() + `)
			AND j.sequence <= (SELECT max(last_sequence) FROM origins o WHERE ` + s.inImport() + `)`
	})
	if s.err != nil || !s.has("id") {
		return frame, where, s.err
	}
	var hashes []int64
	identity := recall.Identity{ID: s.Text("id")}
	err := s.statement().each(`SELECT DISTINCT cluster, source FROM origins`, []any{&identity.Cluster, &identity.Source}, func() error {
		hashes = append(hashes, identity.Hash())
		return nil
	})
	return frame, append(where, `j.identity = ANY (`+numbers(hashes)+`)
		AND CASE WHEN j.identity IS NOT NULL THEN convert_from(j.record, 'UTF8')::json ->> 'id' END = `+s.text(identity.ID)), err
}

// matchingHolder matches every record of a container that has a matching posting, and the records of matching nodes and labels.
func (s *statement) matchingHolder(causes bool) string {
	f := &s.filter
	if !f.onlyContainers() && f.node == "" && f.label == nil {
		return "true"
	}
	posting := s.matchingPosting().String() + " AND p.sequence + 0 <= " + number(s.asOf)
	// A container or node that is asked for by name has a history even if it has no postings.
	var container conditions
	container.addIf(f.container != "", func() string { return "j.container = ANY (" + numbers(f.containerIDs) + ")" })
	container.addIf(f.name != "", func() string { return s.hasName("j.container") })
	container.addIf(f.byOwner() || f.node != "" || f.label != nil, func() string {
		return `(SELECT true FROM postings p WHERE ` + isPostingFor("j.container") + ` AND ` + posting + ` LIMIT 1)`
	})
	posted := `(SELECT true FROM postings p WHERE p.sequence = j.sequence AND ` + posting + ` LIMIT 1)`
	other := "false"
	switch {
	case f.onlyContainers() && !causes:
	case f.onlyContainers() || (f.node != "" && f.label != nil):
		other = posted
	case f.node != "":
		other = "j.node = ANY (" + numbers(f.nodeIDs) + ")"
	default:
		other = posted + ` OR EXISTS (SELECT FROM settings g WHERE g.sequence IN (j.sequence, j.voids)
			AND g.kind <> 'calculator' AND g.label = ` + s.text(*f.label) + `)`
	}
	return s.candidateRecords() + ` AND CASE WHEN j.container IS NULL THEN ` + other + ` ELSE ` + container.String() + ` END`
}

// candidateRecords narrows the search by index, where the filter names a container, application or node.
func (s *statement) candidateRecords() string {
	var containers, others string
	switch f := &s.filter; {
	case f.container != "":
		containers = numbers(f.containerIDs)
		others = `SELECT sequence FROM postings WHERE container = ANY (` + containers + `) AND by_node`
	case f.app != "":
		ofApp := ` FROM postings WHERE app = ANY (` + numbers(f.appIDs) + `) AND app <> 0`
		containers, others = `ARRAY(SELECT DISTINCT container`+ofApp+`)`, `SELECT sequence`+ofApp
	case f.node != "":
		onNode := ` WHERE node = ANY (` + numbers(f.nodeIDs) + `)`
		containers = `ARRAY(SELECT container FROM open_spans` + onNode + `
			UNION SELECT container FROM postings` + onNode + ` AND node <> 0 AND (span_class <> 0 OR sign < 0))`
		others = `SELECT sequence FROM journal` + onNode
	default:
		return "true"
	}
	return `j.sequence = ANY (ARRAY(SELECT sequence FROM journal WHERE container = ANY (` + containers + `) UNION ` + others + `))`
}
