// What the reader had done to a page, so that Back and a refresh find it as it was left.

import { byId } from './dom.js';

/**
 * @typedef {object} Memory
 * @property {Map<string, number>} rows  How many of each list were shown.
 * @property {Map<number, boolean>} open  The records that were opened or closed, by sequence.
 * @property {number} [top]  How far the page was scrolled.
 * @property {[left: number, top: number][]} [tables]  The same for each table.
 */

/** @type {Map<unknown, Memory>} */
const entries = new Map();
history.scrollRestoration = 'manual';

/** That of the browser's current history entry. */
export function memoryOfEntry() {
  if (!entries.has(history.state)) history.replaceState(Math.random(), '');
  const memory = entries.get(history.state) ?? { rows: new Map(), open: new Map() };
  entries.set(history.state, memory);
  return memory;
}

/**
 * Replaces the page, and then puts the scroll position and the focus where they belong.
 * @param {Memory | undefined} left @param {Memory} entered @param {boolean} moved whether it is another kind of page @param {() => void} replace
 */
export function keepingPlace(left, entered, moved, replace) {
  const main = byId('main'), focused = document.activeElement, top = scrollY;
  const tables = () => [...main.querySelectorAll('.scroll')];
  if (left) [left.top, left.tables] = [top, tables().map((table) => [table.scrollLeft, table.scrollTop])];
  replace();
  scrollTo(0, entered.top ?? (moved ? 0 : top));
  tables().forEach((table, i) => table.scrollTo(...(entered.tables?.[i] ?? [0, 0])));
  /** @type {HTMLElement | null} */
  const next = main.querySelector('[autofocus]') ?? (moved ? main : document.getElementById(focused?.id ?? ''));
  next?.focus({ preventScroll: true });
  if (left === entered && next instanceof HTMLInputElement && focused instanceof HTMLInputElement) {
    next.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}
