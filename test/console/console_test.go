package console

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/allocledger/allocledger/internal/cli/demo"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// The expected figures are worked out from the jobs in demo.Sample.
func TestConsole(t *testing.T) {
	tab := newTab(t, server.Config{})
	must.OK(t, demo.Send(t.Context(), tab.ledger.Client, demo.Sample("demo")))
	tab.run("overview", overview)
	tab.run("time", timeControl)
	tab.run("usage", usageToEvents)
	tab.run("incident", incident)
	tab.run("mistakes", mistakes)
	tab.run("planning", planning)
	tab.run("search", search)
	tab.run("back", goingBack)
	tab.run("filters", filters)
	tab.run("window menu", windowMenu)
	tab.run("autumn", repeatedHour)

	sendOddCluster(tab)
	tab.run("odd names", oddNames)
	tab.run("csv", download)
	tab.run("short log", shortLog)
	tab.run("pinned link", pinnedLink)
	tab.run("no capacity", noCapacity)
	tab.run("adjustment", adjustment)
	tab.run("long names", longNames)
	tab.run("direction marks", directionMarks)
	tab.run("many containers", manyContainers)
	tab.run("keyboard", keyboard)
	tab.run("themes", themes)
}

func overview(tab *tab) {
	tab.open("")
	tab.shows("main", "which is now", "There has been no event since 2026-03-08 15:00:00")
	tab.follow("Go to that time")
	tab.shows(".heading", "Cluster demo", "At 2026-03-08 15:00:00 UTC")
	tab.shows(".tiles", "Active nodes 8", "144 of 288 cores", "14 of 16 GPUs", "Pending 1", "Open anomalies 3", "Lag 0")
	tab.shows(".label", "<default> exclusive 4 active nodes CPU 64 of 128 cores 50%", "himem non-exclusive", "adhoc 20% 94%",
		"Pending 24 cores, 192 GiB, 6 GPUs")
	if width := evaluate[string](tab, `document.querySelector('.meter i').style.width`); width != "50%" {
		tab.Errorf("the first bar is %s full", width)
	}
	tab.enter("request", "cpu=8,gpu=2")
	tab.shows("main", "gpu 1 40 cores 320 GiB 2 GPUs 1")
	tab.enter("request", "cpu=lots")
	tab.shows(".failure", "request:", "lots")
	tab.has(3, ".label")
}

func timeControl(tab *tab) {
	tab.open("#/overview")
	tab.enter("at", "2026-03-05 03:11")
	tab.shows(".tiles", "Active nodes 9", "Open anomalies 1")
	tab.enter("tz", "Asia/Kolkata")
	tab.shows(".heading", "At 2026-03-05 08:41:00 Asia/Kolkata")
	tab.follow("›")
	tab.shows(".tiles", "Active nodes 8", "Open anomalies 2")
	tab.follow("Nodes")
	tab.shows(".heading", "8 nodes", "At 2026-03-05 09:41:00 Asia/Kolkata")
	tab.enter("as-of", "3")
	tab.shows("main", "as of sequence 3", "2 nodes")

	tab.open("#/usage?month=2026-03&tz=America/New_York")
	tab.shows(".heading", "From 2026-03-01 00:00 to 2026-04-01 00:00 America/New_York")
	if !evaluate[bool](tab, `((zone) => zone.scrollWidth <= zone.clientWidth)(document.getElementById('tz'))`) {
		tab.Error("the zone's name is cut off")
	}
	tab.enter("to", "2026-03-04")
	tab.shows(".heading", "From 2026-03-01 00:00 to 2026-03-04 00:00 America/New_York")
}

func usageToEvents(tab *tab) {
	tab.open("#/usage?by=queue&from=2026-03-02&to=2026-03-03")
	tab.shows("tbody", "root.data.etl 448.0 1,344.0") // 4 containers of 16 cores and 48 GiB, for 7 hours
	tab.shows("figcaption", "root.data.etl", "Capacity")
	tab.has(4, ".plot polygon")
	across := func(hour string) [2]float64 {
		return evaluate[[2]float64](tab, `((box) => [box.left + box.width * %s / 24, box.top + 9])(document.getElementById('plot').getBoundingClientRect())`, hour)
	}
	tab.after(func() {
		from, to := across("13.5"), across("0.5")
		tab.do(chromedp.MouseEvent(chromedp.MousePressed, from[0], from[1], chromedp.ButtonLeft),
			chromedp.MouseEvent(chromedp.MouseMoved, to[0], to[1], chromedp.ButtonLeft),
			chromedp.MouseEvent(chromedp.MouseReleased, to[0], to[1], chromedp.ButtonLeft))
	})
	tab.shows(".heading", "From 2026-03-02 00:00 to 14:00")
	tab.enter("tag", "team")
	tab.shows("tbody", "team-a", "team-b", "team-c")
	tab.follow("User")
	tab.follow("u1")
	tab.shows("main", "4 containers", "Total 448.0 1,344.0")
	tab.follow("etl-0302")
	tab.shows("main", "Application etl-0302", "Core-hours 448.0", "Queue root.data.etl")
	tab.has(4, ".lane a")
	tab.follow("etl-0302-1")
	tab.shows(".records", "container.allocated", "+16 cores, +48 GiB", "2026-03-02 08:00:00 container.released")
}

func incident(tab *tab) {
	tab.open("#/anomalies")
	tab.shows("tbody", "Asked to take 8 cores, 32 GiB from container backfill-2, which could give 8 cores, 24 GiB: short by 8 GiB.",
		"stopped counting when node worker-5 was removed", "Container notebook-7 had not begun")
	tab.enter("filter-value", "node_lost")
	tab.has(1, "tbody tr")
	tab.follow(tab.text("tbody td:last-child"))
	tab.shows(".records", "2026-03-05 03:12:00 node.removed", "stopped answering", "−32 cores, −128 GiB")
	tab.follow("worker-5")
	tab.shows("main", "the node is not present")
	tab.enter("at", "2026-03-08 15:00")
	tab.shows("main", "the node is not present", "reload-1", "2 h 12 min")
	tab.has(3, ".lane a")
	tab.enter("at", "2026-03-05 02:00")
	tab.follow("Zoom in")
	tab.shows("main", "16 of 32 cores", "2026-03-04 16:45 to 2026-03-05 11:15")
	tab.has(1, ".lane a")

	tab.open("#/history")
	tab.has(100, "details")
	tab.do(chromedp.Click(chromedp.CSS("#more")), chromedp.WaitReady(chromedp.CSS("details:nth-child(200)")))
	tab.shows("details:nth-child(101)", "#101")
	tab.enter("filter-value", "node.added")
	tab.has(9, "details")
}

func keyboard(tab *tab) {
	tab.do(chromedp.Navigate("about:blank")) // The focus starts at the top of a new page.
	tab.open("#/usage?cluster=demo&by=user&from=2026-03-02&to=2026-03-03")
	focused := func() string { return evaluate[string](tab, `document.activeElement.id`) }
	tab.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	if focused() != "main" {
		tab.Errorf("the first stop leads to %q, not past the navigation", focused())
	}
	for stops := 0; focused() != "plot"; stops++ {
		if tab.do(chromedp.KeyEvent(kb.Tab)); stops > 30 {
			tab.Fatal("Tab does not reach the chart")
		}
	}
	tab.do(chromedp.KeyEvent(kb.Home + kb.ArrowRight))
	tab.shows(".tip", "2026-03-02 01:00 to 02:00", "Capacity 320 cores", "u1 64 cores")
	tab.press(kb.Enter)
	tab.shows("main", "From 2026-03-02 01:00 to 02:00", "Core-hours 64.0")
	if focused() != "plot" {
		tab.Errorf("after zooming, the focus is on %q", focused())
	}
}

func themes(tab *tab) {
	background := func(want string) {
		tab.Helper()
		if got := evaluate[string](tab, `getComputedStyle(document.querySelector('.masthead')).backgroundColor`); got != want {
			tab.Errorf("the background is %s, want %s", got, want)
		}
	}
	tab.emulate("screen", "dark")
	tab.open("#/nodes?cluster=demo")
	background("rgb(24, 28, 35)")
	tab.do(chromedp.Click(chromedp.CSS("#theme")))
	tab.open("#/nodes?cluster=demo")
	background("rgb(255, 255, 255)")
}

func mistakes(tab *tab) {
	tab.open("#/overview?at=teatime")
	tab.shows("[role=alert]", `"teatime" is not a time`)
	tab.has(0, "#retry")
	tab.enter("at", "2026-03-03")
	tab.shows(".tiles", "Active nodes 9")
	for address, want := range map[string]string{
		"#/nodes?tz=Mars":            "not an IANA zone",
		"#/usage?as-of=99999":        "beyond the last sequence",
		"#/container?container=none": "No event has named the container “none”",
		"#/node?node=none":           "No event has named the node “none”",
		"#/bills":                    "Billing is not set up",
		"#/nowhere":                  "no page “nowhere”",
		"#/app?app=none":             "had held nothing",
		"#/usage?user=u9":            `never seen the user "u9"; the nearest: "u1"`,
		"#/usage?app=none":           "Nothing was allocated",
		"#/containers?app=none":      "No container matches",
		"#/history?app=none":         "No record matches",
		"#/?at=2001-01-01":           "No label at this instant",
	} {
		tab.open(address)
		tab.shows("main", want)
	}
}
