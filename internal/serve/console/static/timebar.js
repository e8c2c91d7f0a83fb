// The controls that every page has: cluster, instant or window, zone and sequence.

/** @import {Query} from './types.js' */
/** @import {Page, View} from './view.js' */
import { button, field, form, h, select } from './dom.js';
import { NO_TIME } from './route.js';
import { DAY, HOUR, iso, windowOf } from './time.js';

const TIME_FORMS = '2026-03-10 03:12, a date, RFC 3339, now or -24h';

/**
 * With resolved false, the address could not be read, so its own text is shown for mending.
 * @param {View} view @param {Page} page @param {boolean} resolved
 */
export function timebar(view, page, resolved) {
  const { route, status } = view;
  const times = resolved ? view.times(page) : {};
  const shown = (/** @type {string} */ name) => (resolved ? times[name] && view.clock.show(String(times[name])) : route.get(name));
  const timeInputs = (page.time === 'instant' ? ['at'] : ['from', 'to']).map((name) =>
    h('input', { id: name, class: 'time', value: shown(name), title: TIME_FORMS, placeholder: name === 'from' ? 'the start' : 'the end' }));
  const zone = h('input', { id: 'tz', value: route.get('tz') ?? 'UTC', list: 'zones' });
  const asOf = h('input', { id: 'as-of', value: route.get('as-of'), placeholder: `latest, ${status.sequence}`, inputmode: 'numeric',
    title: 'Answer from only the records up to this sequence' });

  const apply = () => {
    const edited = (/** @type {HTMLInputElement} */ input) => input.value !== input.defaultValue;
    /** @type {Query} */
    const changes = { tz: zone.value.trim() === 'UTC' ? undefined : zone.value.trim() || undefined, 'as-of': asOf.value.trim() || undefined };
    // A time that was left alone keeps its instant, whatever happens to the other end or to the zone.
    for (const input of timeInputs) {
      if (edited(input)) changes[input.id] = input.value.trim() || undefined;
      else if (resolved && (timeInputs.some(edited) || (edited(zone) && route.get(input.id)))) changes[input.id] = times[input.id];
    }
    route.go(page.time !== 'instant' && timeInputs.some(edited) ? { ...changes, month: undefined, at: undefined } : changes);
  };
  return form({ class: 'row', 'aria-label': 'Time' }, apply,
    clusterField(view),
    ...timeInputs.map((input) => field(input.id[0].toUpperCase() + input.id.slice(1), input)),
    resolved && (page.time === 'instant' ? instantShortcuts(view) : windowShortcuts(view)),
    field('Zone', zone), zoneList(), field('As of', asOf), h('button', {}, 'Apply'),
    resolved && copyButton(view.permanentAddress(page)));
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

/** @param {View} view */
function instantShortcuts({ route, at }) {
  return h('span', { class: 'joined' },
    button('‹', () => route.go({ at: iso(at - HOUR) }), { id: 'earlier', 'aria-label': 'An hour earlier', title: 'An hour earlier' }),
    button('›', () => route.go({ at: iso(at + HOUR) }), { id: 'later', 'aria-label': 'An hour later', title: 'An hour later' }),
    button('Now', () => route.go({ ...NO_TIME, at: 'now' }), { id: 'now' }));
}

/** Over old data, these count back from its end. @param {View} view */
function windowShortcuts({ route, data, past, clock }) {
  const end = past && data ? data.to : Date.now();
  const last = (/** @type {number} */ days) => (past ? windowOf({ from: end - days * DAY, to: end }) : { from: `-${days}d` });
  /** @type {Map<string, Query>} */
  const windows = new Map(Object.entries({
    'Last day': last(1), 'Last 7 days': last(7), 'Last 30 days': last(30),
    ...Object.fromEntries([0, -1, -2].map((later) => [clock.month(end, later), { month: clock.month(end, later) }])),
    Everything: data ? windowOf({ from: data.from, to: end + 1 }) : {},
  }));
  return select({ id: 'windows', 'aria-label': 'Choose a window' }, ['', ...windows.keys()].map((name) => [name, name || 'Window…']), '',
    (name) => route.go({ ...NO_TIME, ...windows.get(name) }));
}

/** Where the clipboard is out of reach, as over plain HTTP, the link goes to the address bar. @param {string} address */
function copyButton(address) {
  return button('Copy link', async (pressed) => {
    try {
      await navigator.clipboard.writeText(new URL(address, location.href).href);
      pressed.textContent = 'Copied';
    } catch {
      history.replaceState(null, '', address);
      pressed.textContent = 'In the address bar';
    }
  }, { id: 'copy', class: 'last', 'aria-live': 'polite', title: 'A link with the time and sequence fixed, which will always show this' });
}
