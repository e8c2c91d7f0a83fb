// Finds a busy instant in data that is over.

/** @import {Span} from './types.js' */
/** @import {View} from './view.js' */
import { amountOf, isNothing, resourcesIn } from './amounts.js';
import { loadSteps } from './series.js';
import { HOUR, iso } from './time.js';

/** From months down to seconds. */
const MOST_ZOOMS = 5;

/** @typedef {{at: number, window: Span}} Activity */

/** @type {{question: string, answer: Activity | undefined} | undefined} */
let last;

/** @param {View} view @param {number} at */
export async function isIdle(view, at) {
  return (await view.ask('labels', { at: iso(at) })).rows.every((label) => isNothing(label.allocated));
}

/** Every page asks the same, so the last answer is kept. @param {View} view */
export async function findActivity(view) {
  const question = JSON.stringify([view.query({ now: undefined }), view.status.head_hash, view.window]);
  if (last?.question !== question) last = { question, answer: await search(view) };
  return last.answer;
}

/** Zooms in on the busiest step until its middle has something allocated. @param {View} view @returns {Promise<Activity | undefined>} */
async function search(view) {
  let { window } = view;
  for (let zooms = 0, span = await busiestStep(view, window); span && zooms < MOST_ZOOMS; zooms++, span = await busiestStep(view, span)) {
    const at = Math.floor((span.from + span.to) / 2);
    if (!await isIdle(view, at)) return { at, window };
    if (span.to - span.from >= HOUR) window = span;
  }
  return undefined;
}

/** @param {View} view @param {Span} span */
async function busiestStep(view, span) {
  const steps = await loadSteps(view, span, {});
  const [resource] = resourcesIn(steps.map((step) => step.allocated_seconds));
  let most = 0, busiest;
  for (const step of steps) {
    const from = Date.parse(step.start), to = Date.parse(step.end), average = amountOf(step.allocated_seconds, resource) / (to - from);
    if (average > most) [most, busiest] = [average, { from, to }];
  }
  return busiest;
}
