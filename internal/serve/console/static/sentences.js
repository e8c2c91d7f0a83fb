// Says what an anomaly means.

/** @import {Anomaly} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {View} from './view.js' */
import { describe } from './amounts.js';
import { h } from './dom.js';
import { linkTo } from './links.js';

/** @param {View} view @param {Anomaly} anomaly */
export function sentence(view, anomaly) {
  return h('span', {}, ...words(view, anomaly));
}

/** @param {View} view @param {Anomaly} anomaly @returns {Child[]} */
function words(view, anomaly) {
  const node = linkTo(view, 'node', anomaly.cluster, anomaly.node);
  const container = linkTo(view, 'container', anomaly.cluster, anomaly.container);
  const holder = container ? ['container ', container] : ['node ', node];
  const shortfall = h('b', {}, describe(anomaly.shortfall));
  switch (anomaly.kind) {
    case 'clamped':
      return [`Asked to take ${describe(anomaly.requested)} from `, ...holder,
        `, which held ${describe(anomaly.applied) || 'none'} of it: `, shortfall, ' short. The books stopped at zero.'];
    case 'overcommitted':
      return ['Node ', node, ' had ', shortfall, ' more allocated than its capacity. The allocation counts in full.'];
    case 'unknown_node':
      return ['An event named node ', node, ', which was not present, so no capacity changed.'];
    case 'unknown_container':
      return ['An event named container ', container, ', which had not begun, so the books did not change.'];
    case 'already_released':
      return ['An event named container ', container, ' after its release, so the books did not change.'];
    case 'node_lost':
      return ['Node ', node, ' was removed under container ', container, ', whose ', h('b', {}, describe(anomaly.lost) || 'allocation'),
        ' stopped counting.'];
    case 'conflict':
      return [`Source ${anomaly.cause.source} sent id ${anomaly.cause.id} again with other content. The first stands.`];
    case 'rejected':
      return [`A record was refused: ${anomaly.reason}.`];
    default:
      return ['It concerns ', ...holder, '.'];
  }
}
