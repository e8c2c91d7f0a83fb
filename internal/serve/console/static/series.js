// Loads usage step by step, and shapes it for a chart.

/** @import {Query, Span, Usage} from './types.js' */
/** @import {View} from './view.js' */
import { amountOf } from './amounts.js';
import { DAY, HOUR, INTERVALS, MINUTE, windowOf } from './time.js';

/** There are this many colours. */
export const MOST_GROUPS = 8;
const MOST_SLICES = 30;

/**
 * @typedef {{name: string, colour: string, values: number[]}} Layer  Each value is the average over a step.
 * @typedef {{resource: string, steps: Span[], layers: Layer[], capacity: number[]}} Series
 */

/** @param {View} view @param {Span} span @param {Query} query @returns {Promise<Usage[]>} */
export async function loadSteps(view, span, query) {
  const length = span.to - span.from;
  if (length > 12 * HOUR) {
    const step = length <= 16 * DAY ? 'hour' : length <= 400 * DAY ? 'day' : length <= 2500 * DAY ? 'week' : 'month';
    return (await view.ask('usage', { ...query, ...windowOf(span), step })).rows;
  }
  const interval = INTERVALS.find((candidate) => candidate * MOST_SLICES >= length) ?? HOUR;
  if (interval >= MINUTE) return (await view.ask('usage', { ...query, ...windowOf(span), step: `${interval / MINUTE}m` })).rows;
  // The API has no shorter step, so such a window is asked for slice by slice, with every group in each.
  const slices = [];
  for (let from = span.from, to = 0; from < span.to; from = to) {
    to = Math.min(span.to, (Math.floor(from / interval) + 1) * interval);
    slices.push(view.ask('usage', { ...query, ...windowOf({ from, to }), top: undefined, 'rank-by': undefined }));
  }
  return (await Promise.all(slices)).flatMap((slice) => slice.rows);
}

/** A row's value of a grouping key. @param {object} row @param {string} key */
export function groupOf(row, key) {
  return String(Reflect.get(row, key) ?? '');
}

/** @param {string} key @param {string} value */
export function groupName(key, value) {
  return value || ({ label: '<default>', team: '<unassigned>' }[key] ?? `(no ${key.replace(/^tag\./, '')})`);
}

/** @param {number} rank */
export function colourOf(rank) {
  return rank >= 0 && rank < MOST_GROUPS ? `colour-${rank}` : 'colour-other';
}

/**
 * Stacks a resource's allocation by one key. The groups are those with a layer of their own, largest first.
 * @param {View} view
 * @param {{by: string, resource: string, filters: Query, capacity: Query}} question  Capacity has filters of its own.
 * @returns {Promise<Series & {groups: string[]}>}
 */
export async function loadSeries(view, { by, resource, filters, capacity }) {
  const [totals, rows] = await Promise.all([
    loadSteps(view, view.window, capacity),
    loadSteps(view, view.window, { ...filters, by, top: MOST_GROUPS, 'rank-by': resource }),
  ]);
  const steps = totals.map((row) => ({ from: Date.parse(row.start), to: Date.parse(row.end) }));
  const stepAt = new Map(totals.map((row, i) => [row.start, i]));
  const used = rows.filter((row) => amountOf(row.allocated_seconds, resource) > 0);
  const groups = largest(used, by, resource);
  const layers = [...groups.map((group) => groupName(by, group)), 'All others']
    .map((name, rank) => ({ name, colour: colourOf(rank < groups.length ? rank : -1), values: steps.map(() => 0) }));
  /** @param {number} seconds @param {number} step */
  const average = (seconds, step) => (1000 * seconds) / (steps[step].to - steps[step].from || 1);
  for (const row of used) {
    const step = stepAt.get(row.start) ?? 0;
    const rank = row.other ? -1 : groups.indexOf(groupOf(row, by));
    layers[rank < 0 ? groups.length : rank].values[step] += average(amountOf(row.allocated_seconds, resource), step);
  }
  return {
    resource, steps, groups, layers: layers.filter((layer) => layer.values.some(Boolean)),
    capacity: totals.map((row, step) => average(amountOf(row.capacity_seconds, resource), step)),
  };
}

/** @param {Usage[]} rows @param {string} by @param {string} resource */
function largest(rows, by, resource) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const row of rows.filter(({ other }) => !other)) {
    totals.set(groupOf(row, by), (totals.get(groupOf(row, by)) ?? 0) + amountOf(row.allocated_seconds, resource));
  }
  return [...totals].sort(([, a], [, b]) => b - a).slice(0, MOST_GROUPS).map(([group]) => group);
}
