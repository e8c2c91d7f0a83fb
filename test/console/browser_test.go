// Package console drives the console in headless Chromium, against a running ledger.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// patience only ends a test that would otherwise hang.
const patience = 9 * time.Minute

func TestMain(m *testing.M) { testenv.Main(m) }

func startBrowser(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("skipped: it starts a browser")
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.UserDataDir(t.TempDir()), chromedp.WSURLReadTimeout(patience),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
	}
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root without it.
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	browser, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(browser) })
	must.OK(t, chromedp.Do(browser))
	return browser
}

// tab is a page of the browser. The test fails if a script throws or the security policy blocks anything.
type tab struct {
	*testing.T
	ctx    context.Context
	server string
}

func newTab(browser context.Context, t *testing.T, server string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	must.OK(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 924)))
	ctx, cancel := context.WithTimeout(ctx, patience)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			// The browser also logs each refusal by the API, which the pages deal with.
			if err == nil && (message.Type == chromedp.ConsoleException ||
				message.Type == chromedp.ConsoleError && !strings.HasPrefix(message.Text, "Failed to load resource")) {
				t.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-done
		closeTab()
	})
	return &tab{t, ctx, server}
}

// evaluate runs a script in which each %s is an argument as a string literal.
func evaluate[Value any](tab *tab, script string, arguments ...string) Value {
	tab.Helper()
	for _, argument := range arguments {
		literal, err := json.Marshal(argument)
		must.OK(tab.T, err)
		script = strings.Replace(script, "%s", string(literal), 1)
	}
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[Value](script, chromedp.EvalAwaitPromise))
	if err != nil {
		tab.Fatalf("%s: %v", script, err)
	}
	return value
}

func (tab *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	tab.Helper()
	must.OK(tab.T, chromedp.Do(tab.ctx, steps...))
}

// after does what makes the console show another view, and waits for that view.
func (tab *tab) after(act func()) {
	tab.Helper()
	evaluate[bool](tab, `document.querySelector('main')?.setAttribute('aria-busy', 'true'), true`)
	act()
	tab.do(chromedp.WaitReady(chromedp.CSS(`main[aria-busy="false"]`)))
}

// open goes to an address, given from its # on.
func (tab *tab) open(address string) {
	tab.Helper()
	tab.after(func() {
		if evaluate[bool](tab, `location.origin === %s && location.hash !== %s`, tab.server, address) {
			evaluate[string](tab, `location.hash = %s`, address)
		} else {
			tab.do(chromedp.Navigate("about:blank"), chromedp.Navigate(tab.server+"/"+address))
		}
	})
}

// follow clicks the first link or button with this text.
func (tab *tab) follow(text string) {
	tab.Helper()
	tab.after(func() {
		evaluate[bool](tab, `[...document.querySelectorAll('a, button')].find((e) => e.textContent === %s).click(), true`, text)
	})
}

// enter types over a field's text and presses Enter.
func (tab *tab) enter(id, text string) {
	tab.Helper()
	evaluate[bool](tab, `document.getElementById(%s).focus(), document.activeElement.select(), document.execCommand('insertText', false, %s)`, id, text)
	tab.press("\r")
}

func (tab *tab) press(keys string) {
	tab.Helper()
	tab.after(func() { tab.do(chromedp.KeyEvent(keys)) })
}

// text is what the matching elements show, with all spacing as single spaces.
func (tab *tab) text(selector string) string {
	tab.Helper()
	return evaluate[string](tab, `[...document.querySelectorAll(%s)].map((e) => e.innerText).join(' ').replace(/\s+/g, ' ').trim()`, selector)
}

func (tab *tab) shows(selector string, wanted ...string) {
	tab.Helper()
	got := tab.text(selector)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			tab.Errorf("at %s, %s lacks %q:\n%s", tab.address(), selector, want, tab.text("main"))
		}
	}
}

func (tab *tab) has(count int, selector string) {
	tab.Helper()
	if got := evaluate[int](tab, `document.querySelectorAll(%s).length`, selector); got != count {
		tab.Errorf("at %s there are %d of %s, want %d", tab.address(), got, selector, count)
	}
}

func (tab *tab) address() string { return evaluate[string](tab, `location.hash`) }

func event(cluster, id, clock, eventType, data string) []byte {
	return eventAt(cluster, id, "2026-02-01T"+clock+"Z", eventType, data)
}

func eventAt(cluster, id, instant, eventType, data string) []byte {
	return fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"test","subject":%q,"type":%q,"time":%q,"data":%s}`,
		id, cluster, eventType, instant, data)
}
