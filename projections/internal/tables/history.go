package tables

import (
	"context"
	"fmt"
	"math/big"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// history is the ledger's Store: the tables, and the batches that they may not have yet.
type history struct {
	*Preparer
	ctx     context.Context // the ledger is pure, so it passes none
	seen    seenFilter
	pending pendings
	stored  int64 // the last sequence known to be committed
}

func (h *history) StoredThrough() int64 { return h.stored }

// Here and below, a LIMIT or OFFSET keeps a subquery from becoming a join, whose order the planner could get wrong.
const isVoided = `((SELECT true FROM journal v WHERE v.voids = j.sequence LIMIT 1) IS NOT NULL)`

// each scans every row of a query into targets, and calls visit after each.
func (h *history) each(sql string, arguments, targets []any, visit func() error) error {
	rows, err := h.conn.Query(h.ctx, sql, arguments...)
	if err == nil {
		_, err = pgx.ForEachRow(rows, targets, visit)
	}
	if err != nil {
		return fmt.Errorf("reading the books: %w", err)
	}
	return nil
}

// eachEntry is each for a query that begins with a journal row's sequence and record.
func (h *history) eachEntry(sql string, arguments, targets []any, visit func(recall.Entry)) error {
	var sequence int64
	var record []byte
	return h.each(sql, arguments, append([]any{&sequence, &record}, targets...), func() error {
		entry, err := decodeEntry(sequence, record)
		if err == nil {
			visit(entry)
		}
		return err
	})
}

func decodeEntry(sequence int64, record []byte) (recall.Entry, error) {
	event, err := events.Decode(record)
	if err != nil {
		err = fmt.Errorf("the journal's record %d is damaged (%w); run `allocledger rebuild`", sequence, err)
	}
	return recall.Entry{Sequence: sequence, Event: event}, err
}

func (h *history) Containers(names []recall.Name) ([]recall.History, error) {
	slots, err := h.containers.lookUp(h.ctx, h.conn, names)
	if err != nil {
		return nil, err
	}
	histories := make([]recall.History, len(names))
	var stored storedNames
	for i, entry := range slots {
		switch {
		case entry.id == 0:
			entry.kept.whole = true
		case entry.kept.whole:
			histories[i].Entries = entry.kept.packed.entries(names[i])
		default:
			stored.add(names[i], entry.id, &histories[i])
		}
	}
	err = h.fill(stored, "container", "a.container = k.name")
	for i := 0; i < len(stored.ids) && err == nil; i++ {
		err = h.pending.amend(stored.histories[i], stored.names[i], stored.ids[i])
	}
	return histories, err
}

// storedNames lists containers or nodes to read, and where their histories go.
type storedNames struct {
	names     []recall.Name
	ids       []int64
	histories []*recall.History
}

func (s *storedNames) add(name recall.Name, id int64, history *recall.History) {
	s.names, s.ids, s.histories = append(s.names, name), append(s.ids, id), append(s.histories, history)
}

func (h *history) fill(stored storedNames, journalColumn, anomalyMatch string) error {
	if len(stored.ids) == 0 {
		return nil
	}
	var place int
	err := h.eachEntry(`SELECT j.sequence, j.record, k.place FROM unnest($1::bigint[]) WITH ORDINALITY k (id, place),
		LATERAL (SELECT * FROM journal WHERE `+journalColumn+` = k.id OFFSET 0) j WHERE j.outcome = 'applied' AND j.voids IS NULL AND NOT `+isVoided,
		[]any{stored.ids}, []any{&place}, func(entry recall.Entry) {
			history := stored.histories[place-1]
			history.Entries = append(history.Entries, entry)
		})
	if err != nil {
		return err
	}
	names, clusters := splitNames(stored.names)
	var open recall.OpenAnomaly
	return h.each(`SELECT k.place, a.id, a.kind, a.cause_sequence
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (name, cluster, place),
		LATERAL (SELECT * FROM anomalies a WHERE `+anomalyMatch+` AND a.cluster = k.cluster AND a.resolved_sequence IS NULL OFFSET 0) a`,
		[]any{names, clusters}, []any{&place, &open.ID, &open.Kind, &open.CauseSequence}, func() error {
			history := stored.histories[place-1]
			history.Open = append(history.Open, open)
			return nil
		})
}

func (h *history) Nodes(names []recall.Name) ([]recall.NodeHistory, error) {
	slots, err := h.nodes.lookUp(h.ctx, h.conn, names)
	nodes := make([]recall.NodeHistory, len(names))
	byID := map[int64]*recall.NodeHistory{}
	var stored storedNames
	for i, entry := range slots {
		if entry.id != 0 {
			byID[entry.id] = &nodes[i]
			stored.add(names[i], entry.id, &nodes[i].History)
		}
	}
	if err != nil || len(stored.ids) == 0 {
		return nil, err
	}
	if err := h.fill(stored, "node", "a.container = '' AND a.node = k.name"); err != nil {
		return nil, err
	}
	var id, horizon int64
	var allocated map[string]*big.Int
	return nodes, h.each(`SELECT n.id, n.horizon, (
			SELECT coalesce(jsonb_object_agg(resource, amount), '{}') FROM (
				SELECT a.resource, sum(a.amount) AS amount
				FROM open_spans s, LATERAL (SELECT * FROM size_amounts WHERE size = s.size OFFSET 0) a
				WHERE s.node = n.id AND s.book = $2 GROUP BY a.resource) sums)
		FROM nodes n WHERE n.id = ANY ($1)`,
		[]any{stored.ids, int16(ledger.Allocated)}, []any{&id, &horizon, &allocated}, func() error {
			node := byID[id]
			for resource, units := range allocated {
				amount, _ := resources.AmountOf(units)
				node.Allocated = node.Allocated.With(resource, amount)
			}
			node.Horizon, allocated = horizon, nil
			return nil
		})
}

func (h *history) ContainersOn(node recall.Name, from, to int64) ([]string, error) {
	slots, err := h.nodes.lookUp(h.ctx, h.conn, []recall.Name{node})
	if err != nil || slots[0].id == 0 {
		return nil, err
	}
	names, err := h.names(`SELECT c.name FROM (
			SELECT container FROM open_spans WHERE node = $1 AND since <= $3
			UNION
			SELECT container FROM postings WHERE node = $1 AND node <> 0 AND span_class <> 0
				AND day_of(time) >= day_of($2) AND time >= $2 AND since <= $3
		) spans, LATERAL (SELECT name FROM containers WHERE id = spans.container OFFSET 0) c`, slots[0].id, from, to)
	return append(names, h.pending.containersOn(slots[0].id, from, to)...), err
}

func (h *history) NodeNames(cluster string) ([]string, error) {
	return h.names(`SELECT name FROM nodes WHERE cluster = $1`, cluster)
}

func (h *history) names(sql string, arguments ...any) ([]string, error) {
	var names []string
	var name string
	err := h.each(sql, arguments, []any{&name}, func() error {
		names = append(names, name)
		return nil
	})
	return names, err
}

func (h *history) Calculators(cluster string) ([]recall.Entry, error) {
	var entries []recall.Entry
	err := h.eachEntry(`SELECT j.sequence, j.record FROM settings s JOIN journal j USING (sequence)
		WHERE s.cluster = $1 AND s.kind = 'calculator' AND NOT `+isVoided,
		[]any{cluster}, nil, func(entry recall.Entry) { entries = append(entries, entry) })
	return entries, err
}
