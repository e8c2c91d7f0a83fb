/** @import {Page} from '../view.js' */
import { number } from '../amounts.js';
import { h } from '../dom.js';
import { filterBar, FILTERS } from '../filters.js';
import { recordLink, sentence } from '../links.js';
import { badge, choices, download, empty, heading } from '../parts.js';
import { clusterColumn, table } from '../table.js';

const ANOMALY_FILTERS = ['kind', ...FILTERS, 'import'];

/** @type {Page} */
export const anomalies = {
  title: 'Anomalies',
  time: 'log',
  async render(view) {
    const all = view.route.get('all') ?? '';
    const query = { ...view.route.pick([...ANOMALY_FILTERS, 'all']), ...view.logWindow() };
    const rows = (await view.ask('anomalies', query)).rows.reverse();
    const kinds = [...Map.groupBy(rows, (row) => row.kind)].map(([kind, of]) => `${number(of.length)} ${kind.replaceAll('_', ' ')}`);
    return [
      heading('Anomalies', kinds.join(', ') || 'Events that did not fit the books', download(view, 'anomalies', query)),
      h('div', { class: 'toolbar' }, choices(view, 'all', 'Which anomalies', [['', 'Open'], ['true', 'Open and resolved']], all),
        filterBar(view, ANOMALY_FILTERS)),
      h('section', { class: 'card' }, rows.length === 0
        ? empty(all ? 'No anomaly matches' : 'No open anomaly matches', 'An event that does not fit the books would be listed here, with its cause.')
        : table(view, rows, [
          { title: 'Time', cell: (row) => view.clock.show(row.time) },
          clusterColumn(view, rows),
          { title: 'Kind', order: (row) => row.kind, cell: (row) => badge(row.kind.replaceAll('_', ' '), row.resolved ? 'plain' : 'warn') },
          { title: 'What happened', kind: 'text', cell: (row) => sentence(view, row) },
          { title: 'Cause', kind: 'figure', cell: (row) => recordLink(view, row.cause.sequence) },
          all !== '' && { title: 'Resolved by', kind: 'figure', cell: (row) => (row.resolved_sequence ? recordLink(view, row.resolved_sequence) : 'open') },
        ])),
    ];
  },
};
