package console

import (
	"strings"

	"github.com/chromedp/chromedp"
)

const (
	markup  = `<img src=x onerror=alert(1)>&a=#?`
	formula = `=1+1`
	// huge is 2^53 + 1, the first whole number that a double cannot hold.
	huge = "9007199254740993"
)

// sendOddCluster sends a log of a quarter of an hour that ends with nothing running.
func sendOddCluster(tab *tab) {
	tab.send(
		event("odd", "1", "10:00:00", "node.added", `{"node":"`+markup+`","label":"`+markup+`","resources":{"cpu":8,"constructor":2}}`),
		event("odd", "2", "10:04:00", "container.allocated", `{"container":"`+markup+`","node":"`+markup+`","app":"`+markup+`","user":"`+formula+
			`","queue":"`+markup+`","tags":{"team":"é"},"resources":{"cpu":6,"memory":`+huge+`}}`),
		event("odd", "3", "10:04:01", "container.released", `{"container":"`+markup+`","resources":{"cpu":7}}`),
		event("odd", "4", "10:08:00", "container.allocated", `{"container":"ownerless","node":"`+markup+`","resources":{"cpu":4}}`),
		event("odd", "5", "10:15:00", "container.released", `{"container":"ownerless"}`),
	)
}

func oddNames(tab *tab) {
	for _, page := range []string{"overview", "nodes", "containers", "history", "anomalies"} {
		tab.open("#/" + page + "?cluster=odd&at=2026-02-01T10:04:00.500Z" + map[string]string{"anomalies": "&all=true"}[page])
		tab.shows("main", markup)
		tab.has(0, "main img")
	}
	tab.open("#/usage?cluster=odd&by=app")
	tab.follow(markup)
	tab.shows("main", "1 container", formula)
	tab.follow(markup)
	tab.shows("main", "Container "+markup, huge)
	tab.has(0, "main img")

	tab.open("#/usage?cluster=odd")
	tab.follow("(no user)")
	tab.shows("main", "1 container", "ownerless")
	tab.open("#/overview?at=2026-03-03")
	tab.shows(".label h2", "demo / gpu", "odd / "+markup)
}

func download(tab *tab) {
	tab.open("#/usage?cluster=odd&by=user&month=2026-02&tz=Europe/Berlin")
	name, got := tab.download(func() { tab.do(chromedp.Click(chromedp.CSS("#download-usage"))) })
	want := tab.ledger.Run("usage",
		"--cluster", "odd", "--by", "user", "--month", "2026-02", "--tz", "Europe/Berlin", "-o", "csv").Succeeds()
	if got != want || !strings.HasPrefix(name, "usage-as-of-") || !strings.Contains(got, huge) || !strings.Contains(got, "'"+formula) {
		tab.Errorf("the download is\n%s\nand the command line writes\n%s\nBoth should have %s and '%s", got, want, huge, formula)
	}
}

func shortLog(tab *tab) {
	tab.open("#/overview?cluster=odd")
	tab.shows(".heading", "At 2026-02-01 10:08:15 UTC, in the busiest part of the data")
	tab.shows(".tiles", "4 of 8 cores", "0 of 2 constructor")
	tab.shows(".time-axis", "10:02", "10:14")

	// The middle of this one's busiest step is idle.
	tab.send(
		event("sparse", "1", "00:00:00", "node.added", `{"node":"n1","resources":{"cpu":100}}`),
		event("sparse", "2", "20:10:00", "container.allocated", `{"container":"c1","node":"n1","resources":{"cpu":3}}`),
		event("sparse", "3", "20:12:00", "container.released", `{"container":"c1"}`),
	)
	tab.open("#/overview?cluster=sparse")
	tab.shows("main", "3 of 100 cores", "Capacity, up to 100 cores, is off the scale")
}

func pinnedLink(tab *tab) {
	tab.open("#/usage?cluster=odd")
	before := tab.text("table")
	// A page that is not served over HTTPS or from this machine has no clipboard, and gets the link in its address bar.
	evaluate[bool](tab, `Object.defineProperty(navigator, 'clipboard', {}), document.getElementById('copy').click(), true`)
	link := tab.address()

	tab.send(event("odd", "6", "09:00:00", "container.allocated", `{"container":"late","user":"u9","resources":{"cpu":1}}`))
	tab.open(link)
	if after := tab.text("table"); after != before || before == "" {
		tab.Errorf("%s showed\n%s\nand now shows\n%s", link, before, after)
	}
	tab.shows("body", "without the 1 record since", "Pinned")
	tab.follow("Show the latest")
	tab.shows("table", "u9")
}

func directionMarks(tab *tab) {
	tab.send(event("marks", "1", "10:00:00", "container.allocated", `{"container":"c\u202e1","user":"u\u202e2","resources":{"cpu":1}}`),
		event("marks", "2", "11:00:00", "container.released", `{"container":"c\u202e1","resources":{"cpu":2}}`))
	for _, page := range []string{"anomalies", "history", "usage/containers"} {
		tab.open("#/" + page + "?cluster=marks")
		tab.shows("main", `c\u202e1`)
		tab.lacks("body", "\u202e")
	}
	tab.filter("user", `u\u202e2`)
	tab.follow(`c\u202e1`)
	if title := evaluate[string](tab, `document.title`); title != `Container c\u202e1 · allocledger` {
		tab.Errorf("the title is %q", title)
	}
}
