package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// termsFile has 200 terms for 50 teams. Ten users and two queues change teams in March, each on a day of its own, and one
// pool's cores change their price in the middle of it.
func termsFile() []byte {
	text := []byte("currency: EUR\nzone: UTC\nowners:\n")
	term := func(format string, arguments ...any) { text = fmt.Appendf(text, "  - {"+format+"}\n", arguments...) }
	for queue := range queueCount {
		term("from: 2026-01-01, queue: root.q%d, team: team-%[1]d", queue)
	}
	for user := range 100 {
		term("from: 2026-01-01, user: u%d, team: team-%d", 5*user, queueCount+user%10)
	}
	for i := range 10 {
		term("from: 2026-03-%02d, user: u%d, team: team-%d", 2+3*i, 5*i+1, i)
	}
	for i := range 2 {
		term("from: 2026-03-%d, queue: root.q%d, team: team-%d", 10+11*i, 7+i, i)
	}
	text = append(text, "rates:\n"...)
	for label := range labelCount {
		for i, resource := range []string{"cpu", "memory", "gpu"} {
			term("from: 2026-01-01, label: pool-%d, resource: %s, price: %d.0%d5, preempted_price: 0.01", label, resource, i/2, label)
		}
	}
	term("from: 2026-03-16, label: pool-3, resource: cpu, price: 0.04")
	text = append(text, "idle:\n"...)
	term("from: 2026-01-01, policy: shared")
	term("from: 2026-01-01, label: pool-7, policy: separate, team: team-0")
	text = append(text, "charges:\n"...)
	for team := range 20 {
		term("at: 2026-03-05, team: team-%d, amount: 100, reason: support", team)
	}
	return text
}

// measureBill times a month's bill and its usage by user. It is the last stage on its ledger, which then has terms.
func (b *bench) measureBill(ctx context.Context) error {
	ledger := &b.subject.Client
	applied, err := client.Post[bills.Applied](ctx, ledger, "/v1/terms/apply", url.Values{"as": {"terms"}, "yes": {"true"}}, termsFile())
	if err != nil {
		return err
	}
	used, err := b.timeUsage(ctx, march, runsPerQuery)
	if err != nil {
		return err
	}
	var bill *report.Result[json.RawMessage]
	billed, err := medianOf(runsPerQuery, func(int) (err error) {
		bill, err = client.Get[json.RawMessage](ctx, ledger, bills.Bills.Spec(), url.Values{"month": {"2026-03"}})
		return err
	})
	if err == nil {
		say("March's bill", "%.1f ms for %d lines of %d teams under %d terms: %.1f times its usage by user (%.1f ms)",
			milliseconds(billed), len(bill.Rows), len(bill.Teams), len(applied.Added), billed.Seconds()/used.Seconds(), milliseconds(used))
	}
	return err
}
