// What the console says in place of a page, or above one.

/** @import {Status} from './types.js' */
/** @import {Route} from './route.js' */
/** @import {Page, View} from './view.js' */
import { plural } from './amounts.js';
import { Refusal, token } from './api.js';
import { button, form, h } from './dom.js';
import { empty } from './parts.js';
import { NO_TIME } from './route.js';

/** @param {Status | undefined} status */
export function health(status) {
  if (!status) return h('span', { class: 'light' }, 'Not connected');
  if (status.problems.length > 0 || status.lag === undefined) return h('span', { class: 'light bad' }, 'Needs attention');
  if (status.lag > 0) return h('span', { class: 'light warn' }, `${plural(status.lag, 'record')} behind`);
  return h('span', { class: 'light good', title: `allocledger ${status.version}, at sequence ${status.sequence}` }, 'Up to date');
}

/** @param {View} view @param {Page} page */
export function banners({ route, status, sequence }, page) {
  const later = status.sequence - Number(sequence);
  return [
    ...status.problems.map((problem) => h('p', { class: 'banner bad', role: 'alert' }, problem)),
    later > 0 && h('p', { class: 'banner' }, `${page.title} as of sequence ${sequence}, without the ${plural(later, 'record')} since. `,
      h('a', { href: route.with({ 'as-of': undefined }) }, 'Show the latest')),
  ];
}

/** "At 2026-03-10 03:12:00 UTC", and why then if the console chose it. @param {View} view */
export function atInstant({ at, clock, chosen }) {
  const why = { given: '', now: ', which is now', last: ', the time of the last event', busiest: ', in the busiest part of the data' };
  return `At ${clock.show(at, chosen === 'given')} ${clock.zone}${why[chosen]}`;
}

/** @param {View} view */
export function overWindow({ window, clock }) {
  return `From ${clock.showSpan(window)} ${clock.zone}`;
}

export function welcome() {
  return empty('Nothing has been recorded yet', 'Import a scheduler’s log or follow a live cluster, and this page will fill in by itself.',
    h('pre', {}, 'allocledger import resourcemanager.log --cluster prod\nallocledger collect kubernetes --cluster prod'));
}

/** @param {unknown} error @param {Route} route @param {() => void} retry */
export function failure(error, route, retry) {
  const status = error instanceof Refusal ? error.status : undefined;
  const detail = error instanceof Error ? error.message : String(error);
  if (status === 401 || (status === 403 && token.get())) return tokenForm(detail, retry);
  const title = new Map([[0, 'The ledger does not answer'], [400, 'That cannot be answered as asked'], [404, 'Not found']]).get(status ?? -1);
  const bare = { ...NO_TIME, tz: undefined, 'as-of': undefined, ...route.pick([route.page]) };
  return h('div', { role: 'alert', class: 'card' }, empty(title ?? 'This page could not be loaded', withCode(detail),
    h('p', { class: 'actions' }, status !== 400 && button('Try again', retry, { id: 'retry' }), button('Go back', () => history.back()),
      status === 400 && h('a', { class: 'button', href: route.to(route.page, bare) }, 'Clear the time and filters'))));
}

/** The server's messages put commands in backticks. @param {string} text */
function withCode(text) {
  return h('p', {}, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h('code', {}, part) : part)));
}

/** @param {string} refusal @param {() => void} retry */
function tokenForm(refusal, retry) {
  const refused = token.get() !== null;
  token.forget();
  const input = h('input', { id: 'token', type: 'password', 'aria-label': 'Token', required: true, size: 36, autofocus: true,
    pattern: '\\s*[!-~]+\\s*', title: 'A token has only ASCII letters, digits and punctuation' });
  const signIn = () => {
    token.set(input.value.trim());
    retry();
  };
  return h('div', { class: 'card' }, empty('This ledger needs a token', 'It is kept in this tab only, until you close it.',
    refused && h('p', { class: 'failure', role: 'alert' }, `That token was refused: ${refusal}`),
    form({ class: 'joined' }, signIn, input, h('button', {}, 'Continue'))));
}
