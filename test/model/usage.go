package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
)

// heldTime maps books to held units times milliseconds. It is never changed in place.
type heldTime map[string]amounts

func (u heldTime) plus(other heldTime) heldTime {
	sum := heldTime{}
	maps.Copy(sum, u)
	for book, spent := range other {
		sum[book] = sum[book].plus(spent)
	}
	return sum
}

func (u heldTime) seconds() report.Seconds { return u.secondsSince(nil) }

func (u heldTime) secondsSince(earlier heldTime) report.Seconds {
	of := func(book string) report.Amounts { return u[book].minus(earlier[book]).seconds() }
	return report.Seconds{Allocated: of(allocated), Reserved: of(reserved), Pending: of(pending), Preempted: of(preempted)}
}

// integrate visits, in order of time, each matching holding of each state that lasts for some of a window.
func (b *books) integrate(from, to time.Time, q Query, visit func(s *moment, h holding, part heldTime)) {
	for i, s := range b.states {
		start, end := max(from.UnixMilli(), s.time.UnixMilli()), to.UnixMilli()
		if i+1 < len(b.states) {
			end = min(end, b.states[i+1].time.UnixMilli())
		}
		for _, h := range s.holdings {
			if start < end && q.matches(h) {
				visit(s, h, heldTime{h.book: h.size.times(end - start)})
			}
		}
	}
}

// A group is its values of the keys, joined by a byte that no name has and that sorts before all others.
// No name is invalid UTF-8 either, so the group of the rest is told apart, and sorts last.
const (
	separator = "\x00"
	theRest   = "\xff"
)

func (q Query) showsCapacity() bool {
	return !q.onlyContainers() && !slices.ContainsFunc(q.By, func(key string) bool { return key != "cluster" && key != "label" && key != "node" })
}

func (l *Ledger) groups(from, to time.Time, q Query) map[string]heldTime {
	groups := map[string]heldTime{}
	if len(q.By) == 0 {
		groups[""] = nil
	}
	for _, cluster := range l.clusters(q) {
		l.booksOf(cluster).integrate(from, to, q, func(_ *moment, h holding, part heldTime) {
			var values []string
			for _, key := range q.By {
				values = append(values, h.value(cluster, key))
			}
			if group := strings.Join(values, separator); len(h.size) > 0 && (h.book != capacity || q.showsCapacity()) {
				groups[group] = groups[group].plus(part)
			}
		})
	}
	return groups
}

// Usage is the usage report.
func (l *Ledger) Usage(q Query) []usage.Usage {
	var rows []usage.Usage
	kept, steps := l.top(q), edges(q)
	for i, end := range steps[1:] {
		groups, reported := fold(l.groups(steps[i], end, q), kept), map[string]heldTime{}
		if q.Since != nil {
			reported = fold(l.AsOf(*q.Since).groups(steps[i], end, q), kept)
		}
		var whole amounts
		listed := maps.Clone(reported)
		for group, spent := range groups {
			whole, listed[group] = whole.plus(spent[allocated]), nil
		}
		for _, group := range sortedKeys(listed) {
			row := usageRow(group, groups[group], q)
			row.Start, row.End, row.Share = steps[i], end, fractions(groups[group][allocated], whole)
			if q.Since != nil {
				row.Reported, row.Adjustment = new(reported[group].seconds()), new(groups[group].secondsSince(reported[group]))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func usageRow(group string, spent heldTime, q Query) usage.Usage {
	row := usage.Usage{
		Group: map[string]string{}, Other: group == theRest, Seconds: spent.seconds(),
		CapacitySeconds: spent[capacity].seconds(), Utilization: fractions(spent[allocated], spent[capacity]),
	}
	for i, key := range q.By {
		if !row.Other {
			row.Group[key] = strings.Split(group, separator)[i]
		}
	}
	return row
}

// top returns the groups that have rows of their own.
func (l *Ledger) top(q Query) []string {
	groups, rankBy := l.groups(q.From, q.To, q), "memory"
	for _, spent := range groups {
		if spent[allocated]["cpu"] != nil {
			rankBy = "cpu"
		}
	}
	rankBy = cmp.Or(q.RankBy, rankBy)
	if q.Since != nil {
		for group := range l.AsOf(*q.Since).groups(q.From, q.To, q) {
			groups[group] = groups[group].plus(nil)
		}
	}
	ranked := sortedKeys(groups)
	slices.SortStableFunc(ranked, func(a, b string) int { return groups[b][allocated].get(rankBy).Cmp(groups[a][allocated].get(rankBy)) })
	return ranked[:min(len(ranked), cmp.Or(q.Top, len(ranked)))]
}

func fold(groups map[string]heldTime, kept []string) map[string]heldTime {
	folded := map[string]heldTime{}
	for group, spent := range groups {
		if !slices.Contains(kept, group) {
			group = theRest
		}
		folded[group] = folded[group].plus(spent)
	}
	return folded
}

// Parts is the containers report over a window, without names.
func (l *Ledger) Parts(q Query) []usage.Container {
	var rows []usage.Container
	for _, cluster := range l.clusters(q) {
		b, spent, last := l.booksOf(cluster), map[string]heldTime{}, map[string]*moment{}
		b.integrate(q.From, q.To, q, func(s *moment, h holding, part heldTime) {
			if h.book != capacity {
				spent[h.container], last[h.container] = spent[h.container].plus(part), s
			}
		})
		for _, id := range sortedKeys(spent) {
			row := last[id].containerRow(cluster, id)
			row.Seconds = new(spent[id].seconds())
			for _, s := range slices.Backward(b.states[slices.Index(b.states, last[id]):]) {
				if s.containers[id].changed.After(row.Since) {
					row.End = s.time
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}
