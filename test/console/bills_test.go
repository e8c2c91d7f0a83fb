package console

import (
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

const terms = `currency: EUR
zone: Europe/Berlin
owners:
  - {from: 2026-01-01, team_from: queue}
rates:
  - {from: 2026-01-01, resource: cpu, price: 0.1}
  - {from: 2026-03-02, resource: cpu, price: 0.2}
idle:
  - {from: 2026-03-01, to: 2026-03-02, policy: separate, team: platform}
charges:
  - {at: 2026-03-05, team: shop, amount: -2.5, reason: a credit}
  - {at: 2026-03-05, team: search, amount: 90071992547409.93, reason: more than a double holds}
budgets:
  - {from: 2026-03-01, team: shop, amount: 50}
`

func (tab *tab) applyTerms(text string) {
	must.Get(client.Post[bills.Applied](tab.Context(), tab.ledger.Client, "/v1/terms/apply",
		report.Args{"as": {"terms"}, "yes": {"true"}, "backdate": {"true"}}, []byte(text)))(tab.T)
}

func (tab *tab) closeMonth(month string) {
	must.Get(client.Post[report.Result[bills.Line]](tab.Context(), tab.ledger.Client, "/v1/statement/close",
		report.Args{"month": {month}, "despite": {"uncovered"}, "reason": {"a test"}, "yes": {"true"}}, nil))(tab.T)
}

// billTwoMonths gives shop 10 cores from 28 February to 2 March, across a change of price, and one more core for 10 hours.
func (tab *tab) billTwoMonths() {
	at := func(id, wall, eventType, data string) []byte {
		return eventAt("hpc", id, wall+":00:00+01:00", eventType, data)
	}
	tab.send(
		at("1", "2026-02-28T00", "node.added", `{"node":"n1","resources":{"cpu":20}}`),
		at("2", "2026-02-28T00", "container.allocated", `{"container":"long","queue":"shop","node":"n1","resources":{"cpu":10}}`),
		at("3", "2026-03-03T00", "container.released", `{"container":"long"}`),
		at("4", "2026-03-02T00", "container.allocated", `{"container":"short","queue":"shop","node":"n1","resources":{"cpu":1}}`),
		at("5", "2026-03-02T10", "container.released", `{"container":"short"}`),
		at("6", "2026-03-02T00", "container.allocated", `{"container":"theirs","queue":"search","node":"n1","resources":{"cpu":1}}`),
		at("7", "2026-03-02T05", "container.released", `{"container":"theirs"}`))
	tab.applyTerms(terms)
	tab.closeMonth("2026-03")
}

func TestBills(t *testing.T) {
	tab := newTab(t, server.Config{})
	tab.billTwoMonths()
	tab.run("a month down to its containers", monthToContainers)
	tab.run("adjustments", adjustmentsAndCauses)
	tab.run("a month that has not ended", currentMonth)
}

func monthToContainers(tab *tab) {
	tab.open("#/bills")
	tab.shows("main", "Bill for 2026-03", "Europe/Berlin", "closed", "search 90,071,992,547,410.93", "shop 71.50 24.00 +47.50", "platform 24.00 0.00 +24.00",
		"Total 90,071,992,547,506.43 24.00 +90,071,992,547,482.43", "shop 2026-03 EUR 50.00 71.50 143% over by 43%")
	tab.follow("shop")
	tab.shows("main", "a credit −2.50 0.00 −2.50", "CPU on <default> 240 core-hours 0.1 24.00 24.00 0.00", "CPU on <default> 250 core-hours 0.2 50.00 0.00 +50.00")
	tab.click("a[href*='price=0.2']")
	tab.shows("main", "Quantity 250", "Amount 50.00", "The team is named by the queue", "CPU costs 0.2 EUR", "2 containers", "long shop 240 48.0000", "Total 250 50.0000")
	tab.lacks("main", "costs 0.1", "theirs", "do not add up")

	tab.open("#/bills?month=2026-03&team=platform")
	tab.follow("Idle CPU on <default>")
	tab.shows("main", "Idle capacity is paid by platform", "CPU costs 0.1 EUR")
	tab.follow("Show the label’s usage by node")
	tab.shows("main", "From 2026-03-01 00:00 to 2026-04-01 00:00 Europe/Berlin", "n1 495.0")
}

func adjustmentsAndCauses(tab *tab) {
	tab.send(eventAt("hpc", "late", "2026-03-02T04:00:00+01:00", "container.released", `{"container":"short"}`))
	tab.applyTerms(strings.Replace(terms, "amount: -2.5", "amount: -4", 1))
	tab.open("#/bills?month=2026-03&team=shop")
	tab.shows("main", "Still to be adjusted", "a credit −1.50", "CPU on <default> −6 core-hours 0.2 −1.20")

	tab.open("#/statement?month=2026-04")
	tab.shows("main", "no statement stands")
	tab.closeMonth("2026-04")
	tab.comesToShow("h1", "Statement for 2026-04")
	tab.open("#/bills?month=2026-03")
	tab.shows("main", "Adjusted already", "CPU on <default> shop −6 core-hours 0.2 −1.20")
	tab.lacks("main", "Still to be adjusted")
	tab.follow("shop")
	tab.follow("›")
	tab.shows("main", "Bill for 2026-04", "with −2.70 for earlier months", "Adjustments to earlier months")
	tab.follow("Statement")
	tab.shows("main", "Statement for 2026-04", "Total −2.70 EUR", "Closed despite uncovered: a test", "CPU on <default> 2026-03 −6 core-hours 0.2 −1.20")
	tab.follow("CPU on <default>")
	tab.shows("main", "Quantity −6 from 250 to 244 core-hours", "No term behind this line changed", "1 container changed", "short shop −6 −1.2000")
	tab.back()
	tab.follow("a credit")
	tab.shows("main", "-2.5 EUR: a credit no longer holds", "-4 EUR: a credit holds now")

	tab.open("#/statement?month=2026-03&team=shop")
	tab.click("a[href*='price=0.2']")
	tab.follow("short")
	tab.shows("main", "Core-hours 10.0", "records since")
	tab.follow("Bills")
	if strings.Contains(tab.address(), "cluster") || strings.Contains(tab.address(), "pin") {
		tab.Errorf("a line has narrowed the next page to %s", tab.address())
	}

	tab.open("#/statement?month=2026-03&team=shop")
	tab.shows("main", "Total 71.50 EUR")
	tab.emulate("print", "dark")
	tab.lacks("body", "Download CSV", "Overview", "Filter")
	if colour := evaluate[string](tab, `getComputedStyle(document.body).color`); colour != "rgb(26, 32, 48)" {
		tab.Errorf("on paper, the text is %s", colour)
	}
	tab.emulate("screen", "light")
}

func currentMonth(tab *tab) {
	tab.send(eventAgo("hpc", "vast", 70*24*time.Hour, "container.allocated", `{"container":"vast","queue":"shop","resources":{"cpu":3600000}}`))
	tab.open("#/bills?at=now")
	tab.shows("main", "counted up to", "Total so far", "as far")
	seen := evaluate[[2]string](tab, `((row) => [row.cells[1].textContent, row.querySelector('a').hash])(document.querySelector('tbody tr'))`)
	tab.open(seen[1])
	tab.shows(".tiles", "Total so far "+seen[0])
	tab.follow("CPU on <default>")
	tab.shows("main", "Amount "+seen[0], "1 container")
	tab.lacks("main", "do not add up")
}
