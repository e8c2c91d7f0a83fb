package console

// noCapacity sends what Slurm's accounting gives: jobs, and nothing about their nodes.
func noCapacity(tab *tab) {
	tab.send(
		event("jobs", "1", "10:00:00", "container.allocated", `{"container":"j1","node":"n1","user":"u1","resources":{"cpu":500}}`),
		event("jobs", "2", "12:00:00", "container.released", `{"container":"j1"}`),
	)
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

func adjustment(tab *tab) {
	pin := tab.send(
		event("bill", "1", "10:00:00", "container.allocated", `{"container":"c1","user":"u1","resources":{"cpu":4}}`),
		event("bill", "2", "20:00:00", "container.released", `{"container":"c1"}`))
	tab.open("#/usage?cluster=bill&month=2026-02")
	tab.enter("since", "#"+pin)
	tab.shows(".tiles", "Core-hours 40.0 the same since sequence "+pin)

	tab.send(event("bill", "3", "13:00:00", "container.released", `{"container":"c1"}`),
		event("bill", "4", "10:00:00", "container.allocated", `{"container":"c2","user":"u2","resources":{"cpu":1}}`),
		event("bill", "5", "15:00:00", "container.released", `{"container":"c2"}`))
	tab.open(tab.address())
	tab.shows(".tiles", "Core-hours 17.0 −23.0 since sequence "+pin)
	tab.shows("table", "Reported core-hours Adjustment to core-hours", "u1 12.0 40.0 −28.0", "u2 5.0 – +5.0", "Total 17.0 40.0 −23.0")

	tab.send(event("bill", "6", "00:00:00", "event.voided", `{"source":"test","id":"1","reason":"a mistake"}`))
	tab.open(tab.address() + "&user=u1")
	tab.shows(".tiles", "Core-hours 0 −40.0 since sequence "+pin)
	tab.shows("table", "u1 40.0 −40.0")
}

func longNames(tab *tab) {
	tab.send(
		event("yarn", "1", "10:00:00", "container.allocated", `{"container":"container_1772355600000_0042_01_000007","node":"worker7:45454",`+
			`"app":"application_1772355600000_0042","user":"u1","resources":{"cpu":16,"memory":"48Gi","gpu":2}}`),
		event("yarn", "2", "11:30:00", "container.released", `{"container":"container_1772355600000_0042_01_000007"}`),
	)
	tab.open("#/usage/containers?cluster=yarn")
	tab.shows("tbody", "16 cores, 48 GiB, 2 GPUs", "24.0 72.0 3.0")
	if hidden := evaluate[int](tab, `((box) => box.scrollWidth - box.clientWidth)(document.querySelector('.scroll'))`); hidden > 0 {
		tab.Errorf("%d px of the hours are out of sight", hidden)
	}
}
