// All that a view shows follows from its address: #/PAGE?PARAMETERS, named as the API names them. One is the console's own:
// pin=SEQUENCE@TIME is as-of and now for one page, which links do not take along.

/** @import {Query} from './types.js' */

const TIME_PARAMETERS = ['at', 'from', 'to', 'month'];

/** What a link takes along from one page to another. */
const CARRIED = ['cluster', ...TIME_PARAMETERS, 'tz', 'as-of', 'now'];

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
    goTo(this.with(changes));
  }
}

/** Going to the address that is shown shows it anew. @param {string} hash */
export function goTo(hash) {
  if (new Route(hash).with({}) === new Route(location.hash).with({})) dispatchEvent(new HashChangeEvent('hashchange'));
  else location.hash = hash;
}

/** @param {string} page @param {URLSearchParams} params */
function address(page, params) {
  const query = params.toString().replaceAll('%3A', ':').replaceAll('%2F', '/').replaceAll('%40', '@');
  return `#/${page}${query && '?'}${query}`;
}

/** Changes that take every time out of an address. @type {Query} */
export const NO_TIME = Object.fromEntries(TIME_PARAMETERS.map((name) => [name, undefined]));

/** The same for every pin. @type {Query} */
export const NO_PIN = { 'as-of': undefined, now: undefined, pin: undefined };
