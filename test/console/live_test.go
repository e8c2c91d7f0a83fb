package console

import (
	"fmt"
	"strconv"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func live(tab *tab, ledger *client.Client) {
	ago := func(minutes int) string {
		return time.Now().Add(-time.Duration(minutes) * time.Minute).Format(time.RFC3339)
	}
	send := func(records ...[]byte) {
		_, err := ledger.Send(tab.Context(), records, report.SendOptions{Wait: true})
		must.OK(tab.T, err)
	}
	const containers = 120
	records := [][]byte{eventAt("live", "node", ago(3000), "node.added", `{"node":"n1","resources":{"cpu":200}}`)}
	for i := range containers {
		records = append(records, eventAt("live", strconv.Itoa(i), ago(20*(i+1)), "container.allocated",
			fmt.Sprintf(`{"container":"c%d","node":"n1","user":"u%d","resources":{"cpu":1}}`, i, i%10)))
	}
	send(records...)

	tab.open("#/node?cluster=live&node=n1")
	tab.has(containers, ".dense .lane a")
	if height := evaluate[int](tab, `document.querySelector('.lanes').scrollHeight`); height < 400 || height > 450 {
		tab.Errorf("the lanes take %d px, and should shrink to fit about 420", height)
	}
	tab.shows("main", "All others", "100 of 120 rows")
	tab.do(chromedp.Click(chromedp.CSS(".more button")), chromedp.MouseEvent(chromedp.MouseMoved, 0, 0))
	tab.has(containers, "tbody tr")

	tab.do(chromedp.Navigate("about:blank")) // The overview holds still while any of it has the focus.
	tab.open("#/overview?cluster=live")
	tab.shows("main", "which is now", "120 of 200 cores")
	sequence := evaluate[string](tab, `document.getElementById('as-of').placeholder`)
	send(eventAt("live", "release", ago(1), "container.released", `{"container":"c0"}`))
	evaluate[bool](tab, `document.dispatchEvent(new Event('visibilitychange'))`)
	tab.do(chromedp.WaitReady(chromedp.CSS(`#as-of:not([placeholder="` + sequence + `"])`)))
	tab.shows(".tiles", "119 of 200 cores")
}
