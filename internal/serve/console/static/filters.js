// The filters in force, each of which can be removed, and a form that adds one.

/** @import {View} from './view.js' */
import { form, h, select } from './dom.js';

/** What usage, containers, history and anomalies can all be narrowed by. */
export const FILTERS = ['user', 'queue', 'team', 'label', 'tag', 'app', 'node', 'container', 'end-reason', 'without', 'exact'];

const REPEATS = ['tag', 'without', 'exact'];
/** These take the API's own words, which the pages write with spaces. */
const OF_WORDS = ['kind', 'outcome', 'state', 'type'];
const EXAMPLES = new Map([
  ['tag', 'team=team-a'], ['without', 'user, or tag.team'], ['exact', 'queue, or node'], ['end-reason', 'node_lost'],
  ['label', 'gpu, or <default>'], ['queue', 'root.batch'], ['team', 'a name, or <unassigned>'], ['older-than', '7d'], ['unacknowledged', 'true'], ['sequence', '#39'],
  ['type', 'node.removed'], ['outcome', 'rejected'], ['kind', 'node lost'], ['state', 'pending'], ['name', 'part of a name'],
]);

/** Takes "#39" and "1,204". @param {string} typed */
export function sequenceOf(typed) {
  return typed.replace(/^\s*#|[\s,]/g, '') || undefined;
}

/** Turns what was typed, or copied from a page, into the API's filter. @param {string} name @param {string} typed @returns {[name: string, value: string]} */
function understood(name, typed) {
  const text = typed.trim().replace(/\\u(20[0-9a-f]{2}|061c)/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
  if (name === 'sequence') return [name, sequenceOf(text) ?? text];
  if (OF_WORDS.includes(name) || (name === 'end-reason' && /^node lost$/i.test(text))) return [name, text.toLowerCase().replace(/\s+/g, '_')];
  return text === `(no ${name})` ? ['without', name] : [name, name === 'tag' ? text.replace(/\s*=\s*/, '=') : text];
}

/** @param {View} view */
export function filterBar({ route, page }) {
  const names = page.filters ?? [];
  const chips = names.flatMap((name) => route.params.getAll(name).map((value, _, all) =>
    h('a', { class: 'chip', href: route.with({ [name]: all.filter((other) => other !== value) }), 'aria-label': `Remove the filter ${name} ${value}` },
      h('span', { class: 'muted' }, name), h('bdi', {}, value))));
  const value = h('input', { id: 'filter-value', 'aria-label': 'Value of the filter', required: true, pattern: '.*\\S.*', size: 20 });
  const suggest = (/** @type {string} */ name) => value.setAttribute('placeholder', EXAMPLES.get(name) ?? '');
  const key = select({ id: 'filter-name', 'aria-label': 'Filter by' }, names.map((name) => [name, name]), names[0], suggest);
  suggest(names[0]);
  const add = () => {
    const [name, text] = understood(key.value, value.value);
    route.go({ [name]: [...new Set([...(REPEATS.includes(name) ? route.params.getAll(name) : []), text])] });
  };
  return form({ class: 'filters' }, add, h('span', { class: 'joined' }, key, value, h('button', {}, 'Filter')), ...chips);
}
