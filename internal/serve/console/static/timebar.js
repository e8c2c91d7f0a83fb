// The controls that every page has: cluster, instant or window, zone and sequence.

/** @import {Query} from './types.js' */
/** @import {View} from './view.js' */
import { button, field, form, h, select } from './dom.js';
import { sequenceOf } from './filters.js';
import { NO_TIME } from './route.js';
import { DAY, HOUR, iso, monthAfter, windowOf } from './time.js';

const TIME_FORMS = '2026-03-10 03:12, a date, RFC 3339, now or -24h';
const FIELDS = { instant: ['at'], window: ['from', 'to'], log: ['from', 'to'], month: ['month'], none: [] };
const PLACEHOLDERS = new Map([['from', 'the start'], ['month', '2026-03']]);

/** If the address could not be read, its own text is shown for mending. @param {View} view */
export function timebar(view) {
  const { route, status, page, resolved } = view;
  if (page.time === 'none') return status.clusters.length > 1 && h('div', { class: 'row' }, clusterField(view));
  const times = resolved ? view.times() : {};
  /** @param {string} name */
  const shown = (name) => (!resolved ? route.get(name) : name === 'month' ? view.month : times[name] && view.clock.show(String(times[name])));
  const timeInputs = FIELDS[page.time].map((name) => h('input', {
    id: name, class: name !== 'month' && 'time', value: shown(name), size: String(shown(name)).length > 19 && 25,
    title: name !== 'month' && TIME_FORMS, placeholder: PLACEHOLDERS.get(name) ?? 'the end',
  }));
  const usualZone = status.billing_zone ?? 'UTC';
  const zone = h('input', { id: 'tz', value: route.get('tz') ?? view.zone ?? usualZone, list: 'zones' });
  const asOf = h('input', { id: 'as-of', value: view.pinned && view.sequence, placeholder: `latest, ${status.sequence}`, inputmode: 'numeric',
    title: 'Answer from only the records up to this sequence' });

  const apply = () => {
    const edited = (/** @type {HTMLInputElement} */ input) => input.value !== input.defaultValue;
    /** @type {Query} */
    const changes = { ...(page.time !== 'instant' && timeInputs.some(edited) && NO_TIME) };
    if (edited(zone)) changes.tz = zone.value.trim() || undefined;
    if (edited(asOf)) Object.assign(changes, { 'as-of': sequenceOf(asOf.value), now: undefined, pin: undefined });
    // A time that was left alone keeps its instant, whatever happens to the other end or to the zone.
    for (const input of timeInputs) {
      if (edited(input)) changes[input.id] = input.value.trim() || undefined;
      else if (timeInputs.some(edited) || (edited(zone) && route.get(input.id))) changes[input.id] = resolved ? times[input.id] : route.get(input.id);
    }
    route.go(changes);
  };
  const shortcuts = { instant: instantShortcuts, window: windowShortcuts, log: windowShortcuts, month: monthShortcuts }[page.time];
  return form({ class: 'row', 'aria-label': 'Time' }, apply,
    clusterField(view),
    ...timeInputs.map((input) => field(input.id[0].toUpperCase() + input.id.slice(1), input)),
    resolved && shortcuts(view),
    page.time !== 'month' && field('Zone', zone), zoneList(), field('As of', asOf), h('button', { id: 'apply' }, 'Apply'),
    resolved && copyButton(view.permanentAddress()));
}

/** @param {View} view */
function clusterField({ route, status }) {
  const chosen = route.get('cluster') ?? '';
  const names = [...new Set([...status.clusters.map(({ cluster }) => cluster), chosen])].filter(Boolean);
  return (names.length > 1 || chosen !== '') && field('Cluster', select({ id: 'cluster' },
    ['', ...names].map((name) => [name, name || 'All']), chosen, (cluster) => route.go({ cluster: cluster || undefined })));
}

function zoneList() {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return h('datalist', { id: 'zones' }, ...[...new Set(['UTC', own, ...Intl.supportedValuesOf('timeZone')])].map((value) => h('option', { value })));
}

/** @param {string} unit @param {(direction: number) => void} go */
function stepButtons(unit, go) {
  return [
    button('‹', () => go(-1), { id: 'earlier', 'aria-label': `${unit} earlier`, title: `${unit} earlier` }),
    button('›', () => go(1), { id: 'later', 'aria-label': `${unit} later`, title: `${unit} later` }),
  ];
}

/** @param {View} view */
function instantShortcuts({ route, at }) {
  return h('span', { class: 'joined' }, ...stepButtons('An hour', (direction) => route.go({ at: iso(at + direction * HOUR) })),
    button('Now', () => route.go({ ...NO_TIME, at: 'now', now: undefined, pin: undefined }), { id: 'now' }));
}

/** @param {View} view */
function monthShortcuts({ route, month }) {
  return h('span', { class: 'joined' }, ...stepButtons('A month', (direction) => route.go({ ...NO_TIME, month: monthAfter(month, direction) })));
}

/** Over old data, these count back from its end. The menu shows the one in force, so that the arrow keys go on from it. @param {View} view */
function windowShortcuts({ route, data, past, clock, now }) {
  const end = past && data ? data.to : now;
  const last = (/** @type {number} */ days) => (past ? windowOf({ from: end - days * DAY, to: end }) : { from: `-${days}d` });
  const months = [0, -1, -2].map((later) => monthAfter(clock.month(Math.min(end, data?.to ?? end)), later));
  /** @type {Map<string, Query>} */
  const windows = new Map(Object.entries({
    'Last day': last(1), 'Last 7 days': last(7), 'Last 30 days': last(30),
    ...Object.fromEntries([clock.month(end), ...months].map((month) => [month, { month }])),
    Everything: data && past ? windowOf({ from: data.from, to: end + 1 }) : { from: iso(data?.from ?? 0) },
  }));
  const chosen = [...windows].find(([, times]) => Object.keys(NO_TIME).every((name) => route.get(name) === times[name]))?.[0] ?? '';
  return select({ id: 'windows', 'aria-label': 'Choose a window' }, ['', ...windows.keys()].map((name) => [name, name || 'Window…']), chosen,
    (name) => route.go({ ...NO_TIME, ...windows.get(name) }));
}

/** Where the clipboard is out of reach, as over plain HTTP, the link goes to the address bar. @param {string} address */
function copyButton(address) {
  return button('Copy link', async (pressed) => {
    try {
      await navigator.clipboard.writeText(new URL(address, location.href).href);
      pressed.textContent = 'Copied';
    } catch {
      history.replaceState(history.state, '', address);
      pressed.textContent = 'In the address bar';
    }
  }, { id: 'copy', class: 'last', 'aria-live': 'polite', title: 'A link with the time and sequence fixed, which will always show this' });
}
