package query

import (
	"cmp"
	"encoding/json"
	"math/big"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/ledger"
)

// BilledPart is what one container adds to one line of a bill, under one ruling.
type BilledPart struct {
	Span   *Span // the container's last there
	Line   billing.Key
	Used   *big.Int
	Ruling *billing.Ruling
}

// BilledParts visits those of the matching containers in a month, up to now.
func (v *View) BilledParts(terms *billing.Terms, month billing.Month, visit func(BilledPart) error) error {
	end := min(month.To, v.Now.UnixMilli())
	if end <= month.From {
		return nil
	}
	type holding struct {
		last Span
		used Books
	}
	held, rulings := map[*billing.Ruling]*holding{}, map[int64][]*billing.Ruling{}
	finish := func() (err error) {
		for ruling, h := range held {
			ruling.Each(h.used[ledger.Allocated], h.used[ledger.Preempted], func(kind, resource string, price json.Number, used *big.Int) {
				line := billing.Key{Month: month.Name, Team: ruling.Team, Kind: kind, Cluster: h.last.Cluster, Label: h.last.Label, Resource: resource, Price: price}
				if err == nil && used.Sign() != 0 {
					err = visit(BilledPart{&h.last, line, used, ruling})
				}
			})
		}
		clear(held)
		return err
	}
	var current Key
	only := SpanFilter{First: month.From, Last: end - 1, FirstBook: ledger.Allocated, LastBook: ledger.Preempted, EnteredBefore: Forever}
	err := v.Spans(only, func(span Span) (err error) {
		if container := (Key{Cluster: span.Cluster, Container: span.Container}); container != current {
			current, err = container, finish()
		}
		if rulings[span.account] == nil {
			rulings[span.account] = terms.Rulings(span.billingAccount(), month.From, end)
		}
		for _, ruling := range rulings[span.account] {
			if length := min(span.Until, ruling.To) - max(span.Since, ruling.From); length > 0 && v.HasTeam(ruling.Team) {
				held[ruling] = cmp.Or(held[ruling], new(holding))
				held[ruling].last = span
				held[ruling].used[span.Book].Add(span.Size, length)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return finish()
}

func (s *Span) billingAccount() *billing.Account {
	return &billing.Account{Cluster: s.Cluster, Label: s.Label, Queue: s.Queue, User: s.User, Tags: s.Tags}
}
