// Small pieces that the pages share.

/** @import {Books, Query, Rows} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {View} from './view.js' */
import { amountOf, describe, partOf, percent, resourceName, resourcesIn } from './amounts.js';
import { getCSV, Refusal } from './api.js';
import { button, fill, h, place } from './dom.js';

/** @param {Child} title @param {Child} about @param {...Child} actions */
export function heading(title, about, ...actions) {
  return h('div', { class: 'heading' }, h('div', {}, h('h1', {}, title), h('p', { class: 'muted' }, about)),
    h('div', { class: 'actions' }, ...actions));
}

/** @param {string} title @param {Child[]} actions @param {...Child} content */
export function card(title, actions, ...content) {
  return h('section', { class: 'card' }, h('header', {}, h('h2', {}, title), h('div', { class: 'actions' }, ...actions)), ...content);
}

/** @param {string} title @param {...Child} advice */
export function empty(title, ...advice) {
  return h('div', { class: 'empty' }, h('h2', {}, title), ...advice.map((part) => (typeof part === 'string' ? h('p', {}, part) : part)));
}

/** A part that is too large or too slow to answer spoils only its own card. @param {string} title @param {() => Promise<Child>} render */
export async function orFailure(title, render) {
  try {
    return await render();
  } catch (error) {
    if (!(error instanceof Refusal) || ![422, 504].includes(error.status)) throw error;
    return card(title, [], h('div', { class: 'failure', role: 'alert' }, withCode(error.message)));
  }
}

/** The server's messages put commands in backticks. @param {string} text */
export function withCode(text) {
  return h('p', {}, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h('code', {}, part) : part)));
}

/** @param {string} text @param {'plain' | 'good' | 'warn' | 'bad'} tone */
export function badge(text, tone = 'plain') {
  return h('span', { class: `badge ${tone}` }, text);
}

/** @param {string} name @param {string} value @param {string} note @param {string} [href] */
export function tile(name, value, note, href) {
  return h(href ? 'a' : 'div', { class: 'tile', href }, h('span', {}, name), h('b', {}, value), h('small', {}, note));
}

/** What a tile says in place of a share of capacity. @param {View} view */
export function noCapacity(view) {
  if (view.ofTeams) return '';
  return view.mixed ? 'not all capacity is reported' : 'capacity not reported';
}

/** @param {...Child} all */
export function tiles(...all) {
  return h('div', { class: 'tiles' }, ...all);
}

/** Those with no value are left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  return h('dl', { class: 'facts' }, ...pairs.map(([name, value]) => !!value && h('div', {}, h('dt', {}, name), h('dd', {}, value))));
}

/** A bar that repeats a figure beside it. @param {number} fraction @param {number} reserved */
export function bar(fraction, reserved = 0) {
  return h('span', { class: fraction > 1 ? 'bar over' : 'bar', 'aria-hidden': 'true' },
    fraction > 0 && place(h('i'), { width: fraction }), reserved > 0 && place(h('i', { class: 'reserved' }), { width: Math.min(reserved, 1 - fraction) }));
}

/** @param {number} fraction */
export function share(fraction) {
  return h('span', { class: 'share' }, bar(fraction), h('span', {}, percent(fraction)));
}

/**
 * A bar for each resource: allocated, and then reserved, against capacity.
 * @param {Books} books @param {boolean} reported whether its capacity is known, be it zero
 */
export function meters(books, reported) {
  if (!reported) {
    const held = describe(books.allocated);
    return h('div', { class: 'meters' }, held !== '' && h('p', {}, 'Allocated ', h('b', {}, held)),
      h('p', { class: 'muted' }, held ? 'No capacity is reported.' : 'No capacity, and nothing allocated.'));
  }
  return h('div', { class: 'meters' }, ...resourcesIn([books.capacity, books.allocated, books.reserved]).map((resource) => {
    const [capacity, allocated, reserved] = [books.capacity, books.allocated, books.reserved].map((book) => amountOf(book, resource));
    return h('div', { class: 'meter' }, h('span', {}, resourceName(resource)),
      h('span', { class: 'muted' }, partOf(resource, allocated, capacity)), h('b', {}, capacity ? percent(allocated / capacity) : '–'),
      capacity ? bar(allocated / capacity, reserved / capacity) : bar(0));
  }));
}

/**
 * Links that each set one parameter.
 * @param {View} view @param {string} name @param {string} about @param {[value: string, text: string][]} options @param {string} chosen
 */
export function choices(view, name, about, options, chosen) {
  return h('nav', { class: 'choices', 'aria-label': about }, ...options.map(([value, text], i) =>
    h('a', { id: `${name}-${i}`, href: view.route.with({ [name]: value || undefined }), 'aria-current': value === chosen && 'true' }, text)));
}

/** The resource that the address asks for, if it is one of these, and the links to the others. @param {View} view @param {string[]} resources */
export function resourceChoice(view, resources) {
  const resource = resources.find((name) => name === view.route.get('resource')) ?? resources[0];
  const links = resources.length > 1 && choices(view, 'resource', 'Resource', resources.map((name) => [name, resourceName(name)]), resource);
  return { resource, links };
}

/** A button whose work takes a while, and which says so if that fails. @param {string} text @param {string} id @param {() => Promise<void>} work */
export function slowButton(text, id, work) {
  const failure = h('span', { class: 'failure', role: 'alert' });
  return h('span', { class: 'actions' }, failure, button(text, async (pressed) => {
    if (pressed.ariaDisabled) return;
    [pressed.ariaDisabled, failure.textContent] = ['true', ''];
    await work().catch((/** @type {Error} */ error) => fill(failure, error.message));
    pressed.ariaDisabled = null;
  }, { id }));
}

/** @param {View} view @param {keyof Rows} report @param {Query} query */
export function download(view, report, query) {
  return slowButton('Download CSV', `download-${report}`, async () => {
    const href = URL.createObjectURL(await getCSV(report, view.query(query)));
    h('a', { href, download: `${report.replace('/', '-')}-as-of-${view.sequence}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
