// The pages, by their addresses.

/** @import {Route} from './route.js' */
/** @import {Status} from './types.js' */
/** @import {Page} from './view.js' */
import { h } from './dom.js';
import { anomalies } from './pages/anomalies.js';
import { app } from './pages/app.js';
import { bills } from './pages/bills.js';
import { container } from './pages/container.js';
import { containers, usageContainers } from './pages/containers.js';
import { history } from './pages/history.js';
import { incident } from './pages/incident.js';
import { line } from './pages/line.js';
import { node } from './pages/node.js';
import { nodes } from './pages/nodes.js';
import { overview } from './pages/overview.js';
import { planning } from './pages/planning.js';
import { search } from './pages/search.js';
import { statement } from './pages/statement.js';
import { usage } from './pages/usage.js';

/** @type {Map<string, Page>} */
export const PAGES = new Map(Object.entries({
  overview, usage, bills, planning, nodes, containers, history, anomalies,
  'usage/containers': usageContainers, 'bills/line': line, statement, incident, node, app, container, search,
}));

/** @param {Route} route @param {Status | undefined} status */
export function navigation(route, status) {
  const current = PAGES.get(route.page)?.under ?? route.page;
  return [...PAGES].map(([name, page]) => !page.under && (page.forTeams || !status?.token?.teams) &&
    h('a', { id: `page-${name}`, href: route.to(name), 'aria-current': name === current && 'page' }, page.title));
}
