/** @import {Amounts, Query, Usage} from '../types.js' */
/** @import {Column} from '../table.js' */
/** @import {Page, View} from '../view.js' */
import { amountOf, hours, hoursName, jointCapacity, percent, resourceName, resourcesIn, sum } from '../amounts.js';
import { chart } from '../chart.js';
import { field, form, h } from '../dom.js';
import { filterBar, FILTERS, sequenceOf } from '../filters.js';
import { overWindow, silence, uncovered } from '../notices.js';
import { card, choices, download, empty, heading, noCapacity, resourceChoice, share, tile, tiles } from '../parts.js';
import { colourOf, groupName, groupOf, loadSeries } from '../series.js';
import { hoursColumns, sortedBy, table } from '../table.js';
import { windowOf } from '../time.js';

const KEYS = new Map([
  ['user', 'User'], ['queue', 'Queue'], ['team', 'Team'], ['label', 'Label'], ['app', 'Application'], ['node', 'Node'], ['cluster', 'Cluster'],
]);

/** @type {Page} */
export const usage = {
  title: 'Usage',
  time: 'window',
  forTeams: true,
  filters: FILTERS,
  async render(view) {
    const by = view.route.get('by') ?? 'user', filters = view.filters(), capacity = view.route.pick(['label', 'node']);
    const query = { ...filters, ...windowOf(view.window), by, since: view.route.get('since') };
    const [{ rows, uncovered: gaps }, clusters] = await Promise.all([
      view.ask('usage', query), view.ask('usage', { ...capacity, ...windowOf(view.window), by: 'cluster' }),
    ]);
    const top = [heading('Usage', overWindow(view), sinceField(view), download(view, 'usage', query)),
      h('div', { class: 'toolbar' }, grouping(view, by), filterBar(view)), silence(view) || uncovered(view, gaps)];
    const allocated = sum(rows.map((row) => row.allocated_seconds));
    // What was reported may all have been voided since.
    const resources = resourcesIn([allocated, ...rows.map((row) => row.reported?.allocated_seconds)]);
    const { resource, links } = resourceChoice(view, resources);
    if (!resource) return [...top, h('div', { class: 'card' }, empty('Nothing was allocated', 'Choose another window, or remove a filter.'))];

    const series = await loadSeries(view, { by, resource, filters, capacity });
    return [
      ...top, totals(view, resources, rows, clusters.rows),
      card(`${resourceName(resource)} allocated on average, by ${by}`, [links],
        chart(view, series, { hint: 'Click or drag to zoom in', pick: (step) => view.route.go(windowOf(step)) })),
      h('section', { class: 'card' }, usageTable(view, rows, { by, resource, groups: series.groups, total: amountOf(allocated, resource) })),
    ];
  },
};

/** @param {View} view @param {string} by */
function grouping(view, by) {
  const tag = h('input', { id: 'tag', 'aria-label': 'Group by this tag', placeholder: 'or a tag', size: 9, value: /^tag\.(.*)/s.exec(by)?.[1] });
  const offered = [...KEYS].filter(([key]) => (key !== 'cluster' || view.mixed) && (key !== 'team' || view.status.billing_zone));
  return form({ class: 'actions' }, () => view.route.go({ by: tag.value.trim() ? `tag.${tag.value.trim()}` : undefined }),
    h('span', { class: 'muted' }, 'By'), choices(view, 'by', 'Group by', offered, by), tag);
}

/** @param {View} view */
function sinceField({ route }) {
  const since = h('input', { id: 'since', value: route.get('since'), placeholder: 'sequence', size: 9, inputmode: 'numeric',
    title: 'Show how this window’s usage has changed since a bill was pinned to this sequence' });
  return form({}, () => route.go({ since: sequenceOf(since.value) }), field('Adjustment since', since));
}

/** @param {View} view @param {string[]} resources @param {Usage[]} rows @param {Usage[]} clusters */
function totals(view, resources, rows, clusters) {
  const allocated = sum(rows.map((row) => row.allocated_seconds)), since = view.route.get('since');
  const adjustment = sum(rows.map((row) => row.adjustment?.allocated_seconds ?? {}));
  const capacity = jointCapacity(clusters.map((row) =>
    ({ cluster: groupOf(row, 'cluster'), allocated: row.allocated_seconds, capacity: row.capacity_seconds })));
  /** @param {string} resource */
  const note = (resource) => {
    if (since) return `${amountOf(adjustment, resource) ? hours(adjustment, resource, true) : 'the same'} since sequence ${since}`;
    return amountOf(capacity, resource) ? `${percent(amountOf(allocated, resource) / amountOf(capacity, resource))} of capacity` : noCapacity(view);
  };
  return tiles(...resources.slice(0, 6).map((resource) => tile(hoursName(resource), hours(allocated, resource), note(resource))));
}

/** @param {View} view @param {Usage[]} rows @param {{by: string, resource: string, groups: string[], total: number}} shown */
function usageTable(view, rows, { by, resource, groups, total }) {
  const used = (/** @type {Usage} */ row) => amountOf(row.allocated_seconds, resource);
  const capacity = (/** @type {Usage} */ row) => amountOf(row.capacity_seconds, resource);
  /** @param {string} prefix @param {Column<Usage>[]} columns */
  const titled = (prefix, columns) => columns.map((column) => ({ ...column, title: `${prefix} ${column.title.replace('Core', 'core')}` }));
  /** @param {string} prefix @param {(row: Usage) => Amounts | undefined} seconds */
  const otherBook = (prefix, seconds) => titled(prefix, hoursColumns(rows, seconds).filter((column) => column.title === hoursName(resource)));
  /** @type {(Column<Usage> | false)[]} */
  const details = view.route.get('since') ? [
    ...otherBook('Reported', (row) => row.reported?.allocated_seconds),
    ...titled('Adjustment to', hoursColumns(rows, (row) => row.adjustment?.allocated_seconds, true)),
  ] : [
    ...otherBook('Reserved', (row) => row.reserved_seconds), ...otherBook('Pending', (row) => row.pending_seconds),
    ...otherBook('Preempted', (row) => row.preempted_seconds),
    rows.some(capacity) && { title: 'Of its capacity', kind: 'figure', cell: (row) => (capacity(row) ? share(used(row) / capacity(row)) : '–') },
    { title: `Share of ${resourceName(resource)}`, kind: 'figure', cell: (row) => share(used(row) / total) },
  ];
  return table(view, sortedBy(rows, used), [
    {
      title: KEYS.get(by) ?? by, kind: 'name', order: (row) => groupOf(row, by),
      cell: (row) => h('a', { class: `key ${colourOf(groups.indexOf(groupOf(row, by)))}`, href: containersOf(view, by, groupOf(row, by)) },
        groupName(by, groupOf(row, by))),
    },
    ...hoursColumns(rows, (row) => row.allocated_seconds), ...details,
  ]);
}

/** The address of the containers that add up to a row. @param {View} view @param {string} by @param {string} value */
function containersOf(view, by, value) {
  const { route, window } = view;
  /** @param {string} name @param {string} more @returns {Query} */
  const also = (name, more) => ({ [name]: [...new Set([...route.params.getAll(name), more])] });
  let filter = also('without', by);
  if (by.startsWith('tag.') && value) filter = also('tag', `${by.slice('tag.'.length)}=${value}`);
  else if (value || by === 'label' || by === 'team') filter = { [by.replace('_', '-')]: groupName(by, value) };
  if (value && (by === 'queue' || by === 'node' || value === '<none>')) filter = { ...filter, ...also('exact', by) };
  return view.detail('usage/containers', { ...view.filters(), ...windowOf(window), ...filter });
}
