package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/allocledger/allocledger/internal/cli/demo"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var pictures = flag.String("pictures", "", "write a picture of every page to this `folder`")

func (tab *tab) emulate(media, scheme string) {
	must.Get(chromedp.Call(tab.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))(tab.T)
}

// fits demands that nothing is off the screen at either width, apart from tables of figures, which scroll.
func (tab *tab) fits(name string) {
	for _, width := range []int64{1280, 360} {
		tab.do(chromedp.EmulateViewport(width, 800))
		if beyond := evaluate[string](tab, `[...document.querySelectorAll('body *')].filter((e) => e.checkVisibility() && e.getBoundingClientRect().right > innerWidth &&
			!e.closest('table:not(:has(td.text)), .about')).slice(0, 3).map((e) => e.outerHTML.slice(0, 150)).join('\n')`); beyond != "" {
			tab.Errorf("at %d px, %s runs off the screen:\n%s", width, name, beyond)
		}
		for _, scheme := range []string{"dark", "light"} {
			if *pictures != "" {
				tab.emulate("screen", scheme)
				tab.until(`document.documentElement.dataset.theme === '` + scheme + `'`)
				tab.picture(fmt.Sprintf("%s-%d-%s", name, width, scheme), width)
			}
		}
	}
}

func (tab *tab) picture(name string, width int64) {
	tab.do(chromedp.EmulateViewport(width, evaluate[int64](tab, `Math.min(3000, Math.ceil(document.body.getBoundingClientRect().height))`)))
	image := must.Get(chromedp.Run(tab.ctx, chromedp.CaptureScreenshot()))(tab.T)
	must.OK(tab.T, os.WriteFile(filepath.Join(*pictures, name+".png"), image, 0o644))
}

func TestLooks(t *testing.T) {
	tab, add := guardedTab(t)
	must.OK(t, demo.Send(t.Context(), tab.ledger.Client, demo.Sample("demo")))
	must.OK(t, demo.Bill(t.Context(), tab.ledger.Client))
	tab.open("#/")
	tab.fits("sign-in")
	tab.enter("token", add(tokens.Token{Name: "reader", Role: tokens.Read}))
	const end, week = "at=2026-03-08T15:00:00Z", "from=2026-03-02&to=2026-03-08"
	for name, address := range map[string]string{
		"overview": "overview?" + end, "usage": "usage?by=team&" + week, "bills": "bills", "bill": "bills?team=team-c",
		"line":      "bills/line?month=2026-03&team=team-c&of=demo&kind=usage&label=gpu&resource=gpu&price=1.5",
		"statement": "statement", "planning": "planning?" + week, "incident": "incident?from=2026-03-05T02:00:00Z&to=2026-03-05T06:00:00Z",
		"nodes": "nodes", "containers": "containers?" + end, "row": "usage/containers?user=u5&" + week, "history": "history?container=backfill-2",
		"anomalies": "anomalies", "node": "node?node=worker-5&at=2026-03-05T03:00:00Z", "app": "app?app=etl-0302", "container": "container?container=reload-1",
		"search": "search?text=ad", "failure": "usage?user=nobody",
	} {
		tab.open("#/" + address)
		if tab.fits(name); name != "failure" {
			tab.has(0, "[role=alert]:not(:empty)")
		}
	}
	if *pictures != "" {
		tab.open("#/statement")
		tab.emulate("print", "dark")
		tab.do(chromedp.EmulateViewport(690, 800))
		tab.picture("statement-print", 690)
	}
}
