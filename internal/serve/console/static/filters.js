// The filters in force, each of which can be removed, and a form that adds one.

/** @import {View} from './view.js' */
import { form, h, select } from './dom.js';

/** What usage, containers, history and anomalies can all be narrowed by. */
export const FILTERS = ['user', 'queue', 'label', 'tag', 'app', 'node', 'container', 'without', 'exact'];

const REPEATS = ['tag', 'without', 'exact'];
const EXAMPLES = new Map([
  ['tag', 'team=team-a'], ['without', 'user, or tag.team'], ['exact', 'queue, or node'],
  ['label', 'gpu, or <default>'], ['queue', 'root.batch'],
  ['type', 'node.removed'], ['outcome', 'rejected'], ['kind', 'clamped'], ['state', 'pending'], ['name', 'part of a name'],
]);

/** @param {View} view @param {string[]} names */
export function filterBar({ route }, names) {
  const chips = names.flatMap((name) => route.params.getAll(name).map((value, _, all) =>
    h('a', { class: 'chip', href: route.with({ [name]: all.filter((other) => other !== value) }), 'aria-label': `Remove the filter ${name} ${value}` },
      h('span', { class: 'muted' }, name), h('bdi', {}, value))));
  const value = h('input', { id: 'filter-value', 'aria-label': 'Value of the filter', required: true, size: 20 });
  const suggest = (/** @type {string} */ name) => value.setAttribute('placeholder', EXAMPLES.get(name) ?? '');
  const key = select({ id: 'filter-name', 'aria-label': 'Filter by' }, names.map((name) => [name, name]), names[0], suggest);
  suggest(names[0]);
  const add = () => route.go({ [key.value]: [...(REPEATS.includes(key.value) ? route.params.getAll(key.value) : []), value.value] });
  return form({ class: 'filters' }, add, h('span', { class: 'joined' }, key, value, h('button', {}, 'Filter')), ...chips);
}
