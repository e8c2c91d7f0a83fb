// Shows the page that the address names, and shows it again when the address or the ledger changes.

/** @import {Child} from './dom.js' */
/** @import {Memory} from './memory.js' */
/** @import {Status} from './types.js' */
import { getStatus, isOutage, Refusal } from './api.js';
import { byId, fill, h, update } from './dom.js';
import { filterBar } from './filters.js';
import { banners, health, isInUse, notice, whyStale } from './freshness.js';
import { keepingPlace, memoryOfEntry } from './memory.js';
import { failure, welcome } from './notices.js';
import { navigation, PAGES } from './pages.js';
import { goTo, Route } from './route.js';
import { needsSignIn, signedIn, signInForm } from './session.js';
import { startTheme } from './theme.js';
import { timebar } from './timebar.js';
import { SECOND } from './time.js';
import { View } from './view.js';

const POLL_INTERVAL = 5 * SECOND;
/** A page that refreshes itself keeps the ledger busy for at most about one part in this many. */
const REST_FACTOR = 5;

/** @typedef {{route: Route, memory: Memory, content: Child[], status?: Status, view?: View, error?: unknown}} Screen */

const main = byId('main'), bannerBox = h('div', { class: 'banners' });
let loading = new AbortController(), restsUntil = 0, polling = false, refreshing = false;
/** @type {Screen | undefined} */
let shown;

/** @param {AbortSignal} signal @returns {Promise<Screen>} */
async function load(signal) {
  const memory = memoryOfEntry();
  let route = new Route(location.hash), status, view;
  try {
    status = await getStatus(signal);
    if (status.token?.teams && route.page === 'overview' && !signal.aborted) {
      history.replaceState(history.state, '', route.to('bills'));
      route = new Route(location.hash);
    }
    const page = PAGES.get(route.page);
    if (!page) throw new Refusal(404, `The console has no page “${route.page}”.`);
    view = new View(route, page, status, memory, signal);
    if (status.sequence === 0) return { route, memory, status, view, content: [welcome()] };
    await view.resolve();
    return { route, memory, status, view, content: await page.render(view) };
  } catch (error) {
    const content = needsSignIn(error) ? [signInForm(error)] : [view?.page.filters && !isOutage(error) && filterBar(view), failure(error, route, status)];
    return { route, memory, error, content, ...(needsSignIn(error) ? {} : { status, view }) };
  }
}

/** @param {boolean} unasked  Then the page that is shown stays if the reader has begun to use it, or if the new one fails. */
async function show(unasked) {
  loading.abort();
  const { signal } = (loading = new AbortController()), began = performance.now();
  if (!unasked) main.ariaBusy = 'true';
  refreshing = unasked;
  const next = await load(signal);
  if (signal !== loading.signal) return;
  refreshing = false;
  restsUntil = performance.now() + REST_FACTOR * (performance.now() - began);
  if (unasked && !needsSignIn(next.error) && (next.error || isInUse())) tell(next.status ?? next.error);
  else display(next);
}

/** @param {Screen} next */
function display(next) {
  const { route, status, view } = next, before = shown;
  shown = next;
  keepingPlace(before?.memory, next.memory, before !== undefined && before.route.page !== route.page, () => {
    fill(byId('pages'), ...(needsSignIn(next.error) ? [] : navigation(route, status)));
    fill(byId('token-holder'), signedIn(status));
    byId('search').hidden = !status || status.token?.teams !== undefined;
    fill(byId('timebar'), view && view.status.sequence > 0 && timebar(view));
    fill(main, fill(bannerBox), ...next.content).ariaBusy = 'false';
    tell(status ?? next.error);
  });
  document.title = `${main.querySelector('h1, h2')?.textContent} · allocledger`;
}

/** Says how the page stands to what was last heard of the ledger. @param {unknown} heard a status, or why there is none */
function tell(heard) {
  const view = shown?.error ? undefined : shown?.view;
  const status = heard instanceof Error ? undefined : /** @type {Status} */ (heard);
  update(byId('health'), !needsSignIn(heard) && health(view, status, refreshing));
  update(byId('notice'), view && !refreshing && notice(view, status, heard));
  if (status) update(bannerBox, ...banners(view, status));
}

async function poll() {
  const screen = shown;
  if (polling || document.hidden || needsSignIn(screen?.error)) return;
  polling = true;
  const heard = await getStatus().catch((/** @type {Error} */ error) => error);
  polling = false;
  if (screen !== shown) return;
  const waiting = main.ariaBusy === 'true' || refreshing;
  if (heard instanceof Error) {
    if (needsSignIn(heard)) await show(false);
    else if (waiting) loading.abort(); // Its requests might never be answered.
    else tell(heard);
  } else if (waiting || !screen) {
    tell(heard);
  } else if (isOutage(screen.error) || JSON.stringify(heard.token) !== JSON.stringify(screen.status?.token)) {
    await show(false);
  } else if (screen.error instanceof Refusal && screen.error.status === 404 && heard.sequence !== screen.status?.sequence && !isInUse()) {
    await show(false); // What was not found may have come.
  } else {
    const due = !screen.error && screen.view && whyStale(screen.view, heard) && !isInUse() && performance.now() >= restsUntil;
    if (due) void show(true);
    tell(heard);
  }
}

startTheme(byId('theme'));
byId('skip').addEventListener('click', () => main.focus());
byId('search').addEventListener('submit', (event) => {
  event.preventDefault();
  const text = /** @type {HTMLInputElement} */ (byId('search-text')).value.trim();
  if (text) goTo(new Route(location.hash).to('search', { text, cluster: undefined }));
});
// A link to the address that is shown changes nothing by itself.
addEventListener('click', ({ target, ctrlKey, metaKey }) => {
  if (target instanceof Element && target.closest('a')?.href === location.href && !ctrlKey && !metaKey) goTo(location.hash);
});
addEventListener('hashchange', () => show(false));
document.addEventListener('visibilitychange', poll);
setInterval(poll, POLL_INTERVAL);
await show(false);
