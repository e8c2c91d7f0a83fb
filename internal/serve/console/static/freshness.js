// Whether the page that is shown is current, and what the console says if it is not.

/** @import {Status} from './types.js' */
/** @import {View} from './view.js' */
import { plural } from './amounts.js';
import { Refusal } from './api.js';
import { button, h } from './dom.js';
import { NO_PIN } from './route.js';
import { MINUTE } from './time.js';

/** Figures that grow with the clock pass as current for this long. */
const LONGEST_FRESH = MINUTE;

/** Why showing the address again would give something else, or "". @param {View} view @param {Status} status */
export function whyStale(view, status) {
  const newer = status.sequence - view.status.sequence;
  if (!view.pinned && newer > 0) return `There ${newer === 1 ? 'is' : 'are'} ${plural(newer, 'newer record')}.`;
  if (!view.pinned && status.head_hash !== view.status.head_hash) return 'The ledger has been replaced.';
  return view.moving && !view.frozen && Date.now() - view.askedAt > LONGEST_FRESH ? `This page counts up to ${view.clock.show(view.now)}.` : '';
}

/** What an address that is pinned leaves out, or "". @param {View} view @param {Status} status */
function whyEarlier(view, status) {
  const later = view.pinned ? status.sequence - Number(view.sequence) : 0;
  const reasons = [
    later > 0 && `as of sequence ${view.sequence}, without the ${plural(later, 'record')} since`,
    view.frozen && view.moving && `counted up to ${view.clock.show(view.now)}`,
  ];
  return reasons.filter(Boolean).join(', ');
}

/** Whether replacing the page would take something out of the reader's hands. */
export function isInUse() {
  const edited = [...document.querySelectorAll(':is(main, #timebar) input')]
    .some((input) => input instanceof HTMLInputElement && input.value !== input.defaultValue);
  const selected = getSelection()?.type === 'Range' && !(document.activeElement instanceof HTMLInputElement);
  return edited || selected || document.querySelector(':is(select:open, main :focus-visible:not([id]), .tip:not([hidden]), [aria-disabled])') !== null;
}

/** @param {View | undefined} view @param {Status | undefined} status @param {boolean} refreshing */
export function health(view, status, refreshing) {
  /** @param {string} tone @param {string} text */
  const light = (tone, text) => h('span', { class: `light ${tone}`, title: status && `allocledger ${status.version}` }, text);
  if (!status) return light('bad', 'Not connected');
  if (status.problems.length > 0 || status.lag === undefined) return light('bad', 'Needs attention');
  if (refreshing) return light('', 'Updating');
  if (view && whyStale(view, status)) return light('warn', 'Out of date');
  if (view && whyEarlier(view, status)) return light('', 'Pinned');
  if (status.lag > 0) return light('warn', `${plural(status.lag, 'record')} behind`);
  return light('good', view ? 'Up to date' : 'Connected');
}

/** Floats over a page that has fallen behind, wherever it is scrolled to. @param {View} view @param {Status | undefined} status @param {unknown} error */
export function notice(view, status, error) {
  if (!status) {
    const why = error instanceof Refusal && error.status !== 0 ? `The ledger cannot answer: ${error.message}.` : 'The ledger does not answer.';
    return h('p', { class: 'bad' }, `${why} This page is from ${view.clock.show(view.askedAt)}.`);
  }
  const why = whyStale(view, status);
  return why !== '' && h('p', { class: 'warn' }, why, button('Refresh', () => view.route.go({}), { id: 'refresh' }));
}

/** @param {View | undefined} view @param {Status} status */
export function banners(view, status) {
  const why = view && whyEarlier(view, status);
  return [
    ...status.problems.map((problem) => h('p', { class: 'banner bad', role: 'alert' }, problem)),
    !!why && h('p', { class: 'banner' }, `${view.page.title} ${why}. `, h('a', { href: view.route.with(NO_PIN) }, 'Show the latest')),
  ];
}
