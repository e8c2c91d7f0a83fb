// Package console drives the console in headless Chromium, against a running ledger.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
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
	started, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(started) })
	must.OK(t, chromedp.Do(started))
	return started
}

// tab is a page of the browser. The test fails if a script throws or the security policy blocks anything.
type tab struct {
	*testing.T
	ctx    context.Context
	server string
	ledger *inprocess.Server
}

func newTab(t *testing.T, config server.Config) *tab {
	ctx, closeTab := chromedp.NewContext(startBrowser(t))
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
	ledger := inprocess.Serve(t, config)
	return &tab{t, ctx, ledger.URL, ledger}
}

// run is a subtest in the same tab, since a new browser costs more than most of them.
func (tab *tab) run(name string, test func(*tab)) {
	tab.Run(name, func(t *testing.T) {
		own := *tab
		own.T = t
		test(&own)
	})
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
	evaluate[bool](tab, `window.leaving = true, addEventListener('hashchange', () => { window.leaving = false; }, { once: true }), true`)
	act()
	tab.until(`!window.leaving && document.querySelector('main')?.ariaBusy === 'false'`)
}

// until waits for a script to be true. It may fail while a page is loading.
func (tab *tab) until(script string) {
	tab.Helper()
	must.Eventually(tab.T, func() error {
		done, err := chromedp.Run(tab.ctx, chromedp.Evaluate[bool](script))
		if err == nil && !done {
			return fmt.Errorf("not yet %s in %s", script, tab.text("body"))
		}
		return err
	})
}

// comesToShow waits, with no help from the user, for a text. It spares the wait for the console's next look at the ledger.
func (tab *tab) comesToShow(selector, text string) {
	tab.Helper()
	must.Eventually(tab.T, func() error {
		evaluate[bool](tab, `document.dispatchEvent(new Event('visibilitychange'))`)
		if !strings.Contains(tab.text(selector), text) {
			return fmt.Errorf("%s lacks %q: %s", selector, text, tab.text("body"))
		}
		return nil
	})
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

func (tab *tab) click(selector string) {
	tab.Helper()
	tab.after(func() { evaluate[bool](tab, `document.querySelector(%s).click(), true`, selector) })
}

func (tab *tab) back() {
	tab.Helper()
	tab.after(func() { evaluate[bool](tab, `history.back(), true`) })
}

func (tab *tab) filter(name, text string) {
	tab.Helper()
	evaluate[string](tab, `document.getElementById('filter-name').value = %s`, name)
	tab.enter("filter-value", text)
}

// enter types over a field's text and presses Enter.
func (tab *tab) enter(id, text string) {
	tab.Helper()
	tab.typeIn(id, text)
	tab.press("\r")
}

func (tab *tab) typeIn(id, text string) {
	tab.Helper()
	evaluate[bool](tab, `document.getElementById(%s).focus(), document.activeElement.select(), document.execCommand('insertText', false, %s)`, id, text)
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

func (tab *tab) lacks(selector string, unwanted ...string) {
	tab.Helper()
	for _, text := range unwanted {
		if got := tab.text(selector); strings.Contains(got, text) {
			tab.Errorf("at %s, %s has %q:\n%s", tab.address(), selector, text, got)
		}
	}
}

// download returns the name and the text of the file that a script's click brings.
func (tab *tab) download(click func()) (name, text string) {
	tab.Helper()
	dir := tab.TempDir()
	_, err := chromedp.CallBrowser(tab.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir, EventsEnabled: new(true)})
	must.OK(tab.T, err)
	progress := chromedp.BrowserEvents(tab.ctx, browser.DownloadProgress)
	click()
	for event, err := range progress {
		if must.OK(tab.T, err); event.State != "inProgress" {
			break
		}
	}
	name = must.Get(os.ReadDir(dir))(tab.T)[0].Name()
	return name, string(must.Get(os.ReadFile(filepath.Join(dir, name)))(tab.T))
}

func (tab *tab) has(count int, selector string) {
	tab.Helper()
	if got := evaluate[int](tab, `document.querySelectorAll(%s).length`, selector); got != count {
		tab.Errorf("at %s there are %d of %s, want %d", tab.address(), got, selector, count)
	}
}

func (tab *tab) address() string { return evaluate[string](tab, `location.hash`) }
