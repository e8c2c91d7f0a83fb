package query

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// FreeNode is what an active node has left. Its key has no node's name.
type FreeNode struct {
	Key
	Free resources.Resources
}

// packedSpan holds a span's node, account, size, and book and weight, in four bytes each.
type packedSpan []byte

const packSpan = `int8send((node::bigint << 32) + account) || int8send((size::bigint << 32) + 2 * book + (weight > 0)::int)`

func (p packedSpan) field(place int) int64 { return int64(binary.BigEndian.Uint32(p[4*place:])) }
func (p packedSpan) node() int64           { return p.field(0) }
func (p packedSpan) account() int64        { return p.field(1) }
func (p packedSpan) size() int64           { return p.field(2) }
func (p packedSpan) book() ledger.Book     { return ledger.Book(p.field(3) / 2) }
func (p packedSpan) weight() int64         { return 2*(p.field(3)%2) - 1 }

// FreeNodes returns the active nodes of the question's clusters at an instant, and the labels that have something allocated on
// no node that is present. Postgres only packs the spans, which takes a fraction of the time that adding them up there does.
func (v *View) FreeNodes(at int64) (nodes []FreeNode, unplaced []Key, err error) {
	s := v.WholeClusters().statement()
	var packed packedSpan
	err = v.scanning(func() error {
		return s.one(`SELECT string_agg(`+packSpan+`, '') FROM (`+s.spans(at, at)+`) spans
			WHERE book = `+number(ledger.Allocated)+` OR book >= `+number(ledger.Capacity), (*[]byte)(&packed))
	})
	if err != nil {
		return nil, nil, err
	}
	spans, sizeIDs := slices.Collect(slices.Chunk(packed, 16)), map[int64]bool{}
	present, active := map[int64]int64{}, map[[2]int64]int64{} // by node, and by node and account
	for _, span := range spans {
		if sizeIDs[span.size()] = true; span.book() >= ledger.Capacity {
			present[span.node()] += span.weight()
		}
		if span.book() == ledger.Capacity {
			active[[2]int64{span.node(), span.account()}] += span.weight()
		}
	}
	quantities, err := s.sizesOf(slices.Collect(maps.Keys(sizeIDs)))
	if err != nil {
		return nil, nil, err
	}
	sizes := map[int64]resources.Resources{}
	for id, quantity := range quantities {
		sizes[id] = quantity.Resources()
	}
	credits, debits, strays := map[int64]resources.Resources{}, map[int64]resources.Resources{}, map[int64]int64{}
	for _, span := range spans {
		switch node, size := span.node(), sizes[span.size()]; {
		case span.book() == ledger.Inactive || size.IsZero():
		case span.book() == ledger.Allocated && present[node] == 0:
			strays[span.account()] += span.weight()
		case (span.book() == ledger.Capacity) == (span.weight() > 0):
			credits[node] = credits[node].Add(size)
		default:
			debits[node] = debits[node].Add(size)
		}
	}
	maps.DeleteFunc(active, func(_ [2]int64, weight int64) bool { return weight == 0 })
	maps.DeleteFunc(strays, func(_, weight int64) bool { return weight == 0 })
	labels, err := s.labelsOf(append(slices.Collect(maps.Keys(strays)), report.Map(slices.Collect(maps.Keys(active)), func(key [2]int64) int64 { return key[1] })...))
	for key := range active {
		free, _ := credits[key[0]].Remove(debits[key[0]])
		nodes = append(nodes, FreeNode{labels[key[1]], free})
	}
	for account := range strays {
		unplaced = append(unplaced, labels[account])
	}
	return nodes, unplaced, err
}

func (s *statement) labelsOf(accounts []int64) (map[int64]Key, error) {
	var id int64
	var key Key
	keys := map[int64]Key{}
	return keys, s.each(`SELECT id, cluster, label FROM accounts WHERE id = ANY (`+numbers(slices.Compact(slices.Sorted(slices.Values(accounts))))+`)`,
		[]any{&id, &key.Cluster, &key.Label}, func() error {
			keys[id] = key
			return nil
		})
}

func (s *statement) sizesOf(ids []int64) (map[int64]Quantity, error) {
	var id int64
	var stored size
	sizes := map[int64]Quantity{}
	return sizes, s.each(`SELECT id, `+sizeColumns+` FROM sizes z WHERE id = ANY (`+numbers(ids)+`)`,
		[]any{&id, &stored.cpu, &stored.memory, &stored.others}, func() (err error) {
			sizes[id], err = stored.quantity()
			return err
		})
}

// scanning runs statements that pack many rows into few. The planner takes them for small, and would sort them, fetch them
// one by one, or start workers, whose rows cost more to gather than to read.
func (v *View) scanning(run func() error) error {
	set := func(value string) error {
		_, err := v.tx.Exec(v.ctx, fmt.Sprintf(
			`SET LOCAL enable_sort TO %s; SET LOCAL enable_indexscan TO %[1]s; SET LOCAL max_parallel_workers_per_gather TO %[1]s`, value))
		return err
	}
	if err := set("0"); err != nil {
		return err
	} else if err := run(); err != nil {
		return err
	}
	return set("DEFAULT")
}
