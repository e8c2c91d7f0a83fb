/** @import {Page} from '../view.js' */
import { describe, hours, hoursName, resourcesIn } from '../amounts.js';
import { Refusal } from '../api.js';
import { h } from '../dom.js';
import { labelName, linkTo } from '../links.js';
import { atInstant } from '../notices.js';
import { badge, card, facts, heading } from '../parts.js';
import { recordList } from '../records.js';
import { iso } from '../time.js';

/** @type {Page} */
export const container = {
  title: 'Container',
  time: 'instant',
  whole: true,
  under: 'containers',
  async render(view) {
    const id = view.route.get('container') ?? '', to = view.route.get('at') && iso(view.at + 1);
    const [life, held, named, events] = await Promise.all([
      view.ask('containers', { container: id, to: iso(view.at) }), view.ask('containers', { container: id, at: iso(view.at) }),
      view.ask('history', { container: id, limit: 1 }), recordList(view, { container: id, to }, 'No event had named this container by then. Choose a later time.'),
    ]);
    if (named.rows.length === 0) throw new Refusal(404, `No event has named the container “${id}”.`);
    const state = held.rows[0]?.state ?? (life.rows.length > 0 ? 'ended' : 'holds nothing');
    return [
      heading(`Container ${id}`, atInstant(view), badge(state, state === 'allocated' ? 'good' : 'plain')),
      ...(life.rows.length > 0 ? life : held).rows.map((row) => h('section', { class: 'card' }, facts([
        ['Name', row.name], ['Cluster', view.mixed && row.cluster], ['Application', linkTo(view, 'app', row.cluster, row.app)],
        ['User', row.user], ['Queue', row.queue], ['Node', linkTo(view, 'node', row.cluster, row.node)], ['Label', labelName(row.label)],
        ['Tags', Object.entries(row.tags).map((tag) => tag.join('=')).join(', ')], ['Size', describe(row.resources)],
        ['Start', view.clock.show(row.start)], ['End', held.rows.length === 0 && row.end && view.clock.show(row.end)],
        ...resourcesIn([row.allocated_seconds]).map((resource) =>
          /** @type {[string, string]} */ ([hoursName(resource), hours(row.allocated_seconds, resource)])),
      ]))),
      card('Events', [], events),
    ];
  },
};
