package model

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Peaks is the peaks report. It looks at every instant at which anything happened in any cluster.
func (l *Ledger) Peaks(q Query) (rows []planning.Peak) {
	steps := edges(q)
	for i, end := range steps[1:] {
		instants := []time.Time{steps[i], end}
		for _, cluster := range l.clusters(q) {
			for _, s := range l.booksOf(cluster).states {
				if s.time.After(steps[i]) && s.time.Before(end) {
					instants = append(instants, s.time)
				}
			}
		}
		slices.SortFunc(instants, time.Time.Compare)
		instants = slices.CompactFunc(instants, time.Time.Equal)
		held, ever := make([]map[string]amounts, len(instants)-1), map[string]amounts{}
		for at := range held {
			held[at] = l.heldAt(instants[at], q)
			for group, size := range held[at] {
				ever[group] = ever[group].plus(size)
			}
		}
		for _, group := range sortedKeys(ever) {
			for _, resource := range sortedKeys(ever[group]) {
				row := peakOf(resource, instants, func(at int) *big.Int { return held[at][group].get(resource) }, q)
				row.Group = report.NewGroup(q.By, strings.Split(group, separator)[:len(q.By)])
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (q Query) groupOf(cluster string, h holding) string {
	return strings.Join(report.Map(q.By, func(key string) string { return h.value(cluster, key) }), separator)
}

func (l *Ledger) heldAt(t time.Time, q Query) map[string]amounts {
	groups := map[string]amounts{}
	for _, cluster := range l.clusters(q) {
		for _, h := range l.booksOf(cluster).at(t).holdings {
			if h.book == cmp.Or(q.Book, allocated) && q.matches(h) {
				groups[q.groupOf(cluster, h)] = groups[q.groupOf(cluster, h)].plus(h.size)
			}
		}
	}
	return groups
}

func peakOf(resource string, instants []time.Time, held func(at int) *big.Int, q Query) planning.Peak {
	last := len(instants) - 1
	row := planning.Peak{Start: instants[0], End: instants[last], Resource: resource}
	length := row.End.Sub(row.Start).Milliseconds()
	timeAbove := func(limit *big.Int) (milliseconds int64) {
		for at := range last {
			if held(at).Cmp(limit) > 0 {
				milliseconds += instants[at+1].Sub(instants[at]).Milliseconds()
			}
		}
		return milliseconds
	}
	// enough is the least amount that was exceeded for no more than so many hundredths of the time.
	enough := func(hundredths int64) json.Number {
		var least *big.Int
		for at := range last {
			if 100*timeAbove(held(at)) <= hundredths*length && (least == nil || held(at).Cmp(least) < 0) {
				least = held(at)
			}
		}
		return amounts{resource: least}.units()[resource]
	}
	row.P50, row.P95, row.P99, row.Peak = enough(50), enough(5), enough(1), enough(0)
	used := new(big.Int)
	for at := last - 1; at >= 0; at-- {
		used.Add(used, new(big.Int).Mul(held(at), big.NewInt(instants[at+1].Sub(instants[at]).Milliseconds())))
		if timeAbove(held(at)) == 0 {
			row.PeakAt = instants[at]
		}
	}
	mean := amounts{resource: used}.units().Rat(resource)
	row.Mean = toNinePlaces(mean.Quo(mean, big.NewRat(length, 1)))
	if limit := parseAmounts(q.Above)[resource]; limit != nil {
		row.SecondsAbove = number(big.NewRat(timeAbove(limit), 1000))
	}
	return row
}

func toNinePlaces(value *big.Rat) json.Number {
	rounded, _ := new(big.Rat).SetString(value.FloatString(9))
	return number(rounded)
}
