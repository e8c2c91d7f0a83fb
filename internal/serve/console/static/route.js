// All that a view shows follows from its address: #/PAGE?PARAMETERS, named as the API names them.

/** @import {Query} from './types.js' */

export const TIME_PARAMETERS = ['at', 'from', 'to', 'month'];

/** What a link takes along from one page to another. */
const CARRIED = ['cluster', ...TIME_PARAMETERS, 'tz', 'as-of'];

/** @param {URLSearchParams} params @param {Query} changes */
export function changed(params, changes) {
  const result = new URLSearchParams(params);
  for (const [name, value] of Object.entries(changes)) {
    result.delete(name);
    for (const one of [value ?? []].flat()) result.append(name, String(one));
  }
  return result;
}

export class Route {
  /** @param {string} hash */
  constructor(hash) {
    const [, page = '', query = ''] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
    this.page = page || 'overview';
    this.params = new URLSearchParams(query);
  }

  /** @param {string} name */
  get(name) {
    return this.params.get(name) || undefined;
  }

  /** @param {string[]} names @returns {Query} */
  pick(names) {
    return Object.fromEntries(names.map((name) => [name, this.params.getAll(name).filter(Boolean)]));
  }

  /** The address of this view with some parameters changed. @param {Query} changes */
  with(changes) {
    return address(this.page, changed(this.params, changes));
  }

  /** The address of another page at the same time. @param {string} page @param {Query} query */
  to(page, query = {}) {
    return address(page, changed(new URLSearchParams(), { ...this.pick(CARRIED), ...query }));
  }

  /** @param {Query} changes */
  go(changes) {
    location.hash = this.with(changes);
  }
}

/** @param {string} page @param {URLSearchParams} params */
function address(page, params) {
  const query = params.toString().replaceAll('%3A', ':').replaceAll('%2F', '/');
  return `#/${page}${query && '?'}${query}`;
}

/** Changes that take every time out of an address. @type {Query} */
export const NO_TIME = Object.fromEntries(TIME_PARAMETERS.map((name) => [name, undefined]));
