package tables

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/journal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// history is the ledger's Store.
type history struct {
	*Preparer
	ctx context.Context //nolint:containedctx // The ledger is pure, so it passes none.
}

const isVoided = `EXISTS (SELECT FROM journal v WHERE v.voids = j.sequence)`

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
func (h *history) eachEntry(sql string, arguments, targets []any, visit func(ledger.Entry)) error {
	var sequence int64
	var record []byte
	return h.each(sql, arguments, append([]any{&sequence, &record}, targets...), func() error {
		event, err := events.Decode(record)
		if err != nil {
			return fmt.Errorf("the journal's record %d is damaged (%w); run `allocledger rebuild`", sequence, err)
		}
		visit(ledger.Entry{Sequence: sequence, Event: event})
		return nil
	})
}

func (h *history) Identities(identities []ledger.Identity) (map[ledger.Identity][]ledger.Use, error) {
	hashes := make([]int64, len(identities))
	for i, identity := range identities {
		hashes[i] = journal.IdentityHash(identity)
	}
	slices.Sort(hashes)
	uses := map[ledger.Identity][]ledger.Use{}
	var use ledger.Use
	return uses, h.eachEntry(`SELECT sequence, record, outcome::text, `+isVoided+` FROM journal j
		WHERE identity = ANY ($1) AND outcome IN ('applied', 'nothing_to_void', 'conflict') ORDER BY sequence + 0`,
		[]any{hashes}, []any{&use.Outcome, &use.Voided}, func(entry ledger.Entry) {
			use.Entry = entry
			identity := ledger.IdentityOf(entry.Event)
			uses[identity] = append(uses[identity], use)
		})
}

func (h *history) Containers(names []ledger.Name) (map[ledger.Name]ledger.History, error) {
	known, err := h.known(h.containers, names)
	if err != nil {
		return nil, err
	}
	return h.histories(known, "container", "a.container = k.name")
}

// knownNames holds names that the tables have, and their ids.
type knownNames struct {
	names []ledger.Name
	ids   []int64
}

func (h *history) known(dictionary *dictionary[ledger.Name], names []ledger.Name) (knownNames, error) {
	var known knownNames
	slots, err := dictionary.lookUp(h.ctx, h.conn, names)
	for i, entry := range slots {
		if entry.id != 0 {
			known.names, known.ids = append(known.names, names[i]), append(known.ids, entry.id)
		}
	}
	return known, err
}

func (h *history) histories(known knownNames, journalColumn, anomalyMatch string) (map[ledger.Name]ledger.History, error) {
	histories := map[ledger.Name]ledger.History{}
	if len(known.ids) == 0 {
		return histories, nil
	}
	var place int
	err := h.eachEntry(`SELECT j.sequence, j.record, k.place FROM unnest($1::bigint[]) WITH ORDINALITY k (id, place)
		JOIN journal j ON j.`+journalColumn+` = k.id WHERE j.outcome = 'applied' AND j.voids IS NULL AND NOT `+isVoided,
		[]any{known.ids}, []any{&place}, func(entry ledger.Entry) {
			history := histories[known.names[place-1]]
			history.Entries = append(history.Entries, entry)
			histories[known.names[place-1]] = history
		})
	if err != nil {
		return nil, err
	}
	names, clusters := splitNames(known.names)
	var open ledger.OpenAnomaly
	return histories, h.each(`SELECT k.place, a.id, a.kind, a.cause_sequence
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY k (name, cluster, place)
		JOIN anomalies a ON `+anomalyMatch+` AND a.cluster = k.cluster AND a.resolved_sequence IS NULL`,
		[]any{names, clusters}, []any{&place, &open.ID, &open.Kind, &open.CauseSequence}, func() error {
			history := histories[known.names[place-1]]
			history.Open = append(history.Open, open)
			histories[known.names[place-1]] = history
			return nil
		})
}

func (h *history) Nodes(names []ledger.Name) (map[ledger.Name]ledger.NodeHistory, error) {
	known, err := h.known(h.nodes, names)
	if err != nil || len(known.ids) == 0 {
		return nil, err
	}
	histories, err := h.histories(known, "node", "a.container = '' AND a.node = k.name")
	if err != nil {
		return nil, err
	}
	nodes := map[ledger.Name]ledger.NodeHistory{}
	var name ledger.Name
	var horizon int64
	var allocated map[string]*big.Int
	return nodes, h.each(`SELECT n.cluster, n.name, n.horizon, (
			SELECT coalesce(jsonb_object_agg(resource, amount), '{}') FROM (
				SELECT a.resource, sum(a.amount) AS amount
				FROM open_spans s, LATERAL (SELECT * FROM size_amounts WHERE size = s.size OFFSET 0) a
				WHERE s.node = n.id AND s.book = $2 GROUP BY a.resource) sums)
		FROM nodes n WHERE n.id = ANY ($1)`,
		[]any{known.ids, int16(ledger.Allocated)}, []any{&name.Cluster, &name.Name, &horizon, &allocated}, func() error {
			node := ledger.NodeHistory{History: histories[name], Horizon: horizon}
			for resource, units := range allocated {
				amount, _ := resources.AmountOf(units)
				node.Allocated = node.Allocated.With(resource, amount)
			}
			nodes[name], allocated = node, nil
			return nil
		})
}

func (h *history) ContainersOn(node ledger.Name, from, to int64) ([]string, error) {
	known, err := h.known(h.nodes, []ledger.Name{node})
	if err != nil || len(known.ids) == 0 {
		return nil, err
	}
	return h.names(`SELECT c.name FROM (
			SELECT container FROM open_spans WHERE node = $1 AND since <= $3
			UNION
			SELECT container FROM postings WHERE node = $1 AND node <> 0 AND span_class <> 0 AND time >= $2 AND since <= $3
		) spans JOIN containers c ON c.id = spans.container`, known.ids[0], from, to)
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

func (h *history) Calculators(cluster string) ([]ledger.Entry, error) {
	var entries []ledger.Entry
	err := h.eachEntry(`SELECT j.sequence, j.record FROM settings s JOIN journal j USING (sequence)
		WHERE s.cluster = $1 AND s.kind = 'calculator' AND NOT `+isVoided,
		[]any{cluster}, nil, func(entry ledger.Entry) { entries = append(entries, entry) })
	return entries, err
}
