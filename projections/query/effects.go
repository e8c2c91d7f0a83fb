package query

import (
	"reflect"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// AddEffects gives records their postings and anomalies.
func (v *View) AddEffects(rows []report.Record) error {
	sequences := report.Map(rows, func(r report.Record) int64 { return r.Sequence })
	postings, err := v.postingsBy(sequences)
	if err != nil {
		return err
	}
	anomalies, err := v.anomaliesBy(sequences)
	for i, sequence := range sequences {
		rows[i].Postings, rows[i].Anomalies = report.OrEmpty(postings[sequence]), report.OrEmpty(anomalies[sequence])
	}
	return err
}

// postingsBy returns what each of some records changed, netted for each holder, book and instant.
func (v *View) postingsBy(sequences []int64) (map[int64][]report.Posting, error) {
	byRecord := map[int64][]report.Posting{}
	var p, previous report.Posting
	var sequence, previousSequence, at, sign int64
	var book ledger.Book
	var stored size
	var net Quantity
	s, budget := v.statement(), v.Budget()
	err := s.each(`SELECT p.sequence, p.time, p.book, a.label, `+nameIn("nodes", "p.node")+`, `+nameIn("containers", "p.container")+`, `+nameIn("apps", "p.app")+`,
			a.user_name, a.queue, a.tags, p.sign, `+sizeColumns+`
		FROM postings p, `+forEachRow(`SELECT * FROM accounts WHERE id = p.account`)+` a, `+forEachRow(`SELECT * FROM sizes WHERE id = p.size`)+` z
		WHERE p.sequence = ANY (`+numbers(sequences)+`) AND p.book <= `+number(ledger.Capacity)+`
		ORDER BY p.sequence, p.container, p.time, p.book, p.account, p.node, p.app`,
		[]any{
			&sequence, &at, &book, &p.Label, &p.Node, &p.Container, &p.App, &p.User, &p.Queue, &p.Tags,
			&sign, &stored.cpu, &stored.memory, &stored.others,
		}, func() error {
			// A posting and its netted copy are both held.
			if err := budget.Row(2 * s.rowBytes); err != nil {
				return err
			}
			p.Time, p.Book = v.Time(at), BookNames[book]
			if sequence != previousSequence || !reflect.DeepEqual(p, previous) {
				byRecord[sequence], net = append(byRecord[sequence], p), nil
			}
			previous, previousSequence, p.Tags = p, sequence, nil
			amounts, err := stored.quantity()
			net.Add(amounts, sign)
			last := &byRecord[sequence][len(byRecord[sequence])-1]
			last.Count, last.Resources = net.Count(), net.Amounts()
			return err
		})
	for sequence, postings := range byRecord {
		byRecord[sequence] = slices.DeleteFunc(postings, func(p report.Posting) bool { return p.Count == 0 && len(p.Resources) == 0 })
	}
	return byRecord, err
}

// anomaliesBy returns, for each of some records, the anomalies that it resolved and raised.
func (v *View) anomaliesBy(sequences []int64) (map[int64][]report.Anomaly, error) {
	all, err := v.statement().anomalies(`an.raised_sequence = ANY (`+numbers(sequences)+`) OR an.resolved_sequence = ANY (`+
		numbers(sequences)+`) ORDER BY an.raised_sequence, an.id`, "false")
	byRecord := map[int64][]report.Anomaly{}
	for _, a := range all {
		byRecord[a.RaisedSequence] = append(byRecord[a.RaisedSequence], anomalyAsOf(a, a.RaisedSequence))
		if a.Resolved {
			byRecord[a.ResolvedSequence] = append(byRecord[a.ResolvedSequence], a)
		}
	}
	return byRecord, err
}

// Receipts says what became of the records at some offsets, which rise and are in the snapshot.
func (v *View) Receipts(offsets []int64) (map[int64]report.Receipt, error) {
	receipts := map[int64]report.Receipt{}
	if len(offsets) == 0 {
		return receipts, nil
	}
	// Every sequence takes an offset, which bounds the search without an index on offsets.
	withoutSequence := v.Head.NextOffset - v.Head.Sequence
	var offset int64
	var receipt report.Receipt
	var sequences []int64
	err := v.statement().each(`SELECT kafka_offset, sequence, outcome::text FROM journal
		WHERE sequence BETWEEN `+number(offsets[0]+1-withoutSequence)+` AND `+number(offsets[len(offsets)-1]+1)+`
			AND kafka_offset = ANY (`+numbers(offsets)+`)`, []any{&offset, &receipt.Sequence, &receipt.Outcome}, func() error {
		receipt.Offset = new(offset)
		receipts[offset], sequences = receipt, append(sequences, receipt.Sequence)
		return nil
	})
	if err != nil {
		return nil, err
	}
	anomalies, err := v.anomaliesBy(sequences)
	for offset, receipt := range receipts {
		receipt.Anomalies = anomalies[receipt.Sequence]
		receipts[offset] = receipt
	}
	return receipts, err
}

// Standings says what the books know of each event.
func (v *View) Standings(asked []*events.Event) ([]report.Standing, error) {
	uses, err := v.usesOf(asked, recall.IdentityOf)
	standings := make([]report.Standing, len(asked))
	for i := range uses {
		for _, use := range uses[i] {
			switch {
			case !events.SameContent(use.Event, asked[i]):
			case use.Void != nil:
				standings[i].CancelledBy = append(standings[i].CancelledBy, report.Cancellation{Source: use.Void.Source, ID: use.Void.ID, Conflict: use.Conflicted})
			case !use.Conflicted:
				standings[i].Stands, standings[i].Sequence = true, use.Sequence
			}
		}
	}
	return standings, err
}

// Targets returns the last event that was applied under the source and id that each void names, or nil.
func (v *View) Targets(voids []*events.Event) ([]*events.Event, error) {
	uses, err := v.usesOf(voids, recall.TargetOf)
	return report.Map(uses, func(uses []recall.Use) (target *events.Event) {
		for _, use := range uses {
			if !use.Conflicted {
				target = use.Event
			}
		}
		return target
	}), err
}

func (v *View) usesOf(asked []*events.Event, identity func(*events.Event) recall.Identity) ([][]recall.Use, error) {
	// Without statistics, a long list would make the planner read the whole journal.
	if _, err := v.tx.Exec(v.ctx, `SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
		return nil, err
	}
	return tables.IdentityUses(v.ctx, v.tx, report.Map(asked, func(e *events.Event) recall.HashedIdentity { return identity(e).Hashed() }))
}
