/** @import {Column} from '../table.js' */
/** @import {Finding, Peak, Span, Wait} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { number, plural, quantity, resourceName } from '../amounts.js';
import { fractionOf, swatch, timeAxis } from '../chart.js';
import { detailOf } from '../commands.js';
import { h, place } from '../dom.js';
import { filterBar } from '../filters.js';
import { incidentLink, labelName, linkTo } from '../links.js';
import { overWindow } from '../notices.js';
import { badge, card, choices, download, empty, heading, orFailure, share, withCode } from '../parts.js';
import { groupName, groupOf } from '../series.js';
import { clusterColumn, hoursColumns, nameColumn, table } from '../table.js';
import { duration, iso, SECOND, windowOf } from '../time.js';

/** @type {Page} */
export const planning = {
  title: 'Planning',
  time: 'window',
  monthly: true,
  filters: ['label'],
  async render(view) {
    const sections = { Findings: findings, Peaks: peaks, Waits: waits, Downtime: downtime };
    return [
      heading('Planning', overWindow(view), h('a', { class: 'button', href: view.route.to('incident', { ...view.filters(), ...windowOf(view.window) }) }, 'What happened?')),
      filterBar(view),
      ...await Promise.all(Object.entries(sections).map(([title, section]) => orFailure(title, () => section(view)))),
    ];
  },
};

/** @param {{from?: string, to?: string}} stretch @returns {Span} */
function spanOf({ from = '', to = from }) {
  return { from: Date.parse(from), to: Date.parse(to) };
}

/** @param {View} view */
async function findings(view) {
  const query = windowOf(view.window), { rows } = await view.ask('check', query), blocking = rows.filter((row) => row.blocking).length;
  /** @param {Finding} row */
  const when = (row) => (row.from === row.to ? view.clock.show(row.from ?? '') : view.clock.showSpan(spanOf(row)));
  return card('Is the window complete?', [badge(blocking ? `${plural(blocking, 'finding blocks', 'findings block')}` : 'complete', blocking ? 'bad' : 'good'), download(view, 'check', query)],
    await coverage(view, rows.filter((row) => row.kind === 'uncovered')),
    rows.length === 0 ? h('p', { class: 'muted' }, 'There is no finding: it is complete, as far as the ledger can tell.') : table(view, rows, [
      { title: 'Finding', cell: (row) => badge(row.kind.replaceAll('_', ' ') + (row.blocking ? ', blocks' : ''), row.blocking ? 'bad' : 'warn') },
      clusterColumn(view, rows), { title: 'When', cell: (row) => row.from && when(row) },
      { title: 'Detail', kind: 'text', cell: (row) => h('div', {}, withCode(row.detail), detailOf(view, row.command)) },
    ]));
}

/** Each cluster is covered from its first standing event until now, but for the gaps. @param {View} view @param {Finding[]} gaps */
async function coverage(view, gaps) {
  const { window } = view, end = Math.min(window.to, view.now);
  /** @param {string} colour @param {string} about @param {Span} span */
  const stretch = (colour, about, span) => span.from < span.to && place(h('i', { class: colour, title: `${about}: ${view.clock.showSpan(span)}` }),
    { left: fractionOf(window, span.from), width: fractionOf(window, span.to) - fractionOf(window, span.from) });
  const lanes = await Promise.all(view.clusters.map(async ({ cluster }) => {
    const first = Date.parse((await view.ask('usage', { cluster, to: iso(end) })).from);
    return [view.mixed && h('bdi', { class: 'muted' }, cluster), h('div', { class: 'lane' },
      stretch('covered', 'Covered', { from: Math.max(first, window.from), to: end }),
      ...gaps.filter((gap) => gap.cluster === cluster).map((gap) => stretch('uncovered', 'No source covers', spanOf(gap))))];
  }));
  return h('figure', { class: 'timeline coverage' }, h('div', { class: 'lanes', 'aria-hidden': 'true' }, ...lanes.flat()), timeAxis(view, window),
    h('figcaption', {}, swatch('covered', 'A source was watching'), swatch('uncovered', 'None was, for over 15 minutes')));
}

/** @param {View} view */
async function peaks(view) {
  const book = view.route.get('book') ?? '', query = { ...view.filters(), ...windowOf(view.window), by: 'cluster,label', book: book || undefined };
  const [held, capacity] = await Promise.all([view.ask('peaks', query), view.ask('peaks', { ...query, book: 'capacity' })]);
  const key = (/** @type {Peak} */ row) => JSON.stringify([row.cluster, row.label, row.resource]);
  const capacities = new Map(capacity.rows.map((row) => [key(row), row])), used = new Map(held.rows.map((row) => [key(row), row]));
  // Capacity that nobody used is a finding for a planner too.
  const rows = [...new Map([...(book ? [] : capacities), ...used]).values()].sort((a, b) => (`${a.cluster}\0${a.label}`).localeCompare(`${b.cluster}\0${b.label}`));
  /** @param {Peak} row @param {'mean' | 'p50' | 'p95' | 'p99' | 'peak'} field */
  const level = (row, field) => used.get(key(row))?.[field] ?? 0;
  /** @param {string} title @param {'mean' | 'p50' | 'p95' | 'p99' | 'peak'} field @returns {Column<Peak>} */
  const figure = (title, field) => ({ title, kind: 'figure', cell: (row) => (level(row, field) ? quantity(row.resource, level(row, field)) : '0') });
  /** @param {string} title @param {'p95' | 'peak'} field @returns {Column<Peak>} */
  const against = (title, field) => ({
    title, kind: 'figure', cell: (row) => (capacities.has(key(row)) ? share(level(row, field) / (capacities.get(key(row))?.peak ?? 1)) : '–'),
  });
  /** @param {Peak} row */
  const size = (row) => {
    const { p50 = 0, peak = 0 } = capacities.get(key(row)) ?? {};
    return peak === 0 ? 'not reported' : quantity(row.resource, peak) + (p50 < peak ? `, mostly ${p50 ? quantity(row.resource, p50) : 'none'}` : '');
  };
  return card('Peaks against the largest capacity', [choices(view, 'book', 'Book', [['', 'Allocated'], ['pending', 'Pending']], book), download(view, 'peaks', query)],
    rows.length === 0 ? empty(`Nothing was ${book || 'allocated'}`) : table(view, rows, [
      clusterColumn(view, rows), { title: 'Label', kind: 'name', cell: (row) => labelName(row.label) }, { title: 'Resource', cell: (row) => resourceName(row.resource) },
      figure('Mean', 'mean'), figure('P50', 'p50'), figure('P95', 'p95'), figure('P99', 'p99'), figure('Peak', 'peak'),
      { title: 'Capacity', kind: 'figure', cell: size }, against('P95 of it', 'p95'), against('Peak of it', 'peak'),
      {
        title: 'First peak',
        cell: (row) => used.has(key(row)) && h('a', { href: view.detail('overview', { ...windowOf(view.window), cluster: row.cluster, at: row.peak_at }) }, view.clock.show(row.peak_at)),
      },
    ]), rows.length > 0 && h('p', { class: 'muted' }, 'P95 is the least amount that was enough for 95% of the time.'));
}

/** @param {View} view */
async function waits(view) {
  const by = view.route.get('by') ?? 'queue', per = view.route.get('per') ?? '', query = { ...view.filters(), ...windowOf(view.window), by, per: per || undefined };
  const { rows, totals: [all] = [] } = await view.ask('waits', query);
  /** @param {string} title @param {keyof Wait} field @param {(value: number) => string} show @returns {Column<Wait>} */
  const figure = (title, field, show) => {
    const cell = (/** @type {Wait | undefined} */ row) => (row?.[field] === undefined ? '–' : show(row[field]));
    return { title, kind: 'figure', order: (row) => row[field] ?? -1, cell, total: cell(all) };
  };
  const length = (/** @type {number} */ seconds) => (seconds ? duration(Math.round(seconds * SECOND)) : '0 s');
  return card('Waits', [
    choices(view, 'by', 'Group by', [['queue', 'Queue'], ['label', 'Label'], ['user', 'User']], by),
    choices(view, 'per', 'Count', [['', 'Containers'], ['app', 'Applications']], per), download(view, 'waits', query),
  ], rows.length === 0 ? empty('Nothing waited or started') : table(view, rows, [
    nameColumn(by[0].toUpperCase() + by.slice(1), rows, (row) => groupName(by, groupOf(row, by))),
    figure('Waited', 'started', number), figure('Mean wait', 'mean', length), figure('P50 wait', 'p50', length), figure('P95 wait', 'p95', length),
    figure('Longest', 'max', length), figure('Gave up', 'abandoned', number), figure('Still waiting', 'waiting', number), figure('Never seen waiting', 'unknown', number),
  ]));
}

/** @param {View} view */
async function downtime(view) {
  const query = { ...view.filters(), ...windowOf(view.window) }, { rows } = await view.ask('downtime', query);
  return rows.length > 0 && card('Downtime', [download(view, 'downtime', query)], table(view, rows, [
    nameColumn('Node', rows, (row) => row.node, (row) => linkTo(view, 'node', row.cluster, row.node)), clusterColumn(view, rows),
    { title: 'Label', kind: 'name', cell: (row) => labelName(row.label) },
    {
      title: 'Down', kind: 'list',
      cell: (row) => (row.since ? incidentLink(view, row.cluster, row.since, `gone since ${view.clock.show(row.since)}`)
        : `${duration(Math.round(row.seconds * SECOND))} in ${plural(row.outages, 'outage')}`),
    },
    ...hoursColumns(rows, (row) => row.capacity_seconds).map((column) => ({ ...column, title: `Lost ${column.title.replace('Core', 'core')}` })),
  ]));
}
