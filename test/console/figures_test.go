package console

import (
	"testing"

	"github.com/allocledger/allocledger/internal/serve/server"
)

func TestFiguresAgree(t *testing.T) {
	tab := newTab(t, server.Config{})
	tab.run("a row and its containers", rowAndContainers)
	tab.run("a clamp that changes", clampThatChanges)
	tab.run("first instants", firstInstants)
}

func rowAndContainers(tab *tab) {
	tab.send(
		event("rows", "1", "10:00:00", "container.allocated", `{"container":"c1","queue":"root.a","node":"host","resources":{"cpu":10}}`),
		event("rows", "2", "10:00:00", "container.allocated", `{"container":"c2","queue":"root.a.b","node":"host:8041","resources":{"cpu":140}}`))
	for by, row := range map[string]string{"queue": "root.a", "node": "host"} {
		tab.open("#/usage?cluster=rows&from=2026-02-01T10:00:00Z&to=2026-02-01T11:00:00Z&by=" + by)
		tab.shows("tbody", row+" 10.0")
		tab.follow(row)
		tab.shows("main", "1 container", " 10.0")
		tab.lacks("main", "c2", "includes its children")
	}
}

func clampThatChanges(tab *tab) {
	cause := tab.send(
		event("clamp", "1", "10:00:00", "container.allocated", `{"container":"c1","resources":{"memory":"257495Mi"}}`),
		event("clamp", "2", "12:00:00", "resources.removed", `{"container":"c1","resources":{"memory":"257496Mi"}}`))
	tab.open("#/anomalies?cluster=clamp")
	tab.shows("tbody", "Asked to take 251.4609 GiB from container c1, which could give 251.4600 GiB: short by 1 MiB.")

	late := tab.send(event("clamp", "3", "11:00:00", "container.updated", `{"container":"c1","resources":{"memory":"200Gi"}}`))
	tab.open("#/anomalies?cluster=clamp")
	tab.follow("#" + cause)
	tab.shows(".record .banner.warn", "Since #"+late, "could give 200 GiB")
	tab.shows(".record .banner:not(.warn)", "No longer so, since #"+late, "could give 251.4600 GiB")
	tab.shows("summary", "clamped", "revised since", "−251.46 GiB")

	tab.send(event("clamp", "4", "11:30:00", "container.updated", `{"container":"c1","resources":{"memory":"300Gi"}}`))
	tab.open(tab.address())
	tab.has(0, ".records .warn")
	tab.has(2, ".record .banner")
}

func firstInstants(tab *tab) {
	tab.send(
		event("first", "1", "09:00:00", "node.added", `{"node":"n1","resources":{"cpu":8}}`),
		event("first", "2", "10:00:00", "container.allocated", `{"container":"c1","app":"begun","node":"n1","resources":{"cpu":1}}`),
		event("first", "3", "10:00:00", "container.requested", `{"container":"c2","app":"queued","resources":{"cpu":1}}`))
	const at = "&cluster=first&at=2026-02-01T10:00:00Z"
	tab.open("#/node?node=n1" + at)
	tab.shows("main", "Containers 1")
	tab.shows("tbody", "c1")
	tab.open("#/app?app=begun" + at)
	tab.shows("main", "State running", "c1")
	tab.open("#/app?app=queued" + at)
	tab.shows("main", "State waiting", "c2")
	tab.open("#/node?node=n" + at)
	tab.shows("main", "Not found")
	tab.follow("Search for it")
	tab.shows("tbody", "n1")
}
