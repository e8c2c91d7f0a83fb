/** @import {Page} from '../view.js' */
import { detailOf } from '../commands.js';
import { h } from '../dom.js';
import { filterBar } from '../filters.js';
import { overWindow, uncovered } from '../notices.js';
import { card, download, empty, heading } from '../parts.js';
import { windowOf } from '../time.js';
import { allocationOverTime } from './overview.js';

const SECTIONS = new Map([
  ['capacity', 'Capacity'], ['nodes', 'Nodes'], ['containers', 'Containers lost or preempted'], ['backlog', 'Backlog'], ['anomalies', 'Anomalies'],
  ['changes', 'Voids and settings'],
]);

/** The first page of a post-mortem. @type {Page} */
export const incident = {
  title: 'Incident',
  time: 'window',
  filters: ['label'],
  under: 'planning',
  async render(view) {
    const query = { ...view.filters(), ...windowOf(view.window) };
    const [told, overTime] = await Promise.all([
      view.ask('incident', query), allocationOverTime(view, { hint: 'Click or drag to zoom in', pick: (step) => view.route.go(windowOf(step)) }),
    ]);
    return [
      heading('What happened', overWindow(view), download(view, 'incident', query)), filterBar(view), uncovered(view, told.uncovered), overTime,
      told.rows.length === 0 && h('div', { class: 'card' }, empty('The ledger has nothing in this window')),
      ...[...Map.groupBy(told.rows, (row) => row.section)].map(([section, rows]) => card(SECTIONS.get(section) ?? section, [],
        ...rows.map((row) => h('div', { class: 'observation' },
          h('p', {}, view.mixed && row.cluster !== '' && h('b', {}, h('bdi', {}, row.cluster), ': '), row.text), detailOf(view, row.command))))),
    ];
  },
};
