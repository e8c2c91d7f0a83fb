// Containers as bars over time, packed into as few lanes as they need.

/** @import {Container, Span} from './types.js' */
/** @import {View} from './view.js' */
import { describe, number } from './amounts.js';
import { fractionOf, instantMark, swatch, timeAxis } from './chart.js';
import { h, place } from './dom.js';
import { addressOf } from './links.js';
import { colourOf, groupName, MOST_GROUPS } from './series.js';

const MOST_BARS = 1500;
const MOST_ROOMY_LANES = 12;

/**
 * The bars are not tab stops: the table that goes with a timeline has the same links.
 * @param {View} view @param {Span} span @param {Container[]} containers @param {'user' | 'node'} key what the colours stand for
 */
export function timeline(view, span, containers, key) {
  const bars = containers.map((container) => ({
    container, from: Math.max(span.from, Date.parse(container.start)), to: Math.min(span.to, container.end ? Date.parse(container.end) : span.to),
  })).sort((a, b) => a.from - b.from).slice(-MOST_BARS);
  const groups = [...Map.groupBy(bars, (bar) => bar.container[key])].sort(([, a], [, b]) => b.length - a.length).map(([group]) => group);
  /** @type {{element: HTMLElement, free: number}[]} */
  const lanes = [];
  for (const { container, from, to } of bars) {
    const lane = lanes.find(({ free }) => free <= from) ?? lanes[lanes.push({ element: h('div', { class: 'lane' }), free: 0 }) - 1];
    const left = fractionOf(span, from), width = fractionOf(span, to) - left;
    lane.free = to;
    lane.element.append(place(h('a', {
      class: `${colourOf(groups.indexOf(container[key]))} ${container.state}`, tabindex: -1,
      href: addressOf(view, 'container', container.cluster, container.container),
      title: `${container.container}\n${describe(container.resources)}, ${container.state}\n${view.clock.showSpan({ from, to })}`,
    }, width > 0.035 && lanes.length <= MOST_ROOMY_LANES && (container.name || container.container)), { left, width }));
  }
  const cut = bars.length < containers.length;
  const drawn = h('div', { class: 'lanes', 'aria-hidden': 'true' }, ...lanes.map((lane) => lane.element), instantMark(view, span));
  drawn.style.setProperty('--lanes', String(lanes.length));
  return h('figure', { class: lanes.length > MOST_ROOMY_LANES ? 'timeline dense' : 'timeline' },
    drawn, timeAxis(view, span),
    h('figcaption', {}, ...groups.slice(0, MOST_GROUPS).map((group, rank) => swatch(colourOf(rank), groupName(key, group))),
      groups.length > MOST_GROUPS && swatch(colourOf(-1), 'All others'),
      cut && h('span', { class: 'hint' }, `The latest ${number(bars.length)} of ${number(containers.length)} are drawn.`)));
}
