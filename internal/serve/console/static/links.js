// Links from a name to the page about it.

/** @import {Anomaly} from './types.js' */
/** @import {View} from './view.js' */
import { h } from './dom.js';
import { NO_TIME } from './route.js';
import { groupName } from './series.js';
import { HOUR, windowOf } from './time.js';

/** @param {View} view @param {string} cluster */
export function inCluster(view, cluster) {
  return view.mixed && cluster ? { cluster } : {};
}

/** @param {View} view @param {'node' | 'app' | 'container'} page @param {string} cluster @param {string} name */
export function addressOf(view, page, cluster, name) {
  // An application or container may begin after the instant, so its page opens on its whole life.
  return view.related(page, { ...inCluster(view, cluster), ...(page === 'node' ? {} : { at: undefined }), [page]: name });
}

/** @param {View} view @param {'node' | 'app' | 'container'} page @param {string} cluster @param {string | undefined} name */
export function linkTo(view, page, cluster, name) {
  return name ? linkUnlessTeam(view, addressOf(view, page, cluster, name), name) : '';
}

/** A team's token cannot open these pages. @param {View} view @param {string} href @param {string} text */
function linkUnlessTeam(view, href, text) {
  return view.ofTeams ? h('bdi', {}, text) : h('a', { href }, text);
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

/** @param {View} view @param {number} sequence @param {string} [cluster] the record's, where that may be `*` for all */
export function recordLink(view, sequence, cluster) {
  if (cluster === '*' && view.status.token?.clusters) return `#${sequence}`;
  return linkUnlessTeam(view, view.route.to('history', { ...NO_TIME, ...(cluster && { cluster: undefined }), sequence }), `#${sequence}`);
}

/** Opens the hours around a time. @param {View} view @param {string} cluster @param {string} time @param {string} text */
export function incidentLink(view, cluster, time, text) {
  const at = Date.parse(time), around = windowOf({ from: at - HOUR, to: at + 3 * HOUR });
  return h('a', { href: view.route.to('incident', { ...inCluster(view, cluster), at: undefined, ...around }), title: 'What happened around this time' }, text);
}

/** A label as tables and filters write it. @param {string} label */
export function labelName(label) {
  return groupName('label', label);
}
