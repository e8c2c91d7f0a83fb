// Works out which instant, window and sequence an address means, so that all parts of a page answer the same question.

/** @import {Query, Rows, Span, Status} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {Route} from './route.js' */
import { getReport } from './api.js';
import { findActivity, isIdle } from './activity.js';
import { Clock, DAY, HOUR, iso, windowOf } from './time.js';

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {'instant' | 'window' | 'log'} time  What its time control sets. A log's window is open at both ends until set.
 * @property {boolean} [whole]  It is about one thing's whole life, so it opens at the end of the data.
 * @property {string} [under]  The page that stands for it in the navigation.
 * @property {(view: View) => Promise<Child[]>} render
 */

export class View {
  /** @param {Route} route @param {Status} status @param {AbortSignal} signal */
  constructor(route, status, signal) {
    this.route = route;
    this.status = status;
    this.signal = signal;
    this.sequence = route.get('as-of') ?? String(status.sequence);
    this.clusters = status.clusters.filter(({ cluster }) => cluster === (route.get('cluster') ?? cluster));
    /** Whether rows must say which cluster they are from. */
    this.mixed = this.clusters.filter((cluster) => cluster.last_time).length > 1;
    const times = this.clusters.flatMap((cluster) => [cluster.first_time ?? [], cluster.last_time ?? []].flat().map(Date.parse));
    /** From the first event to the last. @type {Span | undefined} */
    this.data = times.length > 0 ? { from: Math.min(...times), to: Math.max(...times) } : undefined;
    /** Whether the data ended so long ago that "now" would show nothing of it. */
    this.past = this.data !== undefined && this.data.to < Date.now() - DAY;
    this.clock = new Clock('UTC');
    this.at = 0;
    /** Why the instant is what it is. @type {'given' | 'now' | 'last' | 'busiest'} */
    this.chosen = 'given';
    /** @type {Span} */
    this.window = { from: 0, to: 0 };
  }

  /** @param {Query} query @returns {Query} */
  query(query) {
    return { cluster: this.route.get('cluster'), tz: this.route.get('tz'), 'as-of': this.sequence, ...query };
  }

  /**
   * @template {keyof Rows} Name
   * @param {Name} name @param {Query} query
   */
  ask(name, query) {
    return getReport(name, this.query(query), this.signal);
  }

  /** @param {Page} page */
  async resolve(page) {
    const at = this.route.get('at');
    this.chosen = at && at !== 'now' ? 'given' : this.past && !at ? 'last' : 'now';
    const state = await this.ask('labels', { at: this.chosen === 'last' && this.data ? iso(this.data.to) : at });
    this.at = Date.parse(state.at);
    this.clock = new Clock(this.route.get('tz') ?? 'UTC');
    this.window = await this.#resolveWindow(page);
    if (this.chosen === 'last' && page.time === 'instant' && !page.whole && isIdle(state.rows)) await this.#moveToActivity();
  }

  /** @param {Page} page @returns {Promise<Span>} */
  async #resolveWindow(page) {
    const given = this.route.pick(['from', 'to', 'month']);
    if (Object.values(given).flat().length > 0) {
      const { from, to } = await this.ask('usage', given);
      const window = { from: Date.parse(from), to: Date.parse(to) };
      if (page.time !== 'instant') return window;
      // Someone who comes from March's usage wants to see the cluster in March.
      const closed = this.route.get('to') ?? this.route.get('month');
      if (closed && window.to < this.at && !this.route.get('at') && !page.whole) [this.at, this.chosen] = [window.to - 1, 'given'];
      if (window.from <= this.at && (this.at <= window.to || !closed)) return window;
    }
    return this.#windowAround(this.at);
  }

  /** All of the data if it is over, and else the last week; either way, it holds the instant. @param {number} at */
  #windowAround(at) {
    const { data } = this;
    if (data && this.past && data.from <= at && at <= data.to && data.from < data.to) return data;
    const from = Math.max(at - 7 * DAY, data?.from ?? 0);
    return { from: from < at ? from : at - HOUR, to: at };
  }

  /** An imported log ends with all of its jobs over, so its last instant says little. */
  async #moveToActivity() {
    const activity = await findActivity(this);
    if (!activity) return;
    [this.at, this.chosen] = [activity.at, 'busiest'];
    if (!this.route.get('from')) this.window = activity.window;
  }

  /** The bounds of a log: those of the address, or else up to its instant, or else none. @returns {Query} */
  logWindow() {
    const { route } = this;
    if (route.get('month')) return windowOf(this.window);
    const upToInstant = route.get('at') && !route.get('from') ? iso(this.at + 1) : undefined;
    return { from: route.get('from') && iso(this.window.from), to: route.get('to') ? iso(this.window.to) : upToInstant };
  }

  /** The times of a page, as absolute parameters. @param {Page} page @returns {Query} */
  times(page) {
    const times = {
      instant: { at: iso(this.at), ...(page.whole ? {} : windowOf(this.window)) },
      window: { at: undefined, ...windowOf(this.window) },
      log: { at: undefined, month: undefined, ...this.logWindow() },
    };
    return times[page.time];
  }

  /** An address that will always show the same, so its window stops now: what still runs would add to it. @param {Page} page */
  permanentAddress(page) {
    const now = Date.now(), growing = page.time === 'window' && this.window.from < now && now < this.window.to;
    return this.route.with({ ...this.times(page), ...(growing && { to: iso(now) }), 'as-of': this.sequence });
  }
}
