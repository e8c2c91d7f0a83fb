package console

import (
	"path/filepath"
	"testing"

	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// guardedTab has a ledger with bills and tokens, and returns how to make another token.
func guardedTab(t *testing.T) (*tab, func(tokens.Token) string) {
	file := filepath.Join(t.TempDir(), "tokens")
	add := func(token tokens.Token) string { return must.Get(tokens.Add(file, token))(t) }
	admin := add(tokens.Token{Name: "ops", Role: tokens.Admin})
	tab := newTab(t, server.Config{Access: server.Access{TokenFile: file}})
	tab.ledger.Client.Token = admin
	return tab, add
}

func TestSigningIn(t *testing.T) {
	guarded, add := guardedTab(t)
	guarded.billTwoMonths()
	guarded.send(event("other", "1", "10:00:00", "node.added", `{"node":"hidden","resources":{"cpu":1}}`))

	guarded.run("a token for one cluster", func(tab *tab) {
		tab.open("#/nodes?cluster=other")
		tab.shows("main", "This ledger needs a token")
		tab.press("x\r") // The field has the focus.
		tab.shows("[role=alert]", "That token was refused")
		tab.enter("token", add(tokens.Token{Name: "hpc-reader", Role: tokens.Read, Clusters: []string{"hpc"}}))
		tab.shows("body", "That is not open to you", `not for the cluster "other"`, "Sign out")
		tab.follow("Show what this token may see")
		tab.shows("body", "Cluster hpc", "hpc-reader")
		tab.open("#/statement?month=2026-03")
		tab.shows("main", "Only the lines of cluster hpc")
		tab.follow("CPU on <default>")
		tab.has(0, "td a[href*=history]") // The terms are for all clusters.
		if evaluate[int](tab, `localStorage.length + document.cookie.length`) != 0 {
			tab.Error("something outlasts the tab")
		}

		must.OK(tab.T, tokens.Remove(tab.ledger.Config.Access.TokenFile, "hpc-reader"))
		tab.comesToShow("main", "That token was refused")
		tab.lacks("body, title", "hpc", "Not connected")
	})
	guarded.run("a team's token", func(tab *tab) {
		tab.open("#/")
		tab.enter("token", add(tokens.Token{Name: "shop-lead", Role: tokens.Read, Teams: []string{"shop"}}))
		tab.shows("body", "Bill for 2026-03, team shop", "Total 71.50", "shop-lead", "Up to date")
		tab.lacks("body", "search", "platform", "Nodes")
		tab.click("a[href*='price=0.2']")
		tab.shows("main", "CPU costs 0.2 EUR", "2 containers")
		tab.has(0, "tbody a")
		tab.follow("Usage")
		tab.shows(".tiles", "Core-hours 490.0")
		tab.open("#/anomalies")
		tab.shows("main", "That is not open to you")

		tab.follow("Sign out")
		tab.shows("main", "This ledger needs a token")
		if tab.lacks("body", "shop", "refused"); evaluate[int](tab, `sessionStorage.length`) != 0 {
			tab.Error("the token is still in the tab")
		}
	})
}
