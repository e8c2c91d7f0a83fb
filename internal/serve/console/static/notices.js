// What the console says in place of a page, or about what a page covers.

/** @import {Gap, Status} from './types.js' */
/** @import {Route} from './route.js' */
/** @import {View} from './view.js' */
import { plural } from './amounts.js';
import { isOutage, Refusal } from './api.js';
import { button, h } from './dom.js';
import { empty, withCode } from './parts.js';
import { NO_PIN, NO_TIME } from './route.js';
import { signOut } from './session.js';
import { iso, windowOf } from './time.js';

const REASONS = {
  given: '', now: ', which is now', last: ', the time of the last event', seen: ', as the last input saw it', busiest: ', in the busiest part of the data',
};

/** "At 2026-03-10 03:12:00 UTC", and why then if the console chose it. @param {View} view */
export function atInstant({ at, clock, chosen }) {
  return `At ${clock.show(at, chosen === 'given')} ${clock.zone}${REASONS[chosen]}`;
}

/** @param {View} view */
export function overWindow({ window, clock, now }) {
  return `From ${clock.showSpan(window)} ${clock.zone}${window.from < now && now < window.to ? `, counted up to ${clock.show(now)}` : ''}`;
}

/** Says that the present is only what was last heard of, long ago. @param {View} view */
export function silence({ silent, moving, data, route, clock }) {
  return silent && moving && data && h('p', { class: 'banner warn' },
    `There has been no event since ${clock.show(data.to)}. What was running then counts as running still. `,
    h('a', { href: route.with({ ...NO_TIME, at: iso(data.to) }) }, 'Go to that time'));
}

/** @param {View} view @param {Gap[]} gaps */
export function uncovered({ route, clock, window }, gaps = []) {
  const [first, ...others] = gaps;
  return first !== undefined && h('p', { class: 'banner warn' },
    'Data may be missing: no source covers cluster ', h('bdi', {}, first.cluster),
    ` from ${clock.showSpan({ from: Date.parse(first.from), to: Date.parse(first.to) })}`,
    others.length > 0 ? `, nor ${plural(others.length, 'other stretch', 'other stretches')}. ` : '. ',
    route.page !== 'planning' && h('a', { href: route.to('planning', windowOf(window)) }, 'See the findings'));
}

export function welcome() {
  return h('div', { class: 'card' }, empty('Nothing has been recorded yet',
    'Import a scheduler’s log or follow a live cluster, and this page will fill in by itself.',
    h('pre', {}, 'allocledger import resourcemanager.log --cluster prod\nallocledger collect kubernetes --cluster prod')));
}

const FAILURES = new Map([
  [0, 'The ledger does not answer'], [400, 'That cannot be answered as asked'], [403, 'That is not open to you'], [404, 'Not found'],
]);

/** @param {unknown} error @param {Route} route @param {Status | undefined} status */
export function failure(error, route, status) {
  const code = error instanceof Refusal ? error.status : -1, subject = route.get(route.page);
  /** @param {string} text @param {string} href */
  const link = (text, href) => h('a', { class: 'button', href }, text);
  const denied = code === 403 && status?.token !== undefined;
  return h('div', { role: 'alert', class: 'card' }, empty(FAILURES.get(code) ?? 'This page could not be loaded',
    withCode(error instanceof Error ? error.message : String(error)),
    isOutage(error) && 'The page will load by itself when the ledger is back.',
    h('p', { class: 'actions' },
      ![400, 403, 404].includes(code) && button('Try again', () => route.go({}), { id: 'retry' }),
      code === 400 && link('Clear the time and filters', route.to(route.page, { ...NO_TIME, ...NO_PIN, tz: undefined, ...route.pick([route.page]) })),
      code === 404 && subject !== undefined && link('Search for it', route.to('search', { text: subject })),
      denied && link('Show what this token may see', route.to('overview', { cluster: undefined })),
      denied && button('Use another token', signOut),
      button('Go back', () => history.back()))));
}
