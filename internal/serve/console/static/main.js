// Shows the page that the address names, and shows it again when the address or the ledger changes.

/** @import {Child} from './dom.js' */
/** @import {Page} from './view.js' */
import { getStatus, Refusal } from './api.js';
import { byId, fill, h } from './dom.js';
import { banners, failure, health, welcome } from './notices.js';
import { anomalies } from './pages/anomalies.js';
import { app } from './pages/app.js';
import { container } from './pages/container.js';
import { containers, usageContainers } from './pages/containers.js';
import { history } from './pages/history.js';
import { node } from './pages/node.js';
import { nodes } from './pages/nodes.js';
import { overview } from './pages/overview.js';
import { usage } from './pages/usage.js';
import { Route } from './route.js';
import { startTheme } from './theme.js';
import { timebar } from './timebar.js';
import { View } from './view.js';

const POLL_INTERVAL = 10_000;

/** @type {Map<string, Page>} */
const PAGES = new Map(Object.entries({
  overview, usage, nodes, containers, history, anomalies, 'usage/containers': usageContainers, node, app, container,
}));

const main = byId('main');
let loading = new AbortController();
/** @type {{route: Route, view?: View} | undefined} */
let shown;

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<{content: Child[], controls?: Child, view?: View}>} */
async function load(route, signal) {
  const page = PAGES.get(route.page);
  let view, resolved = false;
  try {
    view = new View(route, await getStatus(signal), signal);
    if (!page) throw new Refusal(404, `The console has no page “${route.page}”.`);
    if (view.status.sequence === 0) return { view, content: [...banners(view, page), h('div', { class: 'card' }, welcome())] };
    await view.resolve(page);
    resolved = true;
    return { view, content: [...banners(view, page), ...await page.render(view)], controls: timebar(view, page, true) };
  } catch (error) {
    return { view, content: [failure(error, route, show)], controls: view && page && timebar(view, page, resolved) };
  }
}

async function show() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const route = new Route(location.hash);
  main.ariaBusy = 'true';
  const { content, controls, view } = await load(route, signal);
  if (signal.aborted) return;

  const focused = document.activeElement?.id, moved = shown !== undefined && shown.route.page !== route.page;
  shown = { route, view };
  fill(byId('pages'), ...navigation(route));
  fill(byId('health'), health(view?.status));
  fill(byId('timebar'), controls);
  fill(main, ...content).ariaBusy = 'false';
  document.title = `${main.querySelector('h1, h2')?.textContent} · allocledger`;
  if (moved) scrollTo(0, 0);
  /** @type {HTMLElement | null} */
  const next = main.querySelector('[autofocus]') ?? (moved ? main : document.getElementById(focused ?? ''));
  next?.focus({ preventScroll: true });
}

/** @param {Route} route */
function navigation(route) {
  const current = PAGES.get(route.page)?.under ?? route.page;
  return [...PAGES].map(([name, page]) =>
    !page.under && h('a', { id: `page-${name}`, href: route.to(name), 'aria-current': name === current && 'page' }, page.title));
}

/** Only the overview of the present, and the empty ledger, change under the reader, and never while being used. */
async function poll() {
  const view = shown?.view;
  if (!view || document.hidden) return;
  const status = await getStatus().catch(() => undefined);
  if (view !== shown?.view || main.ariaBusy === 'true') return;
  fill(byId('health'), health(status));
  const live = view.status.sequence === 0 || (view.route.page === 'overview' && view.chosen === 'now' && !view.route.get('as-of'));
  const inUse = document.querySelector('input:focus, select:focus, main :focus-visible, .plot:hover');
  if (status && status.sequence !== view.status.sequence && live && !inUse) await show();
}

startTheme(byId('theme'));
byId('skip').addEventListener('click', () => main.focus());
addEventListener('hashchange', show);
document.addEventListener('visibilitychange', poll);
setInterval(poll, POLL_INTERVAL);
await show();
