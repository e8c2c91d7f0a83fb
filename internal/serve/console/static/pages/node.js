/** @import {Page} from '../view.js' */
import { describe, number } from '../amounts.js';
import { Refusal } from '../api.js';
import { zoomLinks } from '../chart.js';
import { h } from '../dom.js';
import { labelName } from '../links.js';
import { atInstant } from '../notices.js';
import { card, empty, facts, heading, meters } from '../parts.js';
import { sortedBy } from '../table.js';
import { iso } from '../time.js';
import { timeline } from '../timeline.js';
import { containersThrough, containerTable } from './containers.js';
import { nodeState } from './nodes.js';

/** @type {Page} */
export const node = {
  title: 'Node',
  time: 'instant',
  under: 'nodes',
  async render(view) {
    const { route, clock, window } = view, name = route.get('node') ?? '';
    const [state, rows] = await Promise.all([view.ask('nodes', { node: name, at: iso(view.at) }), containersThrough(view, window, { node: name })]);
    if (state.rows.length + rows.length === 0 && (await view.ask('history', { node: name, limit: 1 })).rows.length === 0) {
      throw new Refusal(404, `No event has named the node “${name}”.`);
    }
    return [
      heading(`Node ${name}`, atInstant(view),
        ...[['usage', 'Usage'], ['history', 'History'], ['anomalies', 'Anomalies']].map(([page, text]) =>
          h('a', { class: 'button', href: route.to(page, { node: name }) }, text))),
      state.rows.length === 0 && h('p', { class: 'banner warn' }, 'At this instant the node is not present, and has no containers.'),
      ...state.rows.map((row) => h('section', { class: 'card halves' }, facts([
        ['Node', row.node !== name && row.node], ['Cluster', view.mixed && row.cluster], ['State', nodeState(row)], ['Label', labelName(row.label)],
        ['Containers', number(row.containers)], ['Size', describe(row.size)], ['Available', row.present && (describe(row.available) || 'nothing')],
        ['Unchanged since', row.since && clock.show(row.since)],
      ]), meters(row, row.present))),
      card('Containers', [h('span', { class: 'muted' }, clock.showSpan(window)), zoomLinks(view)],
        ...(rows.length === 0 ? [empty('No container in this window')]
          : [timeline(view, window, rows, 'user'), containerTable(view, sortedBy(rows, (row) => Date.parse(row.start)))])),
    ];
  },
};
