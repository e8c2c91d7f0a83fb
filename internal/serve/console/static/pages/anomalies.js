/** @import {Anomaly} from '../types.js' */
/** @import {Page} from '../view.js' */
import { number } from '../amounts.js';
import { h } from '../dom.js';
import { filterBar, FILTERS } from '../filters.js';
import { incidentLink, recordLink, sentence } from '../links.js';
import { badge, choices, download, empty, heading } from '../parts.js';
import { clusterColumn, table } from '../table.js';

/** @type {Page} */
export const anomalies = {
  title: 'Anomalies',
  time: 'log',
  filters: ['kind', ...FILTERS, 'import', 'unacknowledged'],
  async render(view) {
    const all = view.route.get('all') ?? '';
    const query = { ...view.filters(), ...view.route.pick(['all']), ...view.logWindow() };
    const rows = (await view.ask('anomalies', query)).rows.reverse();
    const kindOf = (/** @type {Anomaly} */ row) => row.kind.replaceAll('_', ' ') + (row.resolved ? ', resolved' : row.acknowledged ? ', seen' : '');
    const kinds = [...Map.groupBy(rows, kindOf)].map(([kind, of]) => `${number(of.length)} ${kind}`);
    return [
      heading('Anomalies', kinds.join('; ') || 'Events that did not fit the books', download(view, 'anomalies', query)),
      h('div', { class: 'toolbar' }, choices(view, 'all', 'Which anomalies', [['', 'Open'], ['true', 'Open and resolved']], all), filterBar(view)),
      h('section', { class: 'card' }, rows.length === 0
        ? empty(all ? 'No anomaly matches' : 'No open anomaly matches', 'An event that does not fit the books would be listed here, with its cause.')
        : table(view, rows, [
          { title: 'Time', cell: (row) => incidentLink(view, row.cluster, row.time, view.clock.show(row.time)) },
          clusterColumn(view, rows),
          { title: 'Kind', order: (row) => row.kind, cell: (row) => badge(kindOf(row), row.resolved || row.acknowledged ? 'plain' : 'warn') },
          { title: 'What happened', kind: 'text', cell: (row) => sentence(view, row) },
          { title: 'Cause', kind: 'figure', cell: (row) => recordLink(view, row.cause.sequence) },
          rows.some((row) => row.resolved) && { title: 'Resolved by', kind: 'figure', cell: (row) => (row.resolved_sequence ? recordLink(view, row.resolved_sequence) : 'open') },
        ])),
    ];
  },
};
