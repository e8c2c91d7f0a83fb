/** @import {ClusterNode} from '../types.js' */
/** @import {Page} from '../view.js' */
import { amountOf, isNothing, number, partOf, plural, quantity, resourceName, resourcesIn } from '../amounts.js';
import { h } from '../dom.js';
import { filterBar } from '../filters.js';
import { labelName, linkTo } from '../links.js';
import { atInstant, silence } from '../notices.js';
import { badge, bar, download, empty, heading } from '../parts.js';
import { clusterColumn, nameColumn, sortedBy, table } from '../table.js';
import { iso } from '../time.js';
import { matches } from './search.js';

/** @type {Page} */
export const nodes = {
  title: 'Nodes',
  time: 'instant',
  filters: ['node', 'label'],
  async render(view) {
    const query = { ...view.filters(), at: iso(view.at) }, name = view.route.get('node');
    const { rows } = await view.ask('nodes', query);
    return [
      heading(plural(rows.length, 'node'), atInstant(view), download(view, 'nodes', query)), filterBar(view), silence(view),
      ...(rows.length === 0 && name ? await matches(view, name, ['node']) : []),
      h('section', { class: 'card' }, rows.length === 0 ? empty('No node matches exactly at this instant', 'Choose another time, or remove a filter.')
        : table(view, sortedBy(rows, (row) => row.node), [
          nameColumn('Node', rows, (row) => row.node, (row) => linkTo(view, 'node', row.cluster, row.node)),
          clusterColumn(view, rows), nameColumn('Label', rows, (row) => labelName(row.label)), { title: 'State', cell: nodeState },
          { title: 'Containers', kind: 'figure', order: (row) => row.containers, cell: (row) => number(row.containers) },
          ...resourcesIn(rows.flatMap((row) => [row.capacity, row.allocated])).map(resourceColumn),
        ])),
    ];
  },
};

/** @param {ClusterNode} node */
export function nodeState(node) {
  if (!node.present) return badge('not present', 'warn');
  if (!node.active) return badge('inactive', 'warn');
  return isNothing(node.overcommitted) ? badge('active', 'good') : badge('overcommitted', 'bad');
}

/** @param {string} resource @returns {import('../table.js').Column<ClusterNode>} */
function resourceColumn(resource) {
  const load = (/** @type {ClusterNode} */ row) => amountOf(row.allocated, resource) / (amountOf(row.capacity, resource) || Infinity);
  return {
    title: resourceName(resource), kind: 'figure', order: load,
    cell(row) {
      const [allocated, capacity] = [amountOf(row.allocated, resource), amountOf(row.capacity, resource)];
      if (allocated + capacity === 0) return '–';
      if (!row.present) return quantity(resource, allocated);
      return h('span', { class: 'share' }, h('span', {}, partOf(resource, allocated, capacity)), bar(load(row)));
    },
  };
}
