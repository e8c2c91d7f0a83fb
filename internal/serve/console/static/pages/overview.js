/** @import {Headroom, Label, Queue} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import {
  amountOf, describe, isNothing, jointCapacity, number, partOf, percent, plural, quantity, resourceName, resourcesIn, sum,
} from '../amounts.js';
import { chart, zoomLinks } from '../chart.js';
import { field, form, h } from '../dom.js';
import { inCluster, labelName } from '../links.js';
import { atInstant, silence } from '../notices.js';
import { badge, card, empty, heading, meters, noCapacity, resourceChoice, share, tile, tiles } from '../parts.js';
import { loadSeries } from '../series.js';
import { clusterColumn, table } from '../table.js';
import { iso, windowOf } from '../time.js';

/** @type {Page} */
export const overview = {
  title: 'Overview',
  time: 'instant',
  async render(view) {
    const at = iso(view.at);
    const [labels, queues, headroom, open, overTime] = await Promise.all([
      view.ask('labels', { at }), view.ask('queues', { at }), loadHeadroom(view), openAnomalies(view),
      allocationOverTime(view, {
        instant: true, hint: 'Click to see the cluster at that time', pick: (step) => view.route.go({ at: iso(step.from), ...windowOf(view.window) }),
      }),
    ]);
    const cards = labels.rows.map((label) =>
      labelCard(view, label, queues.rows.filter((queue) => queue.cluster === label.cluster && queue.label === label.label)));
    return [
      heading(view.clusters.length === 1 ? `Cluster ${view.clusters[0].cluster}` : 'Overview', atInstant(view)), silence(view),
      summary(view, labels.rows, headroom.rows, open), overTime,
      cards.length > 0 ? h('div', { class: 'labels' }, ...cards)
        : h('div', { class: 'card' }, empty('No label at this instant', 'No node or container had been reported by then.')),
      cards.length > 0 && headroomCard(view, headroom.rows, headroom.refusal),
    ];
  },
};

/** Of those that are open as of the view's sequence, how many date from its instant or before. @param {View} view */
async function openAnomalies(view) {
  const all = view.status.clusters.filter(({ cluster }) => cluster === (view.route.get('cluster') ?? cluster))
    .flatMap((cluster) => Object.values(cluster.open_anomalies)).reduce((total, count) => total + count, 0);
  if (!view.pinned && (all === 0 || view.chosen !== 'given')) return all;
  const { rows } = await view.ask('anomalies', { to: view.chosen === 'given' ? iso(view.at + 1) : undefined });
  return rows.filter((row) => !row.resolved).length;
}

/** @param {View} view @param {Label[]} labels @param {Headroom[]} headroom @param {number} open */
function summary(view, labels, headroom, open) {
  const { route, status } = view;
  const capacity = jointCapacity(labels), allocated = sum(labels.map((label) => label.allocated));
  const pending = headroom.reduce((total, row) => total + row.pending_containers, 0);
  const at = view.chosen === 'given' ? iso(view.at) : undefined;
  return tiles(
    tile('Active nodes', number(labels.reduce((total, label) => total + label.active_nodes, 0)), `in ${plural(labels.length, 'label')}`, route.to('nodes')),
    ...resourcesIn([capacity, allocated]).slice(0, 3).map((resource) => {
      const [part, total] = [amountOf(allocated, resource), amountOf(capacity, resource)];
      return tile(`${resourceName(resource)} allocated`, total ? percent(part / total) : quantity(resource, part),
        total ? partOf(resource, part, total) : noCapacity(view), route.to('usage', { resource }));
    }),
    tile('Pending', number(pending), pending === 1 ? 'container waits' : 'containers wait',
      route.to('containers', { state: 'pending' })),
    tile('Open anomalies', number(open), open ? 'to look into' : 'nothing to look into',
      route.to('anomalies', { at, from: undefined, to: undefined, month: undefined })),
    tile('Lag', status.lag === undefined ? 'Unknown' : number(status.lag), 'records behind'));
}

/** @param {View} view @param {Parameters<typeof chart>[2]} options */
export async function allocationOverTime(view, options) {
  const filters = view.filters(), [total] = (await view.ask('usage', { ...filters, ...windowOf(view.window) })).rows;
  const { resource, links } = resourceChoice(view, resourcesIn([total?.allocated_seconds]));
  if (!resource) return false;
  const series = await loadSeries(view, { by: view.mixed ? 'cluster' : 'label', resource, filters, capacity: filters });
  return card('Average allocation', [options.instant && zoomLinks(view), links], chart(view, series, options));
}

/** @param {View} view @param {Label} label @param {Queue[]} queues */
function labelCard(view, label, queues) {
  const filter = { ...inCluster(view, label.cluster), label: labelName(label.label) };
  const reported = !isNothing(label.capacity);
  const notes = Object.entries({ Pending: label.pending, Reserved: label.reserved, 'Over capacity by': reported ? label.overcommitted : {} })
    .map(([name, amounts]) => describe(amounts) !== '' && h('p', { class: 'note' }, `${name} `, h('b', {}, describe(amounts))));
  return h('section', { class: 'card label' },
    h('header', {}, h('h2', {}, view.mixed && h('span', { class: 'muted' }, `${label.cluster} / `), labelName(label.label)),
      badge(label.exclusive ? 'exclusive' : 'non-exclusive'),
      h('a', { class: 'last', href: view.route.to('nodes', filter) }, plural(label.active_nodes, 'active node'))),
    meters(label, reported), ...notes,
    queues.length > 0 && table(view, queues, [
      { title: 'Queue', kind: 'name', cell: (queue) => queueLink(queue, view.route.to('usage', { ...filter, queue: queue.queue })) },
      { title: 'Share', kind: 'figure', cell: (queue) => (queue.share > 0 ? percent(queue.share) : '–') },
      {
        title: 'Used capacity', kind: 'figure',
        cell: (queue) => (describe(queue.guaranteed) ? share(queue.used_capacity_percent / 100)
          : h('span', { class: 'muted' }, reported ? `${percent(queue.absolute_used_capacity_percent / 100)} of label` : describe(queue.used))),
      },
    ]));
}

/** @param {Queue} queue @param {string} href */
function queueLink(queue, href) {
  const path = queue.queue.split('.');
  const link = h('a', { class: 'queue', href, title: `${queue.queue}: ${describe(queue.used) || 'nothing'} used` }, path.at(-1) || queue.queue);
  link.style.setProperty('--depth', String(path.length - 1));
  return link;
}

/** A request that cannot be read spoils only its own card. @param {View} view */
async function loadHeadroom(view) {
  const at = iso(view.at);
  try {
    return { rows: (await view.ask('headroom', { at, request: view.route.get('request') })).rows, refusal: '' };
  } catch (error) {
    return { rows: (await view.ask('headroom', { at })).rows, refusal: error instanceof Error ? error.message : String(error) };
  }
}

/** @param {View} view @param {Headroom[]} rows @param {string} refusal */
function headroomCard(view, rows, refusal) {
  const request = h('input', { id: 'request', value: view.route.get('request'), placeholder: 'cpu=2,memory=8Gi', size: 20 });
  const ask = form({ class: 'actions' }, () => view.route.go({ request: request.value.trim() || undefined }),
    field('Request', request), h('button', {}, 'How many fit?'));
  return card('Headroom', [ask], refusal !== '' && h('p', { class: 'failure', role: 'alert' }, refusal), table(view, rows, [
    clusterColumn(view, rows),
    { title: 'Label', kind: 'name', cell: (row) => labelName(row.label) },
    { title: 'Pending containers', kind: 'figure', cell: (row) => number(row.pending_containers) },
    ...resourcesIn(rows.map((row) => row.available ?? { cpu: 1 })).map((resource) => ({
      title: `${resourceName(resource)} available`, kind: /** @type {const} */ ('figure'),
      cell: (/** @type {Headroom} */ row) => {
        if (!row.available) return 'unknown';
        return amountOf(row.available, resource) ? quantity(resource, amountOf(row.available, resource)) : '–';
      },
    })),
    view.route.get('request') !== undefined && refusal === '' && {
      title: 'Fit', kind: 'figure',
      cell: (row) => h('b', {}, (row.fits === undefined ? 'unknown' : number(row.fits)) + (row.fits_borrowed ? ` and ${number(row.fits_borrowed)} on other labels` : '')),
    },
  ]));
}
