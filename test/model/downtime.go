package model

import (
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

// absence is a host's state from one instant to the next, while it has no active node.
type absence struct {
	like     node
	removed  bool
	outage   int
	from, to int64
}

// absences gives a host the size and label of whichever of its nodes changed last.
func (b *books) absences(host string) (all []absence) {
	var now absence
	for i, s := range b.states[1:] {
		before, active := b.states[i], false
		for _, present := range []bool{false, true} {
			for _, name := range sortedKeys(s.nodes) {
				n, was := s.nodes[name], before.nodes[name]
				if hostOf(name) != host || n.present != present {
					continue
				}
				if active = active || n.active; present && n.changed.Equal(s.time) {
					now.like, now.removed, now.from = n, false, s.time.UnixMilli()
				} else if !present && was.present {
					now.like, now.removed, now.from = was, true, s.time.UnixMilli()
				}
			}
		}
		if last := len(all) - 1; last >= 0 && now.from > all[last].from {
			all[last].to = min(all[last].to, now.from)
		}
		if now.to = never; active {
			now.outage++
		} else if now.like.present && now.from == s.time.UnixMilli() {
			all = append(all, now)
		}
	}
	return all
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
