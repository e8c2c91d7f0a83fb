package query

import (
	"cmp"
	"fmt"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// SpansWithin visits the matching spans of containers and of active nodes, cut to a window, in order of their start there.
// A span's tags are shared with others, and must not be changed.
func (v *View) SpansWithin(from, to int64, visit func(*Span) error) error {
	if from >= to {
		return nil
	}
	accounts, err := v.accounts()
	if err != nil {
		return err
	}
	byID := make(map[int64]*storedAccount, len(accounts))
	for i := range accounts {
		byID[accounts[i].id] = &accounts[i]
	}
	s := v.statement()
	var span Span
	var stored size
	return s.each(`SELECT `+nameIn("containers", "spans.container")+`, coalesce(`+v.nameOf("spans.container")+`, ''), `+
		nameIn("nodes", "spans.node")+`, `+nameIn("apps", "spans.app")+`, book, since, until, account, `+sizeColumns+`
		FROM `+planner.Fenced(`SELECT container, node, app, book, account, size, greatest(since, `+number(from)+`) AS since, least(until, `+number(to)+`) AS until
			FROM (`+s.standingSpans(from, to-1)+`) whole WHERE book <= `+number(ledger.Capacity)+` ORDER BY since, container, node, book`)+` spans,
		`+forEachRow(`SELECT * FROM sizes WHERE id = spans.size`)+` z`,
		[]any{&span.Container, &span.Name, &span.Node, &span.App, &span.Book, &span.Since, &span.Until, &span.account, &stored.cpu, &stored.memory, &stored.others},
		func() (err error) {
			a := byID[span.account]
			if span.Size, err = stored.quantity(); err != nil || a == nil {
				return cmp.Or(err, fmt.Errorf("the books lack the account %d; run `allocledger verify`", span.account))
			}
			span.Cluster, span.Label, span.Queue, span.User, span.Tags = a.Cluster, a.Label, a.Queue, a.User, a.Tags
			span.Bytes = s.rowBytes + span.Size.Bytes()
			for name, value := range span.Tags {
				span.Bytes += len(name) + len(value)
			}
			return visit(&span)
		})
}
