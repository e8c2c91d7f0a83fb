// A chart of stacked layers against capacity. The shapes stretch with the page, and the text is HTML so that it does not.

/** @import {Span} from './types.js' */
/** @import {Series} from './series.js' */
/** @import {View} from './view.js' */
import { number, quantity, resourceName, unitFor } from './amounts.js';
import { clamp, fill, h, place, svg } from './dom.js';
import { iso, SECOND, windowOf } from './time.js';

const SIZE = 1000;
const LEAST_DRAG = 0.01;
/** Under this part of capacity, the layers would be too thin to read beside it. */
const LEAST_VISIBLE = 0.08;

/** @param {Span} span @param {number} instant */
export function fractionOf(span, instant) {
  return (instant - span.from) / (span.to - span.from || 1);
}

/** @param {View} view @param {Span} span */
export function timeAxis(view, span) {
  return h('div', { class: 'time-axis', 'aria-hidden': 'true' },
    ...view.clock.ticks(span).map((tick) => place(h('span', {}, tick.text), { left: fractionOf(span, tick.instant) })));
}

/** The line that marks the view's instant. @param {View} view @param {Span} span */
export function instantMark(view, span) {
  return span.from <= view.at && view.at <= span.to && place(h('div', { class: 'instant' }), { left: fractionOf(span, view.at) });
}

/** Links that narrow and widen the window around the view's instant. @param {View} view */
export function zoomLinks({ route, at, window, now }) {
  /** @param {string} id @param {string} text @param {number} factor */
  const link = (id, text, factor) => {
    const half = Math.max(SECOND, Math.round((factor * (window.to - window.from)) / 2));
    const around = { from: Math.max(0, at - half), to: Math.min(at + half, Math.max(at, now)) };
    return h('a', { id, class: 'button', href: route.with({ at: iso(at), ...windowOf(around) }) }, text);
  };
  return h('span', { class: 'joined' }, link('zoom-in', 'Zoom in', 1 / 4), link('zoom-out', 'Zoom out', 4));
}

/** @param {string} colour @param {string} name */
export function swatch(colour, name) {
  return h('span', { class: `key ${colour}` }, name);
}

/**
 * Dragging narrows the window. A click, or Enter after the arrow keys, picks a step.
 * @param {View} view @param {Series} series
 * @param {{pick: (step: Span) => void, hint: string, instant?: boolean}} options
 */
export function chart(view, series, { pick, hint, instant }) {
  const tops = series.steps.map((_, i) => series.layers.reduce((total, layer) => total + layer.values[i], 0));
  const peak = Math.max(...tops), capacity = Math.max(...series.capacity);
  const offScale = peak > 0 && peak < LEAST_VISIBLE * capacity;
  const scale = valueScale(series.resource, offScale ? peak : Math.max(peak, capacity));
  const plot = h('div', {
    class: 'plot', id: 'plot', tabindex: 0, role: 'application',
    'aria-label': `${resourceName(series.resource)} allocated over time. The arrow keys read each step, and Enter picks it.`,
  }, ...scale.lines, shapes(view.window, offScale ? { ...series, capacity: [] } : series, scale.top), instant && instantMark(view, view.window));
  interact(view, series, plot, pick);
  return h('figure', { class: instant ? 'chart low' : 'chart' }, plot, timeAxis(view, view.window),
    h('figcaption', {}, ...series.layers.map((layer) => swatch(layer.colour, layer.name)),
      capacity > 0 && swatch('capacity', offScale ? `Capacity, up to ${quantity(series.resource, capacity)}, is off the scale` : 'Capacity'),
      h('span', { class: 'hint' }, hint)));
}

/** @param {string} resource @param {number} most */
function valueScale(resource, most) {
  const unit = unitFor(resource, most === 1 ? 2 : most);
  const rough = (most || 1) / unit.size / 4, power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 2.5, 5].find((factor) => factor * power >= rough) ?? 10);
  const top = 4.3 * rough, count = Math.floor(top / gap);
  const lines = Array.from({ length: count + 1 }, (_, i) => place(
    h('div', { class: 'gridline', 'aria-hidden': 'true' }, h('span', {}, number(i * gap))), { bottom: (i * gap) / top }));
  return { top: top * unit.size, lines: [...lines, h('span', { class: 'unit' }, unit.name)] };
}

/** @param {Span} window @param {Series} series @param {number} top */
function shapes(window, series, top) {
  /** @param {number[]} values */
  const outline = (values) => series.steps.flatMap((step, i) =>
    [step.from, step.to].map((instant) => `${(SIZE * fractionOf(window, instant)).toFixed(2)},${(SIZE * (1 - values[i] / top)).toFixed(2)}`));
  let below = series.steps.map(() => 0);
  const areas = series.layers.map((layer) => {
    const floor = outline(below).reverse();
    below = below.map((value, i) => value + layer.values[i]);
    return svg('polygon', { class: layer.colour, points: [...outline(below), ...floor].join(' ') });
  });
  return svg('svg', { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    ...areas, series.capacity.some(Boolean) && svg('polyline', { points: outline(series.capacity).join(' ') }));
}

/** @param {View} view @param {Series} series @param {number} step */
function reading(view, series, step) {
  /** @param {string} colour @param {string} name @param {number} value */
  const line = (colour, name, value) => value > 0 && h('p', {}, swatch(colour, name), h('b', {}, quantity(series.resource, value)));
  const lines = series.layers.map((layer) => line(layer.colour, layer.name, layer.values[step])).reverse();
  return [
    h('p', { class: 'muted' }, `Average, ${view.clock.showSpan(series.steps[step])}`),
    line('capacity', 'Capacity', series.capacity[step]), ...lines, !lines.some(Boolean) && h('p', {}, 'Nothing allocated'),
  ];
}

/** @param {View} view @param {Series} series @param {HTMLElement} plot @param {(step: Span) => void} pick */
function interact(view, series, plot, pick) {
  const { window } = view, { steps } = series;
  const band = h('div', { class: 'band', hidden: true }), tip = h('div', { class: 'tip', 'aria-live': 'polite', hidden: true });
  plot.append(band, tip);
  /** @param {number} instant */
  const stepAt = (instant) => Math.max(0, steps.findLastIndex((step) => step.from <= instant));
  /** @param {PointerEvent} event */
  const pointed = (event) => {
    const box = plot.getBoundingClientRect();
    return window.from + ((event.clientX - box.left) / box.width) * (window.to - window.from);
  };
  let current = stepAt(view.at);
  /** Where a drag began. @type {number | undefined} */
  let anchor;
  /** @param {number} other */
  const reach = (other) => ({ from: steps[Math.min(current, other)].from, to: steps[Math.max(current, other)].to });
  /** @param {number} step */
  const show = (step) => {
    current = clamp(step, 0, steps.length - 1);
    const span = reach(anchor === undefined ? current : stepAt(anchor));
    const left = fractionOf(window, span.from), right = fractionOf(window, span.to);
    place(band, { left, width: right - left });
    place(fill(tip, ...reading(view, series, current)), { left: left > 0.5 ? left : right }).classList.toggle('before', left > 0.5);
    band.hidden = tip.hidden = false;
  };
  const hide = () => {
    band.hidden = tip.hidden = true;
    anchor = undefined;
  };
  plot.addEventListener('pointermove', (event) => show(stepAt(pointed(event))));
  plot.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    anchor = pointed(event);
    plot.setPointerCapture(event.pointerId);
    show(stepAt(anchor));
  });
  plot.addEventListener('pointerup', (event) => {
    if (anchor === undefined) return;
    const dragged = Math.abs(pointed(event) - anchor) > LEAST_DRAG * (window.to - window.from);
    if (dragged) view.route.go({ ...windowOf(reach(stepAt(anchor))), at: undefined });
    else pick(steps[current]);
    hide();
  });
  plot.addEventListener('keydown', (event) => {
    const target = new Map([['ArrowLeft', current - 1], ['ArrowRight', current + 1], ['Home', 0], ['End', steps.length]]).get(event.key);
    if (event.altKey || event.metaKey) return;
    if (target !== undefined) show(target);
    else if (event.key === 'Enter') pick(steps[current]);
    else if (event.key === 'Escape') hide();
    else return;
    event.preventDefault();
  });
  for (const leaving of ['pointerleave', 'pointercancel', 'blur']) plot.addEventListener(leaving, hide);
}
