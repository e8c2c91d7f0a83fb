package model

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/planning"
)

func hostOf(node string) string {
	host, _, _ := strings.Cut(node, ":")
	return host
}

// absence is a node's state from one instant to another, while it is not active and no other port has taken its place.
type absence struct {
	name     string
	like     node
	removed  bool
	outage   int
	from, to int64
}

// portHistory goes through a host's instants.
type portHistory struct {
	all     []*absence
	outages int
	seen    map[string]bool
	joined  map[string]int64
	spares  []string
}

func (b *books) absences(host string) []*absence {
	h := portHistory{seen: map[string]bool{}, joined: map[string]int64{}}
	for i, s := range b.states[1:] {
		before := b.states[i]
		names := slices.DeleteFunc(sortedKeys(s.nodes), func(name string) bool { return hostOf(name) != host })
		for _, name := range names {
			if n, was := s.nodes[name], before.nodes[name]; !n.active && n.changed.Equal(s.time) && (n.present || was.present) {
				h.down(name, before, s)
			}
		}
		for _, returning := range []bool{true, false} {
			for _, name := range names {
				if _, hadJoined := h.joined[name]; s.nodes[name].active && !before.nodes[name].active && hadJoined == returning {
					h.up(name, s)
				}
			}
		}
	}
	return h.all
}

func (h *portHistory) open() []*absence {
	open := slices.DeleteFunc(slices.Clone(h.all), func(a *absence) bool { return a.to != never })
	slices.SortStableFunc(open, func(a, b *absence) int { return a.outage - b.outage })
	return open
}

func (h *portHistory) down(name string, before, s *moment) {
	now := &absence{name: name, like: s.nodes[name], from: s.time.UnixMilli(), to: never}
	if now.removed = !now.like.present; now.removed {
		now.like = before.nodes[name]
	}
	h.spares = slices.DeleteFunc(h.spares, func(other string) bool { return other == name })
	spare := slices.IndexFunc(h.spares, func(other string) bool {
		return before.nodes[other].label == before.nodes[name].label && h.joined[other] > h.joined[name]+60_000 && now.from-h.joined[other] <= 15*60_000
	})
	switch wasActive := before.nodes[name].active; {
	case wasActive && spare >= 0:
		h.spares = slices.Delete(h.spares, spare, spare+1)
	case wasActive || !h.seen[name]:
		h.outages++
		now.outage = h.outages
	}
	for _, a := range h.open() {
		if a.name == name {
			a.to, now.outage = now.from, a.outage
		}
	}
	if h.seen[name] = true; now.outage > 0 {
		h.all = append(h.all, now)
	}
}

func (h *portHistory) up(name string, s *moment) {
	open := h.open()
	ended := slices.IndexFunc(open, func(a *absence) bool { return a.name == name })
	if !h.seen[name] && len(open) == 0 {
		h.spares = append(h.spares, name)
	} else if !h.seen[name] {
		ended = max(0, slices.IndexFunc(open, func(a *absence) bool { return a.like.label == s.nodes[name].label }))
	}
	if ended >= 0 {
		open[ended].to = s.time.UnixMilli()
	}
	h.seen[name], h.joined[name] = true, cmp.Or(h.joined[name], s.time.UnixMilli())
}

// Downtime is the downtime report.
func (l *Ledger) Downtime(q Query) (rows []planning.Downtime) {
	for _, cluster := range l.clusters(q) {
		b, hosts := l.booksOf(cluster), map[string]bool{}
		for name := range b.latest().nodes {
			hosts[hostOf(name)] = passes(hostOf(q.Node), hostOf(name))
		}
		outages, lengths, lost := map[[2]string]map[string]bool{}, map[[2]string]int64{}, map[[2]string]amounts{}
		for host, wanted := range hosts {
			for _, a := range b.absences(host) {
				row, length := [2]string{a.like.label, host}, min(a.to, q.To.UnixMilli())-max(a.from, q.From.UnixMilli())
				if slices.Contains(q.By, "label") {
					row[1] = ""
				}
				switch gone := a.removed && a.to == never; {
				case !wanted || !q.hasLabel(a.like.label) || length <= 0:
				case gone && a.from >= q.From.UnixMilli():
					rows = append(rows, planning.Downtime{Cluster: cluster, Label: a.like.label, Node: host, Gone: true, Since: instant(a.from)})
				case !gone:
					if outages[row] == nil {
						outages[row] = map[string]bool{}
					}
					outages[row][fmt.Sprint(host, " ", a.outage)] = true
					lengths[row], lost[row] = lengths[row]+length, lost[row].plus(a.like.size.times(length))
				}
			}
		}
		for row, all := range outages {
			rows = append(rows, planning.Downtime{
				Cluster: cluster, Label: row[0], Node: row[1], Outages: int64(len(all)), Seconds: number(big.NewRat(lengths[row], 1000)), CapacitySeconds: lost[row].seconds(),
			})
		}
	}
	return rows
}
