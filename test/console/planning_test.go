package console

func planning(tab *tab) {
	tab.open("#/planning")
	tab.shows("main", "From 2026-03-01 00:00 to 2026-04-01 00:00", "2 findings block", "uncovered, blocks 2026-03-06 20:00 to 2026-03-07 00:00")
	tab.has(2, ".coverage i.uncovered")

	tab.open("#/planning?from=2026-03-02&to=2026-03-08")
	// The gap is hours 116 to 120 of 144.
	if place := evaluate[string](tab, `((gap) => gap.left.slice(0, 5) + ' ' + gap.width.slice(0, 4))(document.querySelector('i.uncovered').style)`); place != "80.55 2.77" {
		tab.Errorf("the gap is at %s", place)
	}
	tab.shows("main", "gpu GPU 8.98 GPUs 12 GPUs 14 GPUs 14 GPUs 16 GPUs 16 GPUs 88% 100% 2026-03-04 14:00:00",
		"root.ml 6 14 min 10 s 9 min 30 min 30 min", "gone since 2026-03-05 03:12:00")
	tab.click(".command a[href*=node_lost]")
	tab.shows("main", "Anomalies", "1 node lost")
	tab.back()

	tab.follow("gone since 2026-03-05 03:12:00")
	tab.shows("main", "What happened", "worker-5 left at 2026-03-05 03:12:00", "1 container of queue root.data.etl ended as node_lost")
	tab.click(".command a[href*=end-reason]")
	tab.shows("main", "1 container", "reload-1")
	tab.back()
	tab.click(".command a[href*=pending]")
	tab.shows("main", "Planning", "<default> CPU")
}
