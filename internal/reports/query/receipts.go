package query

import (
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Receipts says what became of the records at some offsets, which rise and are in the snapshot.
func Receipts(q *Question, offsets []int64) (map[int64]report.Receipt, error) {
	receipts := map[int64]report.Receipt{}
	if len(offsets) == 0 {
		return receipts, nil
	}
	// Every sequence takes an offset, which bounds the search without an index on offsets.
	withoutSequence := q.snapshot.NextOffset - q.snapshot.Sequence
	var offset int64
	var receipt report.Receipt
	var sequences []int64
	err := q.statement().each(`SELECT kafka_offset, sequence, outcome::text FROM journal
		WHERE sequence BETWEEN `+number(offsets[0]+1-withoutSequence)+` AND `+number(offsets[len(offsets)-1]+1)+`
			AND kafka_offset = ANY (`+numbers(offsets)+`)`, []any{&offset, &receipt.Sequence, &receipt.Outcome}, func() error {
		receipt.Offset = new(offset)
		receipts[offset], sequences = receipt, append(sequences, receipt.Sequence)
		return nil
	})
	if err != nil {
		return nil, err
	}
	anomalies, err := q.anomaliesBy(sequences)
	for offset, receipt := range receipts {
		receipt.Anomalies = anomalies[receipt.Sequence]
		receipts[offset] = receipt
	}
	return receipts, err
}

// identityUse is a record that stood under an identity, or conflicted with the one that did.
type identityUse struct {
	event    *events.Event
	conflict bool
	void     *events.Event // what cancelled it, or the event that it conflicted with
}

// Standings says what the books know of each event.
func Standings(q *Question, asked []*events.Event) ([]report.Standing, error) {
	uses, err := q.identityUses(asked)
	standings := make([]report.Standing, len(asked))
	for i, event := range asked {
		for _, use := range uses[recall.IdentityOf(event)] {
			switch {
			case !events.SameContent(use.event, event):
			case use.void != nil:
				cancellation := report.Cancellation{Source: use.void.Source, ID: use.void.ID, Conflict: use.conflict}
				standings[i].CancelledBy = append(standings[i].CancelledBy, cancellation)
			case !use.conflict:
				standings[i].Stands = true
			}
		}
	}
	return standings, err
}

func (q *Question) identityUses(asked []*events.Event) (map[recall.Identity][]identityUse, error) {
	hashes := make([]int64, len(asked))
	for i, event := range asked {
		hashes[i] = recall.IdentityOf(event).Hash()
	}
	slices.Sort(hashes)
	// Without statistics, a long list would make the planner read the whole journal.
	if _, err := q.snapshot.Tx.Exec(q.ctx, `SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
		return nil, err
	}
	uses := map[recall.Identity][]identityUse{}
	var sequence int64
	var conflict bool
	var record, void []byte
	err := q.statement().each(`SELECT sequence, outcome = 'conflict', record, (SELECT v.record FROM journal v WHERE v.voids = j.sequence)
		FROM journal j WHERE identity = ANY (`+numbers(hashes)+`) AND outcome IN ('applied', 'nothing_to_void', 'conflict') ORDER BY sequence + 0`,
		[]any{&sequence, &conflict, &record, &void}, func() (err error) {
			use := identityUse{conflict: conflict}
			if use.event, err = events.Decode(record); err == nil && void != nil {
				use.void, err = events.Decode(void)
			}
			if err != nil {
				return fmt.Errorf("the journal is damaged at record %d (%w); run `allocledger verify`", sequence, err)
			}
			identity := recall.IdentityOf(use.event)
			if earlier := uses[identity]; conflict && len(earlier) > 0 {
				use.void = earlier[len(earlier)-1].void
			}
			uses[identity] = append(uses[identity], use)
			return nil
		})
	return uses, err
}
