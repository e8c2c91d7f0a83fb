/** @import {Page} from '../view.js' */
import { h } from '../dom.js';
import { filterBar, FILTERS } from '../filters.js';
import { heading } from '../parts.js';
import { recordList } from '../records.js';

/** @type {Page} */
export const history = {
  title: 'History',
  time: 'log',
  filters: ['type', ...FILTERS, 'name', 'outcome', 'source', 'id', 'import', 'sequence'],
  async render(view) {
    const query = { ...view.filters(), ...view.logWindow() };
    return [
      heading('History', 'The records of the log in the order that they arrived, with what each did to the books'),
      filterBar(view),
      h('section', { class: 'card' }, await recordList(view, query, 'Widen the window, or remove a filter.')),
    ];
  },
};
