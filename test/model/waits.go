package model

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// stint is a stretch in which a container is held and stays the same. It may have no length.
type stint struct {
	holding
	entered, since, until int64
}

const never = math.MaxInt64

func (b *books) noteStints(now, before *moment) {
	for _, id := range sortedKeys(now.containers) {
		c := now.containers[id]
		if c.changes == before.containers[id].changes {
			continue
		}
		for _, s := range b.stints {
			if s.container == id {
				s.until = min(s.until, now.time.UnixMilli())
			}
		}
		if c.isHeld() {
			h := holding{book: c.stage, label: now.labelOf(c), node: c.node, container: id, owner: c.owner, size: c.size}
			b.stints = append(b.stints, &stint{h, c.entered.UnixMilli(), now.time.UnixMilli(), never})
		}
	}
}

// life is the story of a container or an application. Its states are those that have an equal claim to stand for it.
type life struct {
	cluster                  string
	asked, started, finished int64
	states                   []*stint
}

// lives returns those that are there at some time in the window.
func (l *Ledger) lives(q Query) (lives []life) {
	for _, cluster := range l.clusters(q) {
		units := map[[2]string][]*stint{}
		for _, s := range l.booksOf(cluster).stints {
			unit := [2]string{"", s.container}
			if q.Per == "app" && s.owner.App != "" {
				unit = [2]string{s.owner.App, ""}
			}
			units[unit] = append(units[unit], s)
		}
		for _, stints := range units {
			if slices.ContainsFunc(stints, func(s *stint) bool { return s.until >= q.From.UnixMilli() && s.since < q.To.UnixMilli() }) {
				lives = append(lives, lifeOf(cluster, stints, q.To.UnixMilli()))
			}
		}
	}
	return lives
}

func lifeOf(cluster string, stints []*stint, end int64) life {
	one := life{cluster: cluster, asked: never, started: never}
	for _, s := range stints {
		if one.finished = max(one.finished, s.until); s.book == allocated {
			one.started = min(one.started, s.entered)
		} else {
			one.asked = min(one.asked, s.entered)
		}
	}
	rank := func(s *stint) []int64 {
		if s.since >= end {
			return []int64{2}
		} else if s.book == allocated {
			return []int64{0, s.since, -s.until}
		}
		return []int64{1, -s.since, -s.until}
	}
	best := rank(slices.MinFunc(stints, func(a, b *stint) int { return slices.Compare(rank(a), rank(b)) }))
	one.states = slices.DeleteFunc(slices.Clone(stints), func(s *stint) bool { return !slices.Equal(rank(s), best) })
	return one
}

// HasTiedStates reports whether the waits report may rightly count something under either of two groups.
func (l *Ledger) HasTiedStates(q Query) bool {
	return slices.ContainsFunc(l.lives(q), func(one life) bool {
		return slices.ContainsFunc(one.states, func(s *stint) bool {
			first := one.states[0].holding
			return q.matches(s.holding) != q.matches(first) || q.groupOf("", s.holding) != q.groupOf("", first)
		})
	})
}

// Waits is the waits report.
func (l *Ledger) Waits(q Query) (rows []planning.Wait) {
	groups, lengths := map[string]planning.Wait{}, map[string][]int64{}
	inWindow := func(at int64) bool { return at >= q.From.UnixMilli() && at < q.To.UnixMilli() }
	for _, one := range l.lives(q) {
		group := q.groupOf(one.cluster, one.states[0].holding)
		row := groups[group]
		switch {
		case !q.matches(one.states[0].holding):
			continue
		case inWindow(one.started) && one.asked <= one.started:
			row.Started, lengths[group] = row.Started+1, append(lengths[group], one.started-one.asked)
		case inWindow(one.started):
			row.Unknown++
		case one.started == never && inWindow(one.finished):
			row.Abandoned++
		case one.asked < q.To.UnixMilli() && min(one.started, one.finished) >= q.To.UnixMilli():
			row.Waiting++
		default:
			continue
		}
		groups[group] = row
	}
	for _, group := range sortedKeys(groups) {
		row, sorted := groups[group], slices.Sorted(slices.Values(lengths[group]))
		if row.Group = report.NewGroup(q.By, strings.Split(group, separator)[:len(q.By)]); len(sorted) > 0 {
			rank := func(percent int) json.Number { return number(big.NewRat(sorted[(percent*len(sorted)+99)/100-1], 1000)) }
			var sum int64
			for _, length := range sorted {
				sum += length
			}
			row.P50, row.P95, row.Max, row.Mean = rank(50), rank(95), rank(100), toNinePlaces(big.NewRat(sum, 1000*row.Started))
		}
		rows = append(rows, row)
	}
	return rows
}
