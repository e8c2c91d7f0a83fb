// Calls the ledger, with the token of this browser tab if it has one.

/** @import {Query, Result, Rows, Status} from './types.js' */
import { changed } from './route.js';

const TOKEN_KEY = 'allocledger.token';

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

/** @param {string} name @param {Query} query @param {string} accept @param {AbortSignal} [signal] */
async function call(name, query, accept, signal) {
  const headers = new Headers({ Accept: accept });
  if (token.get()) headers.set('Authorization', `Bearer ${token.get()}`);
  const response = await fetch(`v1/${name}?${changed(new URLSearchParams(), query)}`, { headers, signal }).catch(() => {
    throw new Refusal(0, `Nothing answers at ${location.host}. Is \`allocledger serve\` still running?`);
  });
  if (response.ok) return response;
  /** @type {{detail?: string}} */
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status} ${response.statusText}.`);
}

/**
 * Keeps the digits of a number that is too large for a double, so that an event is shown as it was sent.
 * @param {string} _key @param {unknown} value @param {{source?: string}} [context]
 */
function keepDigits(_key, value, context) {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (context?.source ?? value) : value;
}

/**
 * @template {keyof Rows} Name
 * @param {Name} name @param {Query} query @param {AbortSignal} signal
 * @returns {Promise<Result<Rows[Name]>>}
 */
export async function getReport(name, query, signal) {
  const response = await call(name, query, 'application/json', signal);
  return JSON.parse(await response.text(), name === 'history' ? keepDigits : undefined);
}

/** @param {AbortSignal} [signal] @returns {Promise<Status>} */
export async function getStatus(signal) {
  return (await call('status', {}, 'application/json', signal)).json();
}

/** The server writes the file, so it is exact and the same as the command line's. @param {keyof Rows} name @param {Query} query */
export async function getCSV(name, query) {
  return (await call(name, query, 'text/csv')).blob();
}
