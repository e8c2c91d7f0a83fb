// Links from a name to the page about it.

/** @import {Anomaly} from './types.js' */
/** @import {View} from './view.js' */
import { h } from './dom.js';
import { NO_TIME } from './route.js';
import { groupName } from './series.js';

/** @param {View} view @param {string} cluster */
export function inCluster(view, cluster) {
  return view.mixed && cluster ? { cluster } : {};
}

/** @param {View} view @param {'node' | 'app' | 'container'} page @param {string} cluster @param {string} name */
export function addressOf(view, page, cluster, name) {
  // An application or container may begin after the instant, so its page opens on its whole life.
  return view.route.to(page, { ...inCluster(view, cluster), ...(page === 'node' ? {} : { at: undefined }), [page]: name });
}

/** @param {View} view @param {'node' | 'app' | 'container'} page @param {string} cluster @param {string | undefined} name */
export function linkTo(view, page, cluster, name) {
  return name ? h('a', { href: addressOf(view, page, cluster, name) }, name) : '';
}

/** The server's sentence, with links to the node and container that it names. @param {View} view @param {Anomaly} anomaly */
export function sentence(view, anomaly) {
  const link = (/** @type {'node' | 'container'} */ page) => (/** @type {string | HTMLElement} */ part) => {
    const name = anomaly[page], at = name && typeof part === 'string' ? part.indexOf(`${page.slice(1)} ${name}`) : -1;
    if (!name || typeof part !== 'string' || at < 0) return [part];
    return [part.slice(0, at + page.length), linkTo(view, page, anomaly.cluster, name), part.slice(at + page.length + name.length)];
  };
  return h('span', {}, ...link('container')(anomaly.sentence).flatMap(link('node')));
}

/** @param {View} view @param {number} sequence @param {string} text */
export function recordLink(view, sequence, text = `#${sequence}`) {
  return h('a', { href: view.route.to('history', { ...NO_TIME, sequence }) }, text);
}

/** A label as tables and filters write it. @param {string} label */
export function labelName(label) {
  return groupName('label', label);
}
