package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

const (
	defaultPageRecords = 1000
	maxPageRecords     = 10_000
)

// History answers report.History.
func History(q *Question) (*report.Result[report.Record], error) {
	limit, cursor := min(cmp.Or(q.count("limit", 1), defaultPageRecords), maxPageRecords), q.count("cursor", 0)
	s := q.statement()
	frame, where, err := s.matchingRecord(true)
	if err != nil {
		return nil, err
	}
	rows, err := s.records(where.String() + ` AND j.sequence > ` + number(cursor) + ` ORDER BY j.sequence LIMIT ` + number(limit+1))
	if err != nil {
		return nil, err
	}
	answer := result(frame, rows)
	if int64(len(rows)) > limit {
		answer.Rows, answer.Next = rows[:limit], strconv.FormatInt(rows[limit-1].Sequence, 10)
	}
	return answer, q.addEffects(answer.Rows)
}

// records returns the journal's rows j that the rest of a statement selects, without their effects.
func (s *statement) records(rest string) (rows []report.Record, err error) {
	var r report.Record
	var recordedAt, at int64
	err = s.each(`SELECT o.cluster, j.sequence, j.kafka_offset, j.recorded_at, o.sender, encode(j.hash, 'hex'), j.time,
			coalesce(j.type::text, ''), o.source, o.import, j.outcome::text, coalesce(j.voids, 0), coalesce(`+s.voidedBy("j.sequence")+`, 0), j.record
		FROM journal j JOIN origins o ON o.id = j.origin WHERE `+rest,
		[]any{
			&r.Cluster, &r.Sequence, &r.Offset, &recordedAt, &r.Sender, &r.Hash, &at,
			&r.Type, &r.Source, &r.Import, &r.Outcome, &r.Voids, &r.VoidedBy, &r.Bytes,
		}, func() error {
			row := r
			row.RecordedAt, row.Time, row.Data = s.time(recordedAt), s.time(at), json.RawMessage("{}")
			if row.Outcome != string(ledger.Refused) {
				// A map, since a struct would also take attributes that differ in case.
				var attributes map[string]json.RawMessage
				if json.Unmarshal(row.Bytes, &attributes) != nil || json.Unmarshal(attributes["id"], &row.ID) != nil {
					return fmt.Errorf("the journal's record %d is damaged; run `allocledger verify`", row.Sequence)
				}
				row.Data, row.Inferred, row.Bytes = attributes["data"], string(attributes["inferred"]) == "true", nil
			}
			rows = append(rows, row)
			return nil
		})
	return rows, err
}

func (q *Question) addEffects(rows []report.Record) error {
	sequences := make([]int64, len(rows))
	for i := range rows {
		sequences[i] = rows[i].Sequence
	}
	postings, err := q.postingsBy(sequences)
	if err != nil {
		return err
	}
	anomalies, err := q.anomaliesBy(sequences)
	for i := range rows {
		rows[i].Postings, rows[i].Anomalies = orEmpty(postings[rows[i].Sequence]), orEmpty(anomalies[rows[i].Sequence])
	}
	return err
}

// postingsBy returns what each of some records changed, netted for each holder, book and instant.
func (q *Question) postingsBy(sequences []int64) (map[int64][]report.Posting, error) {
	byRecord := map[int64][]report.Posting{}
	var p, previous report.Posting
	var sequence, previousSequence, at, sign, count int64
	var book ledger.Book
	var stored size
	var net quantity
	err := q.statement().each(`SELECT p.sequence, p.time, p.book, a.label, coalesce(n.name, ''), coalesce(c.name, ''), coalesce(apps.name, ''),
			a.user_name, a.queue, a.tags, p.sign, `+sizeColumns+`
		FROM postings p JOIN accounts a ON a.id = p.account JOIN sizes z ON z.id = p.size
		LEFT JOIN nodes n ON n.id = p.node LEFT JOIN containers c ON c.id = p.container LEFT JOIN apps ON apps.id = p.app
		WHERE p.sequence = ANY (`+numbers(sequences)+`) AND p.book <= `+number(capacityBook)+`
		ORDER BY p.sequence, p.container, p.time, p.book, p.account, p.node, p.app`,
		[]any{
			&sequence, &at, &book, &p.Label, &p.Node, &p.Container, &p.App, &p.User, &p.Queue, &p.Tags,
			&sign, &stored.cpu, &stored.memory, &stored.others,
		}, func() error {
			if count++; count > maxRows {
				return errTooManyRows
			}
			p.Time, p.Book = q.time(at), bookNames[book]
			if sequence != previousSequence || !reflect.DeepEqual(p, previous) {
				byRecord[sequence], net = append(byRecord[sequence], p), nil
			}
			previous, previousSequence, p.Tags = p, sequence, nil
			amounts, err := stored.quantity()
			net.add(amounts, sign)
			last := &byRecord[sequence][len(byRecord[sequence])-1]
			last.Count, last.Resources = net.count(), net.amounts()
			return err
		})
	for sequence, postings := range byRecord {
		byRecord[sequence] = slices.DeleteFunc(postings, func(p report.Posting) bool { return p.Count == 0 && len(p.Resources) == 0 })
	}
	return byRecord, err
}
