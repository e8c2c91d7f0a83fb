package tables

import (
	"context"
	"maps"
	"math/big"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
	"github.com/allocledger/allocledger/resources"
)

// ledgerStore answers the ledger's questions. The rules run ahead of the writer, so a query sees the records up to
// committed, and perhaps some batches after them. One invariant makes every answer right all the same:
//
//	Whatever a record after committed has changed is in memory.
//
// Each kind of thing has one place there:
//
//	a node or a calculator  in the ledger, and so are the statements
//	a container             in the ledger, or else parked whole, and its id with it (containers.go)
//	another id              in its dictionary (dictionary.go)
//	a use of an identity    in uncommitted, to be merged with the uses that the tables have (identities.go)
//
// A replay carries its totals (totals.go), so there the open spans and nodes' horizons are those of the tables and of carried.
//
// All else in memory only spares queries, and may be dropped at any time: running containers, keys that were used
// lately, and the filter of seen.go. A replay's finder (finder.go) only says where in the tables to look.
type ledgerStore struct {
	ctx            context.Context // the ledger is pure, so it passes none
	conn           *pgx.Conn
	committed, now int64 // now is the last sequence of the records in hand
	nodes          *dictionary[recall.Name]
	containers     knownContainers
	stays          []stay // of the containers parked after committed
	uncommitted    []*batchUses
	seen           seenFilter
	finder         *finder
	carried        *totals
}

// carriedNodes is nil unless this is a replay.
func (s *ledgerStore) carriedNodes() nodeChanges {
	if s.carried == nil {
		return nil
	}
	return s.carried.nodes
}

func (s *ledgerStore) StoredThrough() int64 { return s.committed }

var notVoided = planner.Fenced(`SELECT true FROM journal v WHERE v.voids = j.sequence`) + ` IS NULL`

// entries returns the events whose sequences a query selects, each with a key.
func (s *ledgerStore) entries(sql string, arguments []any, visit func(key int64, entry recall.Entry)) error {
	var key, sequence int64
	var keys, sequences []int64
	err := each(s.ctx, s.conn, sql, arguments, []any{&key, &sequence}, func() error {
		keys, sequences = append(keys, key), append(sequences, sequence)
		return nil
	})
	if err != nil {
		return err
	}
	decoded, err := Events(s.ctx, s.conn, sequences)
	for i := 0; i < len(keys) && err == nil; i++ {
		visit(keys[i], recall.Entry{Sequence: sequences[i], Event: decoded[sequences[i]]})
	}
	return err
}

// readHistories fills in the histories of some containers or nodes, by id. recordMatch tells which records go with a pair k of
// the ids and the sequences. The names are in a table, and anomalyMatch tells which anomalies a belong to its row t.
func (s *ledgerStore) readHistories(histories map[int64]*recall.History, ids, sequences []int64, recordMatch, table, anomalyMatch string) error {
	if len(histories) == 0 {
		return nil
	}
	err := s.entries(`SELECT DISTINCT k.id, j.sequence FROM unnest($1::bigint[], $2::bigint[]) k (id, sequence),
		LATERAL `+planner.Fenced(`SELECT * FROM journal WHERE `+recordMatch)+` j
		WHERE j.outcome = 'applied' AND j.voids IS NULL AND `+notVoided, []any{ids, sequences}, func(id int64, entry recall.Entry) {
		histories[id].Entries = append(histories[id].Entries, entry)
	})
	if err != nil {
		return err
	}
	var id int64
	var anomaly string
	var key recall.AnomalyKey
	return each(s.ctx, s.conn, `SELECT k.id, a.id, a.kind, a.cause_sequence FROM unnest($1::bigint[]) k (id),
		LATERAL `+planner.Fenced(`SELECT * FROM `+table+` WHERE id = k.id`)+` t,
		LATERAL `+planner.Fenced(`SELECT * FROM anomalies a WHERE `+anomalyMatch+` AND a.cluster = t.cluster AND a.resolved_sequence IS NULL`)+` a`,
		[]any{slices.Sorted(maps.Keys(histories))}, []any{&id, &anomaly, &key.Kind, &key.Cause}, func() error {
			histories[id].Open.Set(key, anomaly)
			return nil
		})
}

func (s *ledgerStore) Nodes(names []recall.Name) ([]recall.NodeHistory, error) {
	entries, err := s.nodes.lookUp(s.ctx, s.conn, names)
	nodes := make([]recall.NodeHistory, len(names))
	stored, histories := map[int32]*recall.NodeHistory{}, map[int64]*recall.History{}
	for i, entry := range entries {
		if entry.id != 0 {
			stored[entry.id], histories[int64(entry.id)] = &nodes[i], &nodes[i].History
		}
	}
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	if err := s.readHistories(histories, slices.Sorted(maps.Keys(histories)), nil, "node = k.id", "nodes", "a.container = '' AND a.node = t.name"); err != nil {
		return nil, err
	}
	ids := slices.Collect(maps.Keys(stored))
	carried := slices.DeleteFunc(s.carriedNodes().spans(ids...), func(p signedSpan) bool { return p.book != ledger.Allocated })
	var id int32
	var horizon int64
	var allocated map[string]*big.Int
	return nodes, each(s.ctx, s.conn, `SELECT n.id, n.horizon, (
			SELECT coalesce(jsonb_object_agg(resource, amount), '{}') FROM (
				SELECT a.resource, sum(s.sign * a.amount) AS amount FROM (
					SELECT size, 1 AS sign FROM open_spans WHERE node = n.id AND book = $2
					UNION ALL
					SELECT size, sign FROM unnest($3::integer[], $4::integer[], $5::smallint[]) c (node, size, sign) WHERE node = n.id
				) s, LATERAL `+planner.Fenced(`SELECT * FROM size_amounts WHERE size = s.size`)+` a GROUP BY a.resource) sums)
		FROM nodes n WHERE n.id = ANY ($1)`,
		[]any{
			ids, int16(ledger.Allocated), report.Map(carried, func(p signedSpan) int32 { return p.node }),
			report.Map(carried, func(p signedSpan) int32 { return p.size }), report.Map(carried, func(p signedSpan) int16 { return p.sign }),
		}, []any{&id, &horizon, &allocated}, func() error {
			if change := s.carriedNodes()[id]; change != nil {
				horizon = max(horizon, change.horizon)
			}
			node := stored[id]
			node.Allocated = make(map[string]resources.Amount, len(allocated))
			for resource, units := range allocated {
				if amount, _ := resources.AmountOf(units); !amount.IsZero() {
					node.Allocated[resource] = amount
				}
			}
			node.Horizon, allocated = horizon, nil
			return nil
		})
}

func (s *ledgerStore) NodeNames(cluster string) ([]string, error) {
	return s.names(`SELECT name FROM nodes WHERE cluster = $1`, cluster)
}

func (s *ledgerStore) names(sql string, arguments ...any) ([]string, error) {
	rows, _ := s.conn.Query(s.ctx, sql, arguments...) // The rows have the error too.
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func (s *ledgerStore) Calculators(cluster string) (entries []recall.Entry, err error) {
	err = s.entries(`SELECT 0, sequence FROM settings j WHERE cluster = $1 AND kind = 'calculator' AND `+notVoided, []any{cluster},
		func(_ int64, entry recall.Entry) { entries = append(entries, entry) })
	return entries, err
}

func (s *ledgerStore) Statements() (*recall.Statements, error) {
	standing := &recall.Statements{Parts: map[string]int64{}}
	var id string
	var parts int64
	err := each(s.ctx, s.conn, `SELECT key, count(*) FROM facts j WHERE type = $1 AND `+notVoided+` GROUP BY key`,
		[]any{string(events.StatementLines)}, []any{&id, &parts}, func() error {
			standing.Parts[id] = parts
			return nil
		})
	if err != nil {
		return nil, err
	}
	return standing, s.entries(`SELECT 0, sequence FROM facts j WHERE type IN ($1, $2) AND `+notVoided+` ORDER BY sequence`,
		[]any{string(events.StatementClosed), string(events.BillingConfigured)}, func(_ int64, entry recall.Entry) {
			if closed, isClosing := entry.Event.Fact.(*events.Statement); isClosing {
				standing.Closed = append(standing.Closed, closed)
			} else {
				standing.Billings = append(standing.Billings, entry)
			}
		})
}
