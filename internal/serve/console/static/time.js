// Instants as a zone's clocks show them. Reading a time is left to the server, which knows every form of one.

/** @import {Span} from './types.js' */

export const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Round lengths of time, shortest first. */
export const INTERVALS = [
  ...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND), ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 7, 14].map((n) => n * DAY),
];

/** @param {number} instant */
export function iso(instant) {
  return new Date(instant).toISOString().replace('.000Z', 'Z');
}

/** @param {Span} span */
export function windowOf(span) {
  return { from: iso(span.from), to: iso(span.to), month: undefined };
}

/** @param {string} month such as 2026-03 @param {number} later may be negative */
export function monthAfter(month, later) {
  const first = new Date(month);
  return new Date(first.setUTCMonth(first.getUTCMonth() + later)).toISOString().slice(0, 7);
}

/** "3 h 12 min". @param {number} length */
export function duration(length) {
  /** @type {[number, string][]} */
  const units = [[DAY, 'd'], [HOUR, 'h'], [MINUTE, 'min'], [SECOND, 's']];
  const first = units.findIndex(([size]) => length >= size);
  if (first < 0) return `${length} ms`;
  return units.slice(first, first + 2).flatMap(([size, name], i) => {
    const count = Math.floor((i === 0 ? length : length % units[first][0]) / size);
    return count > 0 ? [`${count} ${name}`] : [];
  }).join(' ');
}

export class Clock {
  #format;

  /** @param {string} zone */
  constructor(zone) {
    this.zone = zone;
    this.#format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  }

  /** @param {number} instant */
  #offset(instant) {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(instant)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND);
  }

  /** A date whose UTC fields are what the zone's clocks show. @param {number} instant */
  #wall(instant) {
    return new Date(instant + this.#offset(instant));
  }

  /** The offset, where the clocks show the same time twice. @param {number} instant */
  #suffix(instant) {
    const own = this.#offset(instant);
    const twice = [instant - DAY, instant + DAY].map((near) => this.#offset(near))
      .some((other) => other !== own && this.#offset(instant + own - other) === other);
    return twice ? (own < 0 ? '-' : '+') + new Date(Math.abs(own)).toISOString().slice(11, 16) : '';
  }

  /** The instant at which the clocks show what a date's UTC fields do. @param {number} wall */
  #instant(wall) {
    return wall - this.#offset(wall - this.#offset(wall));
  }

  /** "2026-03-10 03:12:00", with any milliseconds if exact. @param {number | string} time */
  show(time, exact = false) {
    const instant = new Date(time).getTime(), text = this.#wall(instant).toISOString().replace('T', ' ');
    return text.slice(0, exact && !text.endsWith('.000Z') ? 23 : 19) + this.#suffix(instant);
  }

  /** @param {Span} span */
  showSpan(span) {
    const [from, to] = [this.show(span.from), this.show(span.to)];
    const end = [from, to].every((text) => text.slice(16, 19) === ':00') ? 16 : 19;
    return `${from.slice(0, end)}${from.slice(19)} to ${to.slice(from.slice(0, 10) === to.slice(0, 10) ? 11 : 0, end)}${to.slice(19)}`;
  }

  /** "2026-03". @param {number} instant */
  month(instant) {
    return this.#wall(instant).toISOString().slice(0, 7);
  }

  /** @param {string} month */
  startOf(month) {
    return this.#instant(Date.parse(month));
  }

  /** Round times for an axis. @param {Span} span @param {number} most */
  ticks(span, most = 8) {
    const [first, last] = [this.#wall(span.from), this.#wall(span.to)];
    const least = (span.to - span.from) / most;
    const interval = INTERVALS.find((length) => length >= least);
    const walls = interval ? multiples(first, last, interval) : monthStarts(first, last, Math.ceil(least / (30 * DAY)));
    return walls.map((wall) => {
      const date = new Date(wall), month = MONTHS[date.getUTCMonth()];
      const day = interval ? `${date.getUTCDate()} ${month}` : `${month} ${date.getUTCFullYear()}`;
      const text = wall % DAY === 0 ? day : date.toISOString().slice(11, (interval ?? 0) < MINUTE ? 19 : 16);
      return { instant: this.#instant(wall), text };
    });
  }
}

/** @param {Date} first @param {Date} last @param {number} interval */
function multiples(first, last, interval) {
  const walls = [];
  for (let wall = Math.ceil(first.getTime() / interval) * interval; wall <= last.getTime(); wall += interval) walls.push(wall);
  return walls;
}

/** @param {Date} first @param {Date} last @param {number} least */
function monthStarts(first, last, least) {
  const every = [1, 2, 3, 6].find((months) => months >= least) ?? 12 * Math.ceil(least / 12);
  const walls = [];
  for (let month = 0, wall = 0; (wall = Date.UTC(first.getUTCFullYear(), month)) <= last.getTime(); month += every) {
    if (wall >= first.getTime()) walls.push(wall);
  }
  return walls;
}
