package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestEveryPageIsCurrentOrSaysThatItIsNot(t *testing.T) {
	tab := newTab(t, server.Config{})
	tab.run("after an import", afterAnImport)
	tab.run("after choosing a cluster", afterChoosingACluster)
	tab.run("every list", everyListRefreshes)
	tab.run("in use", whileInUse)
	tab.run("one now", oneNow)
	tab.run("today's bar", todaysBar)
	tab.run("outages", outages)
}

func allocated(cluster, name string, ago time.Duration, cores int) []byte {
	return eventAgo(cluster, name, ago, "container.allocated", fmt.Sprintf(`{"container":%q,"node":"node-%[1]s","user":"user-%[1]s","resources":{"cpu":%d}}`, name, cores))
}

func afterAnImport(tab *tab) {
	tab.open("")
	tab.shows("main", "Nothing has been recorded yet")
	tab.send(event("old", "1", "10:00:00", "node.added", `{"node":"n1","resources":{"cpu":8}}`))
	tab.comesToShow(".tiles", "0 of 8 cores")
	tab.send(event("old", "2", "11:00:00", "node.added", `{"node":"n2","resources":{"cpu":8}}`))
	tab.comesToShow(".tiles", "0 of 16 cores")
	tab.shows("body", "the time of the last event", "Up to date")
}

func afterChoosingACluster(tab *tab) {
	tab.send(allocated("live", "a", time.Hour, 3))
	tab.open("#/overview")
	evaluate[bool](tab, `document.getElementById('cluster').focus(), true`)
	tab.press(kb.ArrowDown)
	tab.shows("main", "Cluster live", "3 cores")
	tab.send(allocated("live", "b", time.Minute, 4))
	tab.comesToShow(".tiles", "7 cores")
	if focused := evaluate[string](tab, `document.activeElement.id`); focused != "cluster" {
		tab.Errorf("the refresh took the focus to %q", focused)
	}
}

func everyListRefreshes(tab *tab) {
	for _, page := range []string{"usage", "nodes", "containers", "history", "anomalies"} {
		tab.open("#/" + page + "?cluster=live")
		tab.send(allocated("live", page, time.Minute, 1), eventAgo("live", "end-"+page, time.Minute, "container.released", `{"container":"stranger-`+page+`"}`))
		tab.comesToShow("main", "-"+page)
	}
}

func whileInUse(tab *tab) {
	tab.open("#/containers?cluster=live")
	tab.typeIn("filter-value", "half a na")
	tab.send(allocated("live", "unseen", time.Minute, 1))
	tab.comesToShow("#notice", "There is 1 newer record.")
	tab.shows("#health", "Out of date")
	tab.lacks("main", "unseen")
	tab.follow("Apply") // No field of the time bar has changed.
	tab.shows("body", "user-unseen", "Up to date")
	tab.has(0, "#notice p")

	tab.typeIn("filter-value", "half a na")
	evaluate[bool](tab, `((real) => { Date.now = () => real() + 120_000; })(Date.now), true`)
	tab.comesToShow("#notice", "This page counts up to")
	tab.follow("Refresh")
	tab.shows("#health", "Up to date")
	tab.do(chromedp.Navigate("about:blank"))
}

// With so many cores, each millisecond is a core-hour.
func oneNow(tab *tab) {
	tab.send(allocated("vast", "v", time.Minute, 3_600_000))
	tab.open("#/usage?cluster=vast&from=2026-01-01&to=2200-01-01")
	tab.shows(".heading", "counted up to")
	var seen [3]string
	_, csv := tab.download(func() {
		seen = evaluate[[3]string](tab, `Object.defineProperty(navigator, 'clipboard', {}), document.getElementById('download-usage').click(), document.getElementById('copy').click(),
			[document.querySelector('.tile b').textContent, document.querySelector('tbody a').hash, location.hash]`)
	})
	var hours int64
	must.Get(fmt.Sscanf(strings.ReplaceAll(seen[0], ",", ""), "%d.0", &hours))(tab.T)
	if !strings.Contains(csv, fmt.Sprintf(",%d,", 3600*hours)) {
		tab.Errorf("the page has %s core-hours, and its CSV is\n%s", seen[0], csv)
	}
	for _, address := range seen[1:] {
		tab.open(address)
		tab.shows("tbody", seen[0])
		tab.shows("#health", "Pinned")
	}
}

func todaysBar(tab *tab) {
	tab.send(allocated("quiet", "q", 72*time.Hour, 1000))
	tab.open("#/usage?cluster=quiet")
	tab.shows("main", "There has been no event since", "user-q")
	tab.open("#/usage?cluster=quiet&from=-20d&to=" + time.Now().AddDate(0, 0, 3).Format(time.DateOnly))
	evaluate[bool](tab, `document.getElementById('plot').focus(), true`)
	tab.do(chromedp.KeyEvent(kb.End))
	tab.shows(".tip", "user-q 1,000 cores")
}

func outages(tab *tab) {
	var fault atomic.Value
	fault.Store("")
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(tab.server))(tab.T))
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		switch fault.Load() {
		case "frozen":
			<-request.Context().Done()
		case "down":
			panic(http.ErrAbortHandler)
		default:
			proxy.ServeHTTP(out, request)
		}
	}))
	defer front.Close()
	defer tab.do(chromedp.Navigate("about:blank"))
	tab.server = front.URL

	tab.open("#/nodes?cluster=old")
	fault.Store("frozen")
	tab.comesToShow("#health", "Not connected")
	tab.shows("#notice", "The ledger does not answer. This page is from")
	fault.Store("down")
	tab.follow("Usage")
	tab.shows("body", "The ledger does not answer", "Not connected", "allocledger serve")
	fault.Store("")
	tab.comesToShow("h1", "Usage")
	tab.shows("#health", "Up to date")
}
