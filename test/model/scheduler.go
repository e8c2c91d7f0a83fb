package model

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/state"
)

// queues returns those that are configured or hold something on a label, and their ancestors.
func (s *moment) queues(label string) []string {
	known := map[string]bool{}
	add := func(key labelledQueue) {
		for name := key.queue; key.label == label && name != ""; name = parentOf(name) {
			known[name] = true
		}
	}
	for key := range s.shares {
		add(key)
	}
	for _, h := range s.holdings {
		add(labelledQueue{h.label, h.owner.Queue})
	}
	return sortedKeys(known)
}

func parentOf(queue string) string { return queue[:max(0, strings.LastIndex(queue, "."))] }

func (s *moment) share(key labelledQueue) *big.Rat {
	if share, configured := s.shares[key]; configured {
		return share
	}
	sum := new(big.Rat)
	for _, child := range s.queues(key.label) {
		if key.queue != "" && parentOf(child) == key.queue {
			sum.Add(sum, s.share(labelledQueue{key.label, child}))
		}
	}
	return sum
}

func (s *moment) guarantee(key labelledQueue, step amounts) amounts {
	share := s.share(key)
	return s.onLabel(key.label)[capacity].size.combine(step, func(result, size, step *big.Int) *big.Int {
		result.Quo(result.Mul(size, share.Num()), share.Denom())
		if step.Sign() > 0 {
			result.Mul(result.Quo(result, step), step)
		}
		return result
	})
}

// Queues is the queues report.
func (l *Ledger) Queues(q Query) []state.Queue {
	var rows []state.Queue
	for _, cluster := range l.clusters(q) {
		s := l.booksOf(cluster).at(q.At)
		for _, label := range l.booksOf(cluster).labels(q) {
			for _, queue := range s.queues(label) {
				if q.hasQueue(queue) {
					rows = append(rows, s.queueRow(cluster, labelledQueue{label, queue}, q))
				}
			}
		}
	}
	return rows
}

func (s *moment) queueRow(cluster string, key labelledQueue, q Query) state.Queue {
	sums := s.totals(func(h holding) bool { return h.label == key.label && isWithin(h.owner.Queue, key.queue) })
	size, used := s.onLabel(key.label)[capacity].size, sums[allocated].size
	guaranteed := s.guarantee(key, parseAmounts(q.MinimumAllocation))
	return state.Queue{
		Cluster: cluster, Label: key.label, Queue: key.queue, Share: number(s.share(key)), Configured: s.shares[key] != nil,
		Guaranteed: guaranteed.units(), Used: used.units(), Reserved: sums[reserved].size.units(), Pending: sums[pending].size.units(),
		UsedCapacityPercent:         100 * divide(q.calculatorOf(s), size, used, guaranteed),
		AbsoluteUsedCapacityPercent: 100 * divide(q.calculatorOf(s), size, used, size),
	}
}

// Apps is the app report, without the user and queue, which may differ from one container to the next.
func (l *Ledger) Apps(q Query) []state.App {
	var rows []state.App
	for _, cluster := range l.clusters(q) {
		b := l.booksOf(cluster)
		row := b.pastOfApp(q)
		if row.Containers == 0 {
			continue
		}
		s := b.at(q.At)
		sums := s.totals(q.matches)
		used, size := sums[allocated].size, s.totals(Query{}.matches)[capacity].size
		row.Cluster, row.App = cluster, q.App
		row.UsedContainers, row.ReservedContainers, row.PendingContainers = sums[allocated].count, sums[reserved].count, sums[pending].count
		row.Used, row.Reserved, row.Pending = used.units(), sums[reserved].size.units(), sums[pending].size.units()
		row.Needed = used.plus(sums[reserved].size).units()
		row.ClusterUsagePercent = 100 * divide(q.calculatorOf(s), size, used, size)
		row.QueueUsagePercent = 100 * s.queueUsage(used, q)
		var spent heldTime
		b.integrate(row.Start, q.At, q, func(_ *moment, _ holding, part heldTime) { spent = spent.plus(part) })
		row.Seconds = spent.seconds()
		rows = append(rows, row)
	}
	return rows
}

func (b *books) pastOfApp(q Query) state.App {
	var row state.App
	containers, labels := map[string]bool{}, map[string]bool{}
	for _, s := range b.until(q.At) {
		for _, h := range s.holdings {
			if q.matches(h) {
				containers[h.container], labels[h.label] = true, true
				row.Start, row.End = cmp.Or(row.Start, s.time), time.Time{}
			}
		}
		if len(containers) > 0 && !slices.ContainsFunc(s.holdings, q.matches) {
			row.End = cmp.Or(row.End, s.time)
		}
	}
	row.Containers, row.Labels = int64(len(containers)), sortedKeys(labels)
	return row
}

// queueUsage is an application's use over the guarantees of the queues and labels that it is allocated in.
func (s *moment) queueUsage(used amounts, q Query) float64 {
	labels, queues := map[string]bool{}, map[labelledQueue]bool{}
	for _, h := range s.holdings {
		if h.book == allocated && q.matches(h) {
			labels[h.label], queues[labelledQueue{h.label, h.owner.Queue}] = true, true
		}
	}
	var guaranteed amounts
	for key := range queues {
		guaranteed = guaranteed.plus(s.guarantee(key, parseAmounts(q.MinimumAllocation)))
	}
	return divide(q.calculatorOf(s), s.totals(func(h holding) bool { return labels[h.label] })[capacity].size, used, guaranteed)
}

// Headroom is the headroom report. A request must ask for something that the calculator looks at.
func (l *Ledger) Headroom(q Query) []state.Headroom {
	var rows []state.Headroom
	for _, cluster := range l.clusters(q) {
		s := l.booksOf(cluster).at(q.At)
		labels := l.booksOf(cluster).labels(q)
		if q.hasLabel("") && !slices.Contains(labels, "") {
			labels = append(labels, "") // It can borrow even if it has nothing.
		}
		for _, label := range labels {
			sums := s.onLabel(label)
			available, shown := s.free(label)
			row := state.Headroom{
				Cluster: cluster, Label: label, Exclusive: s.isExclusive(label), PendingContainers: sums[pending].count,
				ActiveCores: cmp.Or(sums[capacity].size.units()["cpu"], "0"), Available: shown,
				NormalizedPending: float64(sums[pending].count) * cmp.Or(q.Multiplier, 1),
			}
			if q.Request != "" && shown != nil {
				request := parseAmounts(q.Request).judged(q.calculatorOf(s))
				row.Fits = s.fitsByNode(request, func(other string) bool { return other == label })
				row.FitsPooled = saturated(fits(request, available))
				if label == "" && !s.lendsUnknown() {
					row.FitsBorrowed = s.fitsByNode(request, func(other string) bool { return other != "" && !s.isExclusive(other) })
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *moment) lendsUnknown() bool {
	for _, n := range s.nodes {
		if _, shown := s.free(n.label); n.active && n.label != "" && !s.isExclusive(n.label) && shown == nil {
			return true
		}
	}
	return false
}

func (s *moment) fitsByNode(request amounts, onLabel func(string) bool) *int64 {
	sum := new(big.Int)
	for name, n := range s.nodes {
		if n.active && onLabel(n.label) {
			sum.Add(sum, fits(request, n.size.beyond(s.onNode(name)[allocated].size)))
		}
	}
	return saturated(sum)
}

func fits(request, available amounts) *big.Int {
	var counts []*big.Int
	for name, each := range request {
		counts = append(counts, new(big.Int).Quo(available.get(name), each))
	}
	return slices.MinFunc(counts, (*big.Int).Cmp)
}

func saturated(count *big.Int) *int64 {
	if count.IsInt64() {
		return new(count.Int64())
	}
	return new(int64(math.MaxInt64))
}
