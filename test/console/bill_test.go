package console

import (
	"github.com/allocledger/allocledger/internal/client"
	"github.com/allocledger/allocledger/internal/report"
)

// noCapacity sends what Slurm's accounting gives: jobs, and nothing about their nodes.
func noCapacity(tab *tab, ledger *client.Client) {
	_, err := ledger.Send(tab.Context(), [][]byte{
		event("jobs", "1", "10:00:00", "container.allocated", `{"container":"j1","node":"n1","user":"u1","resources":{"cpu":500}}`),
		event("jobs", "2", "12:00:00", "container.released", `{"container":"j1"}`),
	}, report.SendOptions{Wait: true})
	check(tab.T, err)
	const at = "at=2026-02-01T11:00:00Z"
	for page, want := range map[string]string{
		"overview?":     "Allocated 500 cores No capacity is reported.",
		"node?node=n1&": "Allocated 500 cores No capacity is reported.",
		"nodes?":        "not present 1 500 cores",
	} {
		tab.open("#/" + page + "cluster=jobs&" + at)
		tab.shows("main", want)
		tab.has(0, ".bar, .note")
	}

	// The other clusters' capacity says nothing about this one's jobs.
	tab.open("#/overview?" + at)
	tab.shows(".tiles", "CPU allocated 501 cores not all capacity is reported")
	tab.open("#/usage?from=2026-02-01T11:00:00Z&to=2026-02-01T12:00:00Z")
	tab.shows(".tiles", "Core-hours 501.0 not all capacity is reported")
}
