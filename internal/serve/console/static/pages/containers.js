/** @import {Container, Query, Span} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { describe, plural } from '../amounts.js';
import { h } from '../dom.js';
import { filterBar, FILTERS } from '../filters.js';
import { linkTo } from '../links.js';
import { atInstant, overWindow, silence } from '../notices.js';
import { badge, download, empty, heading } from '../parts.js';
import { clusterColumn, hoursColumns, nameColumn, table } from '../table.js';
import { duration, iso, windowOf } from '../time.js';

/** Those that hold something at an instant. @type {Page} */
export const containers = {
  title: 'Containers',
  time: 'instant',
  forTeams: true,
  filters: [...FILTERS, 'name', 'state', 'older-than'],
  render: (view) => list(view, { at: iso(view.at) }, atInstant(view)),
};

/** Each one's part of a window's usage. @type {Page} */
export const usageContainers = {
  title: 'Containers',
  time: 'window',
  under: 'usage',
  forTeams: true,
  filters: [...FILTERS, 'name'],
  render: (view) => list(view, windowOf(view.window), overWindow(view)),
};

/** @param {View} view @param {Query} time @param {string} when */
async function list(view, time, when) {
  const query = { ...view.filters(), ...time };
  const { rows } = await view.ask('containers', query);
  const withChildren = view.route.get('queue') && !view.route.params.getAll('exact').includes('queue');
  return [
    heading(plural(rows.length, 'container'), when + (withChildren ? '. A queue includes its children.' : ''), download(view, 'containers', query)),
    filterBar(view), silence(view),
    h('section', { class: 'card' }, rows.length > 0 ? containerTable(view, rows) : empty('No container matches', 'Choose another time, or remove a filter.')),
  ];
}

/** Those of a window, and those that begin at the view's instant, which a window that ends there lacks. @param {View} view @param {Span} span @param {Query} filters */
export async function containersThrough(view, span, filters) {
  const [over, then] = await Promise.all([windowOf(span), { at: iso(view.at) }].map((time) => view.ask('containers', { ...filters, ...time })));
  const key = (/** @type {Container} */ row) => `${row.cluster}\0${row.container}`, listed = new Set(over.rows.map(key));
  return [...over.rows, ...then.rows.filter((row) => !listed.has(key(row)))];
}

/** @param {View} view @param {Container[]} rows */
export function containerTable(view, rows) {
  const { page } = view.route;
  const ending = (/** @type {Container} */ row) =>
    (row.end ? duration(Date.parse(row.end) - Date.parse(row.start)) : badge(row.state, row.state === 'allocated' ? 'good' : 'warn'));
  return table(view, rows, [
    nameColumn('Container', rows, (row) => row.container, (row) => linkTo(view, 'container', row.cluster, row.container)),
    nameColumn('Name', rows, (row) => row.name),
    clusterColumn(view, rows),
    page !== 'app' && nameColumn('Application', rows, (row) => row.app, (row) => linkTo(view, 'app', row.cluster, row.app)),
    page !== 'app' && nameColumn('User', rows, (row) => row.user),
    page !== 'node' && nameColumn('Node', rows, (row) => row.node, (row) => linkTo(view, 'node', row.cluster, row.node)),
    { title: 'Size', kind: 'list', cell: (row) => describe(row.resources).replace(/(?<!,) /g, '\u00a0') },
    { title: 'Start', order: (row) => iso(Date.parse(row.start)), cell: (row) => view.clock.show(row.start) },
    { title: page === 'containers' ? 'State' : 'Lasted', cell: ending },
    ...hoursColumns(rows, (row) => row.allocated_seconds),
  ]);
}
