/** @import {Found} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { h } from '../dom.js';
import { inCluster } from '../links.js';
import { card, empty, heading } from '../parts.js';
import { NO_TIME } from '../route.js';
import { clusterColumn, nameColumn, table } from '../table.js';
import { iso } from '../time.js';

const MOST = 20;
const KINDS = { node: 'Nodes', app: 'Applications', container: 'Containers', user: 'Users' };

/** @type {Page} */
export const search = {
  title: 'Search',
  time: 'none',
  under: 'search',
  async render(view) {
    const text = view.route.get('text') ?? '', found = await matches(view, text, Object.keys(KINDS)), cluster = view.route.get('cluster');
    return [
      heading(h('span', {}, 'Names with “', h('bdi', {}, text), '”'), `Of all that ${cluster ? `the cluster ${cluster}` : 'the ledger'} has ever seen, newest first`,
        cluster && h('a', { class: 'button', href: view.route.with({ cluster: undefined }) }, 'Search all clusters')),
      ...(found.length > 0 ? found : [h('div', { class: 'card' }, empty('No name has this text in it', 'Try a shorter part of it.'))]),
    ];
  },
};

/** A card for each of some kinds that has a match. @param {View} view @param {string} text @param {string[]} kinds */
export async function matches(view, text, kinds) {
  const { rows } = await view.ask('search', { text, limit: MOST + 1 });
  /** A user has no page, so that link opens all of their usage. @param {Found} row */
  const address = (row) => view.route.to(row.kind === 'user' ? 'usage' : row.kind, {
    ...NO_TIME, ...inCluster(view, row.cluster), [row.kind]: row.id, ...(row.kind === 'user' && { by: 'app', from: iso(view.data?.from ?? 0) }),
  });
  return [...Map.groupBy(rows.filter((row) => kinds.includes(row.kind)), (row) => row.kind)].map(([kind, some]) =>
    card(KINDS[kind], [some.length > MOST && h('span', { class: 'muted' }, `These are the first ${MOST}. Type more of the name for the others.`)],
      table(view, some.slice(0, MOST), [
        nameColumn(kind === 'user' ? 'User' : 'Id', some, (row) => row.id, (row) => h('a', { href: address(row) }, row.id)),
        nameColumn('Name', some, (row) => row.name ?? ''), clusterColumn(view, some),
      ])));
}
