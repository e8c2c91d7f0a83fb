package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// account is what tells one posting from another.
type account struct {
	time                                                 int64
	book, label, node, container, app, user, queue, tags string
}

type posting struct {
	total
	owner report.Owner
}

// postings holds net changes, none of them zero.
type postings map[account]posting

func (p postings) add(key account, owner report.Owner, count int64, size amounts) {
	if p[key] = (posting{p[key].plus(count, size), owner}); p[key].isZero() {
		delete(p, key)
	}
}

// postingsOf returns the changes from each state to the next.
func postingsOf(states []*moment) postings {
	all := postings{}
	for i := 1; i < len(states); i++ {
		for sign, holdings := range map[int64][]holding{-1: states[i-1].holdings, 1: states[i].holdings} {
			for _, h := range holdings {
				key := account{
					states[i].time.UnixMilli(), h.book, h.label, h.node, h.container, h.owner.App, h.owner.User, h.owner.Queue,
					fmt.Sprintf("%q", h.owner.Tags),
				}
				all.add(key, h.owner, sign, h.size.times(sign))
			}
		}
	}
	return all
}

func (p postings) less(earlier postings) postings {
	difference := maps.Clone(p)
	for key, old := range earlier {
		difference.add(key, old.owner, -old.count, old.size.times(-1))
	}
	return difference
}

func (p postings) rows() []report.Posting {
	var rows []report.Posting
	for key, change := range p {
		rows = append(rows, report.Posting{
			Time: instant(key.time), Book: key.book, Label: key.label, Node: key.node, Container: key.container,
			Owner: change.owner, Count: change.count, Resources: change.size.units(),
		})
	}
	slices.SortFunc(rows, func(a, b report.Posting) int { return cmp.Compare(text(a), text(b)) })
	return rows
}
