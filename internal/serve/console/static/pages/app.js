/** @import {Amounts, App} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { describe, hours, hoursName, number, plural, percent, resourcesIn } from '../amounts.js';
import { h } from '../dom.js';
import { labelName } from '../links.js';
import { atInstant } from '../notices.js';
import { badge, card, facts, heading, tile, tiles } from '../parts.js';
import { NO_TIME } from '../route.js';
import { sortedBy } from '../table.js';
import { duration, iso } from '../time.js';
import { timeline } from '../timeline.js';
import { containersThrough, containerTable } from './containers.js';

/** @type {Page} */
export const app = {
  title: 'Application',
  time: 'instant',
  whole: true,
  under: 'containers',
  async render(view) {
    const id = view.route.get('app') ?? '';
    const { rows } = await view.ask('app', { app: id, at: iso(view.at) });
    return [
      heading(`Application ${id}`, atInstant(view), h('a', { class: 'button', href: view.route.to('history', { ...NO_TIME, app: id }) }, 'History')),
      ...(await Promise.all(rows.map((row) => report(view, row)))).flat(),
    ];
  },
};

/** @param {App} row */
function stateOf(row) {
  if (row.used_containers > 0) return badge('running', 'good');
  if (row.reserved_containers + row.pending_containers > 0) return badge('waiting', 'warn');
  return badge(row.end ? 'ended' : 'holds nothing');
}

/** One cluster's application of that id. @param {View} view @param {App} row */
async function report(view, row) {
  const life = { from: Date.parse(row.start), to: row.end ? Date.parse(row.end) : view.at };
  const rows = await containersThrough(view, life, { cluster: row.cluster, app: row.app });
  /** @param {Amounts} amounts @param {number} count */
  const held = (amounts, count) => count > 0 && `${describe(amounts)} in ${plural(count, 'container')}`;
  return [
    tiles(tile('Containers', number(row.containers), `over ${duration(life.to - life.from)}`),
      ...resourcesIn([row.allocated_seconds]).map((resource) => tile(hoursName(resource), hours(row.allocated_seconds, resource),
        describe(row.preempted_seconds) ? `${hours(row.preempted_seconds, resource)} of them preempted` : 'none preempted'))),
    h('section', { class: 'card' }, facts([
      ['State', stateOf(row)], ['Cluster', view.mixed && row.cluster], ['User', row.user], ['Queue', row.queue],
      ['Labels', row.labels.map(labelName).join(', ')], ['Start', view.clock.show(row.start)], ['End', row.end && view.clock.show(row.end)],
      ['Used', held(row.used, row.used_containers)], ['Reserved', held(row.reserved, row.reserved_containers)],
      ['Needed', row.reserved_containers > 0 && describe(row.needed)], ['Pending', held(row.pending, row.pending_containers)],
      ['Of its queue', row.queue_usage_percent > 0 && percent(row.queue_usage_percent / 100)],
      ['Of the cluster', row.cluster_usage_percent > 0 && percent(row.cluster_usage_percent / 100)],
    ])),
    rows.length > 0 && card('Containers', [], timeline(view, life, rows, 'node'),
      containerTable(view, sortedBy(rows, (container) => -Date.parse(container.start)))),
  ];
}
