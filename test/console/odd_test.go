package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

const (
	markup  = `<img src=x onerror=alert(1)>&a=#?`
	formula = `=1+1`
	// huge is 2^53 + 1, the first whole number that a double cannot hold.
	huge = "9007199254740993"
)

// sendOddCluster sends a log of a quarter of an hour that ends with nothing running.
func sendOddCluster(t *testing.T, ledger *client.Client) {
	records := [][]byte{
		event("odd", "1", "10:00:00", "node.added", `{"node":"`+markup+`","label":"`+markup+`","resources":{"cpu":8,"constructor":2}}`),
		event("odd", "2", "10:04:00", "container.allocated", `{"container":"`+markup+`","node":"`+markup+`","app":"`+markup+`","user":"`+formula+
			`","queue":"`+markup+`","tags":{"team":"é"},"resources":{"cpu":6,"memory":`+huge+`}}`),
		event("odd", "3", "10:04:01", "container.released", `{"container":"`+markup+`","resources":{"cpu":7}}`),
		event("odd", "4", "10:08:00", "container.allocated", `{"container":"ownerless","node":"`+markup+`","resources":{"cpu":4}}`),
		event("odd", "5", "10:15:00", "container.released", `{"container":"ownerless"}`),
	}
	_, err := ledger.Send(t.Context(), records, report.SendOptions{Wait: true})
	must.OK(t, err)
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

func download(tab *tab, ledger *client.Client) {
	dir := tab.TempDir()
	_, err := chromedp.CallBrowser(tab.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir, EventsEnabled: new(true)})
	must.OK(tab.T, err)
	progress := chromedp.BrowserEvents(tab.ctx, browser.DownloadProgress)
	tab.open("#/usage?cluster=odd&by=user&month=2026-02&tz=Europe/Berlin")
	tab.do(chromedp.Click(chromedp.CSS("#download")))
	for event, err := range progress {
		if must.OK(tab.T, err); event.State != "inProgress" {
			break
		}
	}
	files, err := filepath.Glob(filepath.Join(dir, "usage-as-of-*.csv"))
	if err != nil || len(files) != 1 {
		tab.Fatalf("the downloads are %v (%v)", files, err)
	}
	got, err := os.ReadFile(files[0])
	must.OK(tab.T, err)
	want := testenv.NewShell(tab).Against(ledger.Server).Run("usage",
		"--cluster", "odd", "--by", "user", "--month", "2026-02", "--tz", "Europe/Berlin", "-o", "csv").Succeeds()
	if string(got) != want || !strings.Contains(string(got), huge) || !strings.Contains(string(got), "'"+formula) {
		tab.Errorf("the download is\n%s\nand the command line writes\n%s\nBoth should have %s and '%s", got, want, huge, formula)
	}
}

func shortLog(tab *tab, ledger *client.Client) {
	tab.open("#/overview?cluster=odd")
	tab.shows(".heading", "At 2026-02-01 10:08:15 UTC, in the busiest part of the data")
	tab.shows(".tiles", "4 of 8 cores", "0 of 2 constructor")
	tab.shows(".time-axis", "10:02", "10:14")

	// The middle of this one's busiest step is idle.
	_, err := ledger.Send(tab.Context(), [][]byte{
		event("sparse", "1", "00:00:00", "node.added", `{"node":"n1","resources":{"cpu":100}}`),
		event("sparse", "2", "20:10:00", "container.allocated", `{"container":"c1","node":"n1","resources":{"cpu":3}}`),
		event("sparse", "3", "20:12:00", "container.released", `{"container":"c1"}`),
	}, report.SendOptions{Wait: true})
	must.OK(tab.T, err)
	tab.open("#/overview?cluster=sparse")
	tab.shows("main", "3 of 100 cores", "Capacity, up to 100 cores, is off the scale")
}

func pinnedLink(tab *tab, ledger *client.Client) {
	tab.open("#/usage?cluster=odd")
	before := tab.text("table")
	// A page that is not served over HTTPS or from this machine has no clipboard, and gets the link in its address bar.
	evaluate[bool](tab, `Object.defineProperty(navigator, 'clipboard', {}), document.getElementById('copy').click(), true`)
	link := tab.address()

	late := event("odd", "6", "09:00:00", "container.allocated", `{"container":"late","user":"u9","resources":{"cpu":1}}`)
	_, err := ledger.Send(tab.Context(), [][]byte{late}, report.SendOptions{Wait: true})
	must.OK(tab.T, err)
	tab.open(link)
	if after := tab.text("table"); after != before || before == "" {
		tab.Errorf("%s showed\n%s\nand now shows\n%s", link, before, after)
	}
	tab.shows(".banner", "without the 1 record since")
	tab.follow("Show the latest")
	tab.shows("table", "u9")
}
