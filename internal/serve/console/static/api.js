// Calls the ledger, with the token of this browser tab if it has one.

/** @import {Query, Result, Rows, Status} from './types.js' */
import { changed } from './route.js';
import { SECOND } from './time.js';

const TOKEN_KEY = 'allocledger.token';
/** A server that takes longer over its status counts as frozen. */
const STATUS_PATIENCE = 10 * SECOND;
/** A browser opens six connections to a server, and the status must always get one. */
const MOST_REPORTS_AT_ONCE = 4;

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Whether the same question may be answered later. @param {unknown} error */
export function isOutage(error) {
  return error instanceof Refusal && [0, 502, 503].includes(error.status);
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
  let response, body;
  try {
    response = await fetch(`v1/${name}?${changed(new URLSearchParams(), query)}`, { headers, signal, cache: 'no-store' });
    body = await response.blob();
  } catch {
    throw new Refusal(0, `Nothing answers at ${location.host}. Is \`allocledger serve\` still running?`);
  }
  if (response.ok) return body;
  /** @type {{detail?: string}} */
  const problem = await body.text().then(JSON.parse).catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status} ${response.statusText}.`);
}

/** @type {(() => void)[]} */
const waiting = [];
let running = 0;

/** @param {() => Promise<Blob>} work */
async function inTurn(work) {
  if (++running > MOST_REPORTS_AT_ONCE) await new Promise((begin) => waiting.push(() => begin(undefined)));
  return work().finally(() => {
    running--;
    waiting.shift()?.();
  });
}

const MONEY_FIELDS = ['amount', 'total', 'adjustments', 'price', 'preempted_price', 'seconds', 'quantity', 'spent', 'remaining', 'forecast'];
const plain = new Intl.NumberFormat('en', { useGrouping: false, maximumFractionDigits: 12 });

/**
 * Keeps as text the numbers whose every digit is shown: those of bills, and those of an event that are too large for a double.
 * @param {string} report @returns {((key: string, value: unknown, context?: {source?: string}) => unknown) | undefined}
 */
function keepingDigits(report) {
  const ofMoney = /^(bill|statement|budgets)/.test(report);
  if (!ofMoney && report !== 'history') return undefined;
  return (key, value, context) => (typeof value === 'number' && (ofMoney ? MONEY_FIELDS.includes(key) : Math.abs(value) > Number.MAX_SAFE_INTEGER)
    ? (context?.source ?? plain.format(value)) : value);
}

/**
 * @template {keyof Rows} Name
 * @param {Name} name @param {Query} query @param {AbortSignal} signal
 * @returns {Promise<Result<Rows[Name]>>}
 */
export async function getReport(name, query, signal) {
  const body = await inTurn(() => call(name, query, 'application/json', signal));
  return JSON.parse(await body.text(), keepingDigits(name));
}

/** @param {AbortSignal} [signal] @returns {Promise<Status>} */
export async function getStatus(signal) {
  const patience = AbortSignal.timeout(STATUS_PATIENCE);
  return JSON.parse(await (await call('status', {}, 'application/json', signal ? AbortSignal.any([signal, patience]) : patience)).text());
}

/** The server writes the file, so it is exact and the same as the command line's. @param {keyof Rows} name @param {Query} query */
export function getCSV(name, query) {
  return call(name, query, 'text/csv');
}
