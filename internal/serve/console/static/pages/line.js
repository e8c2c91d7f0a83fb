/** @import {Line, Part, Query, Result, Term} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { plural, resourceName } from '../amounts.js';
import { Refusal } from '../api.js';
import { h } from '../dom.js';
import { difference, keysOf, LINE_KEYS, lineName, moneyColumn, teamName, unconfigured } from '../lines.js';
import { labelName, linkTo, recordLink } from '../links.js';
import { exact, money, totalOf, units } from '../money.js';
import { badge, card, download, heading, orFailure, tile, tiles } from '../parts.js';
import { NO_TIME } from '../route.js';
import { nameColumn, sortedBy, table } from '../table.js';

/** One line of a bill with the terms and containers behind it or, with since, the causes of its change. @type {Page} */
export const line = {
  title: 'Line',
  time: 'month',
  forTeams: true,
  under: 'bills',
  async render(view) {
    if (!view.status.billing_zone) return [unconfigured()];
    const { route, month } = view, since = route.get('since'), cluster = route.get('of');
    const query = { ...route.pick([...LINE_KEYS]), of: undefined, cluster, month, since };
    const bills = await Promise.all([view.sequence, since ?? []].flat().map((sequence) =>
      view.ask('bill', { ...route.pick(['team']), cluster, month, 'as-of': sequence })));
    const [now, then] = bills.map(({ rows }) => rows.find((row) => LINE_KEYS.every((key) => keysOf(row)[key] === route.get(key))));
    const found = now ?? then, { currency, decimals } = bills[0];
    if (!found) throw new Refusal(404, `The bill for ${month} has no such line as of sequence ${view.sequence}.`);
    const shown = since ? difference({ line: found, now, then }) : found;
    /** @param {(line: Line | undefined) => string} figure @param {string} otherwise */
    const note = (figure, otherwise) => (since ? `from ${figure(then)} to ${figure(now)} ${otherwise}` : otherwise);
    const ofContainers = found.kind !== 'idle' && found.kind !== 'charge';
    return [
      heading(lineName(found), h('span', {}, 'Billed to ', h('bdi', {}, teamName(found.team)), ` for ${month}`,
        found.cluster && h('span', {}, ' in cluster ', h('bdi', {}, found.cluster)), since && `: the change from sequence ${since} to ${view.sequence}`),
      h('a', { class: 'button', href: view.related('bills', route.pick(['team'])) }, 'The team’s bill')),
      tiles(
        found.unit && tile('Quantity', units(exact(shown.quantity), !!since), note((one) => units(exact(one?.quantity)), found.unit)),
        found.unit && tile('Price', found.price ?? 'None', found.price ? `${currency} each` : 'no rate holds'),
        tile('Amount', money(exact(shown.amount), decimals, !!since), note((one) => money(exact(one?.amount), decimals), currency))),
      ...await Promise.all([
        orFailure('Terms', async () => termsCard(view, await view.ask('bill/terms', query))),
        ofContainers && orFailure('Containers', async () => containersCard(view, shown, query, await view.ask('bill/containers', query))),
      ]),
      found.kind === 'idle' && idleCard(view, found, since),
    ];
  },
};

/** @param {Term} term @param {string} currency */
function says(term, currency) {
  const payer = term.team ? h('bdi', {}, term.team) : 'another team';
  switch (term.type) {
    case 'owner.set':
      return term.team_from ? `The team is named by the ${term.team_from.replace('.', ' ')}` : h('span', {}, 'It belongs to ', payer);
    case 'rate.set':
      return `${resourceName(term.resource ?? '')} costs ${term.price} ${currency}${term.preempted_price ? `, or ${term.preempted_price} if preempted` : ''}`;
    case 'idle.set':
      return term.policy === 'shared' ? 'Idle capacity is shared by the teams that used the label' : h('span', {}, 'Idle capacity is paid by ', payer);
    default:
      return `${term.amount} ${currency}: ${term.reason}`;
  }
}

/** @param {Term} term */
function conditions({ cluster, label, queue, user, tags = {}, priority }) {
  const given = { cluster: cluster !== '*' && cluster, label: label !== undefined && labelName(label), queue, user, priority };
  return [...Object.entries(given), ...Object.entries(tags).map((tag) => ['tag', tag.join('=')])]
    .filter(([, value]) => value).map((pair) => pair.join(' ')).join(', ');
}

/** @param {View} view @param {Result<Term>} terms */
function termsCard(view, { rows, currency }) {
  const day = (/** @type {string | undefined} */ time) => (time ? view.clock.show(time).replace(' 00:00:00', '') : '');
  const unchanged = view.route.get('since') !== undefined && !rows.some((row) => row.change);
  return card('Terms', [unchanged && h('span', { class: 'muted' }, 'No term behind this line changed.')],
    rows.length === 0 ? h('p', { class: 'muted' }, 'No term holds for this usage.') : table(view, rows, [
      { title: 'Says', kind: 'text', cell: (row) => says(row, currency) },
      rows.some((row) => row.change) && { title: 'Change', cell: (row) => row.change && badge({ new: 'holds now', gone: 'no longer holds' }[row.change], 'warn') },
      rows.some(conditions) && { title: 'For', kind: 'list', cell: conditions },
      { title: 'From', cell: (row) => day(row.from ?? row.at) },
      rows.some((row) => row.to) && { title: 'To', cell: (row) => day(row.to) },
      { title: 'Record', kind: 'figure', cell: (row) => recordLink(view, row.sequence, row.cluster) },
    ]));
}

/** @param {View} view @param {Line} shown @param {Query} query @param {Result<Part>} parts */
function containersCard(view, shown, query, { rows, currency, decimals }) {
  const signed = query.since !== undefined, quantity = (/** @type {Part} */ row) => exact(row.quantity);
  const addsUp = totalOf(rows, (row) => exact(row.seconds)) === exact(shown.seconds);
  return card(plural(rows.length, 'container') + (signed ? ' changed' : ''), [download(view, 'bill/containers', query)],
    !addsUp && h('p', { class: 'banner warn' }, 'These do not add up to the line, since some of its usage has been given to another team.'),
    rows.length > 0 && table(view, sortedBy(rows, (row) => Math.abs(Number(row.seconds))), [
      nameColumn('Container', rows, (row) => row.container, (row) => linkTo(view, 'container', row.cluster, row.container)),
      ...[
        nameColumn('Name', rows, (row) => row.name), nameColumn('Application', rows, (row) => row.app, (row) => linkTo(view, 'app', row.cluster, row.app)),
        nameColumn('User', rows, (row) => row.user), nameColumn('Queue', rows, (row) => row.queue),
      ].map((column) => column && { ...column, minor: true }),
      {
        title: shown.unit ?? '', kind: 'figure', order: (row) => Number(row.seconds), cell: (row) => units(quantity(row), signed),
        total: units(addsUp ? exact(shown.quantity) : totalOf(rows, quantity), signed),
      },
      moneyColumn(currency, rows, (row) => exact(row.amount), Math.min(9, decimals + 2), signed),
    ]));
}

/** @param {View} view @param {Line} idle @param {string | undefined} since */
function idleCard(view, idle, since) {
  const pool = { ...NO_TIME, cluster: idle.cluster, month: idle.month, tz: view.zone, label: labelName(idle.label ?? ''), since };
  return card('Idle capacity', [], h('p', {}, 'This is capacity that no container held: the label’s capacity, less what all teams used of it. ',
    since && 'So it changes with any team’s usage there, and with the nodes. ',
    !view.ofTeams && h('a', { href: view.detail('usage', { ...pool, by: 'node', resource: idle.resource }) }, 'Show the label’s usage by node')));
}
