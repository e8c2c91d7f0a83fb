// Works out which instant, window, sequence and "now" an address means, so that all parts of a page answer the same question.

/** @import {Query, Rows, Span, Status} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {Memory} from './memory.js' */
/** @import {Route} from './route.js' */
import { findActivity, isIdle } from './activity.js';
import { isNothing } from './amounts.js';
import { getReport } from './api.js';
import { Clock, DAY, HOUR, iso, windowOf } from './time.js';

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {'instant' | 'window' | 'month' | 'log' | 'none'} time  What its time control sets. A month is of the billing zone,
 *   and a log's window is open at both ends until set.
 * @property {boolean} [monthly]  Its window is a month unless another is given.
 * @property {boolean} [whole]  It is about one thing's whole life, so it opens at the end of the data.
 * @property {boolean} [forTeams]  A team's token may see it.
 * @property {string[]} [filters]
 * @property {string} [under]  The page that stands for it in the navigation.
 * @property {(view: View) => Promise<Child[]>} render
 */

export class View {
  /** The server's clock at the first answer, which every later question is held to. @type {string | undefined} */
  #now;

  /** @param {Route} route @param {Page} page @param {Status} status @param {Memory} memory @param {AbortSignal} signal */
  constructor(route, page, status, memory, signal) {
    this.route = route;
    this.page = page;
    this.status = status;
    this.memory = memory;
    this.signal = signal;
    const [sequence, now] = route.get('pin')?.split('@') ?? [route.get('as-of'), route.get('now')];
    this.sequence = sequence ?? String(status.sequence);
    this.#now = now;
    /** Whether the address fixes the sequence, and whether it fixes "now". */
    this.pinned = sequence !== undefined;
    this.frozen = now !== undefined;
    this.askedAt = Date.now();
    this.ofTeams = status.token?.teams !== undefined;
    this.zone = page.time === 'month' ? status.billing_zone : route.get('tz');
    this.clusters = status.clusters.filter(({ cluster, last_time }) => last_time && cluster === (route.get('cluster') ?? cluster));
    /** Whether rows must say which cluster they are from. */
    this.mixed = this.clusters.length > 1;
    const times = this.clusters.flatMap((cluster) => [cluster.first_time ?? [], cluster.last_time ?? []].flat().map(Date.parse));
    /** From the first event to the last. @type {Span | undefined} */
    this.data = times.length > 0 ? { from: Math.min(...times), to: Math.max(...times) } : undefined;

    // resolve sets the rest.
    this.resolved = false;
    this.clock = new Clock('UTC');
    this.now = 0;
    /** After a day with no event, the data is past if nothing is running, and silent if something is. */
    this.past = false;
    this.silent = false;
    this.at = 0;
    /** Why the instant is what it is. @type {'given' | 'now' | 'last' | 'seen' | 'busiest'} */
    this.chosen = 'given';
    /** @type {Span} */
    this.window = { from: 0, to: 0 };
    this.month = '';
  }

  /** Whether its figures change with the clock alone. */
  get moving() {
    const { time } = this.page;
    return this.resolved && (time === 'instant' ? this.chosen === 'now' : (time === 'window' || time === 'month') && this.window.to >= this.now);
  }

  /** @param {Query} query @returns {Query} */
  query(query) {
    return { cluster: this.route.get('cluster'), tz: this.zone, 'as-of': this.sequence, now: this.#now, ...query };
  }

  /**
   * @template {keyof Rows} Name
   * @param {Name} name @param {Query} query
   */
  ask(name, query) {
    return getReport(name, this.query(query), this.signal);
  }

  /** The page's filters, as the address gives them. */
  filters() {
    return this.route.pick(this.page.filters ?? []);
  }

  /** The address of a page about something that this one names. If this one is of an earlier sequence, so is that. @param {string} page @param {Query} query */
  related(page, query) {
    return this.route.get('pin') && Number(this.sequence) < this.status.sequence ? this.detail(page, query) : this.route.to(page, query);
  }

  /** The address of what a figure is made of, which must count the same records up to the same time. @param {string} page @param {Query} query */
  detail(page, query, sequence = this.sequence) {
    return this.route.to(page, { pin: `${sequence}@${this.#now}`, ...query });
  }

  async resolve() {
    const present = await this.ask('usage', { from: '-1s', to: 'now' });
    this.now = Date.parse(present.to);
    this.#now = iso(this.now);
    this.clock = new Clock((this.zone = present.zone));
    if (this.ofTeams) await this.#findTeamsData();
    const idle = present.rows.every((row) => [row.allocated_seconds, row.reserved_seconds, row.pending_seconds].every(isNothing));
    const old = this.data !== undefined && this.data.to < this.now - DAY;
    [this.past, this.silent] = [old && idle, old && !idle];

    await this.#resolveInstant();
    this.window = await this.#resolveWindow();
    if (idle && this.page.time === 'instant' && !this.page.whole && !this.ofTeams && !this.route.get('at') && this.chosen !== 'given') {
      await this.#moveToActivity();
    }
    this.resolved = true;
  }

  /** The status tells a team of no cluster. */
  async #findTeamsData() {
    const { from, to, rows } = await this.ask('usage', { by: 'cluster' });
    [this.data, this.mixed] = [{ from: Date.parse(from), to: Date.parse(to) }, rows.length > 1];
  }

  async #resolveInstant() {
    const at = this.route.get('at');
    if (at && at !== 'now') { // Only the server reads times, and this is the cheapest question that any token may ask.
      [this.at, this.chosen] = [Date.parse((await this.ask('containers', { at, container: '-' })).at), 'given'];
    } else {
      [this.at, this.chosen] = this.past && this.data && !at ? [this.data.to, 'last'] : [this.now, 'now'];
    }
  }

  /** @returns {Promise<Span>} */
  async #resolveWindow() {
    const { route, page } = this;
    /** @param {Query} query */
    const read = (query) => this.ask('usage', query).then(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) }));
    const times = route.pick(['from', 'to', 'month']), given = Object.values(times).flat().length > 0 ? await read(times) : undefined;
    if (page.time === 'month' || (page.monthly && !given)) {
      const latest = route.get('at') ? this.at : Math.min(this.now, (this.data?.to ?? Infinity) - 1);
      this.month = this.clock.month(given ? given.to - 1 : latest);
      return read({ month: this.month });
    }
    if (given && page.time !== 'instant') return given;
    if (given) {
      // Someone who comes from March's usage wants to see the cluster in March.
      const closed = route.get('to') ?? route.get('month');
      if (closed && given.to < this.at && !route.get('at') && !page.whole) [this.at, this.chosen] = [given.to - 1, 'given'];
      if (given.from <= this.at && (this.at <= given.to || !closed)) return given;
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

  /** What an imported file leaves open ends where the file does, and a log ends with its jobs over, so the end says little. */
  async #moveToActivity() {
    const [seen] = this.mixed ? [] : Object.values((await this.ask('labels', {})).last_seen ?? {}).map((taken) => Date.parse(taken) - 1);
    if (seen !== undefined && !await isIdle(this, seen)) {
      [this.at, this.chosen] = [seen, 'seen'];
      if (seen < this.window.from) this.window = this.#windowAround(seen);
    } else if (this.past && await isIdle(this, this.at)) {
      const activity = await findActivity(this);
      if (activity) [this.at, this.chosen] = [activity.at, 'busiest'];
      if (activity && !this.route.get('from')) this.window = activity.window;
    }
  }

  /** The bounds of a log: those of the address, or else up to its instant, or else none. @returns {Query} */
  logWindow() {
    const { route } = this;
    if (route.get('month')) return windowOf(this.window);
    const upToInstant = route.get('at') && !route.get('from') ? iso(this.at + 1) : undefined;
    return { from: route.get('from') && iso(this.window.from), to: route.get('to') ? iso(this.window.to) : upToInstant };
  }

  /** The page's times, as absolute parameters. @returns {Query} */
  times() {
    const times = {
      instant: { at: iso(this.at), ...(this.page.whole ? {} : windowOf(this.window)) },
      window: { at: undefined, ...windowOf(this.window) },
      month: { at: undefined, from: undefined, to: undefined, month: this.month },
      log: { at: undefined, month: undefined, ...this.logWindow() },
      none: {},
    };
    return times[this.page.time];
  }

  /** An address that will always show the same. */
  permanentAddress() {
    const unfinished = this.window.to >= this.now || this.page.time === 'month'; // A budget's forecast moves whatever the month.
    return this.route.with({ ...this.times(), 'as-of': this.sequence, now: unfinished ? this.#now : undefined, pin: undefined });
  }
}
