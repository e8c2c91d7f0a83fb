package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func search(tab *tab) {
	for text, want := range map[string]string{"WORKER-5": "Nodes Id worker-5", "load-2": "Containers Id reload-2", "u4": "Users User u4", "zz": "No name has"} {
		tab.open("#/anomalies")
		tab.enter("search-text", " "+text+" ")
		tab.shows("main", want)
	}
	tab.enter("search-text", "tl-03")
	tab.shows("main", "Applications", "These are the first 20")
	tab.follow("etl-0302")
	tab.shows("main", "Application etl-0302", "State ended")

	tab.open("#/nodes")
	tab.enter("filter-value", "gpu-1")
	tab.shows("main", "1 node", "gpu-1")
	tab.enter("filter-value", "himem")
	tab.shows("tbody", "himem-1", "himem-2")
}

func goingBack(tab *tab) {
	for page, list := range map[string]string{"#/history": "details", "#/usage/containers?month=2026-03": "tbody tr"} {
		tab.open(page)
		evaluate[bool](tab, `document.querySelector('.more:not([hidden]) button').click(), true`)
		tab.until(`document.querySelectorAll('` + list + `').length > 100`)
		evaluate[bool](tab, `document.getElementById('record-105')?.click(), scrollTo(0, 3700), true`)
		before := tab.text(list)
		tab.follow("Nodes")
		tab.back()
		if top := evaluate[int](tab, `scrollY`); top != 3700 || tab.text(list) != before {
			tab.Errorf("%s comes back at %d px, with\n%s", page, top, tab.text(list))
		}
	}
}

func filters(tab *tab) {
	tab.open("#/usage?month=2026-03")
	tab.filter("user", "u11")
	tab.shows("main", `never seen the user "u11"`)
	tab.shows(".chip", "u11")
	tab.filter("user", "  u1\u00a0")
	tab.has(1, "tbody tr")

	tab.open("#/anomalies")
	tab.filter("kind", "Node lost")
	tab.has(1, "tbody tr")
	tab.open("#/history")
	tab.filter("sequence", "#39")
	tab.shows("summary", "#39")
	tab.enter("as-of", "#40")
	tab.shows("main", "as of sequence 40")
}

func windowMenu(tab *tab) {
	tab.open("#/usage")
	evaluate[bool](tab, `document.getElementById('windows').focus(), true`)
	for _, want := range []string{"-1d", "-7d", "-30d"} {
		if tab.press(kb.ArrowDown); !strings.HasSuffix(tab.address(), "from="+want) {
			tab.Errorf("the arrow key led to %s, not %s", tab.address(), want)
		}
	}
}

func repeatedHour(tab *tab) {
	tab.open("#/nodes?tz=Europe/Berlin&at=2026-10-24T23:30:00Z")
	for _, want := range []string{"02:30:00+02:00", "02:30:00+01:00", "03:30:00"} {
		tab.follow("›")
		tab.shows(".heading", "At 2026-10-25 "+want+" Europe/Berlin")
	}
	tab.enter("at", "2026-10-25 02:15:00+01:00")
	tab.shows(".heading", "At 2026-10-25 02:15:00+01:00")
	tab.open("#/usage?tz=America/New_York&from=2026-11-01T05:00:00Z&to=2026-11-01T06:00:00Z")
	tab.shows(".heading", "From 2026-11-01 01:00-04:00 to 01:00-05:00")
}

func manyContainers(tab *tab) {
	const containers = 120
	records := [][]byte{eventAgo("live", "node", 50*time.Hour, "node.added", `{"node":"n1","resources":{"cpu":200}}`)}
	for i := range containers {
		records = append(records, eventAgo("live", strconv.Itoa(i), time.Duration(20*(i+1))*time.Minute, "container.allocated",
			fmt.Sprintf(`{"container":"c%d","node":"n1","user":"u%d","resources":{"cpu":1}}`, i, i%10)))
	}
	tab.send(records...)
	tab.open("#/node?cluster=live&node=n1")
	tab.has(containers, ".dense .lane a")
	if height := evaluate[int](tab, `document.querySelector('.lanes').scrollHeight`); height < 400 || height > 450 {
		tab.Errorf("the lanes take %d px, and should shrink to fit about 420", height)
	}
	tab.shows("main", "All others", "100 of 120 rows")
	tab.do(chromedp.Click(chromedp.CSS(".more button")))
	tab.has(containers, "tbody tr")
}
