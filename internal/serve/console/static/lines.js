// The lines of bills and statements.

/** @import {Exact} from './money.js' */
/** @import {Column} from './table.js' */
/** @import {Line, Money} from './types.js' */
/** @import {View} from './view.js' */
import { resourceName } from './amounts.js';
import { h } from './dom.js';
import { labelName } from './links.js';
import { exact, money, totalOf, units } from './money.js';
import { badge, empty, withCode } from './parts.js';
import { NO_TIME } from './route.js';
import { groupName } from './series.js';
import { nameColumn } from './table.js';

/** The parameters that tell a line from the others of its month. Its cluster is `of`, so that other pages are not narrowed to it. */
export const LINE_KEYS = /** @type {const} */ (['team', 'of', 'kind', 'label', 'resource', 'price', 'reason']);

/** @param {Line} line */
export function keysOf(line) {
  const { cluster, kind, resource, price, reason } = line;
  return { team: teamName(line.team), of: cluster, kind, label: line.label === undefined ? undefined : labelName(line.label), resource, price, reason };
}

/** @param {string} team */
export function teamName(team) {
  return groupName('team', team);
}

/** The one team that the filter or the token leaves, if so. @param {View} view */
export function onlyTeam({ route, status }) {
  return route.get('team') ?? (status.token?.teams?.length === 1 ? status.token.teams[0] : undefined);
}

/** Says which part of a bill the filters and the token leave, or "" if it is whole. @param {View} view */
export function partShown({ route, status }) {
  /** @param {'cluster' | 'team'} name */
  const only = (name) => [route.get(name) ?? status.token?.[`${name}s`] ?? []].flat().map((value) => `${name} ${value}`);
  return [...only('team'), ...only('cluster')].join(', ');
}

/** "GPU on gpu", or a charge's reason. @param {Pick<Line, 'kind' | 'resource' | 'label' | 'reason'>} line */
export function lineName({ kind, resource = '', label = '', reason = '' }) {
  const what = resourceName(resource), sort = { idle: 'Idle', preempted: 'Preempted' }[kind];
  return kind === 'charge' ? reason : `${sort ? `${sort} ${what.replace(/^Memory$/, 'memory')}` : what} on ${labelName(label)}`;
}

/**
 * The page that explains a line as of a sequence or, with since, what has changed in it.
 * @param {View} view @param {Line} line @param {{sequence?: number, since?: number}} when
 */
export function lineAddress(view, line, { sequence, since }) {
  return view.detail('bills/line', { ...NO_TIME, month: line.month, ...keysOf(line), since }, String(sequence ?? view.sequence));
}

/** @typedef {{line: Line, now?: Line, then?: Line}} Pair */

/** Sets the lines of two bills side by side. @param {Line[]} now @param {Line[]} then @returns {Pair[]} */
export function paired(now, then) {
  const key = (/** @type {Line} */ line) => JSON.stringify(keysOf(line));
  const earlier = new Map(then.map((line) => [key(line), line])), kept = new Set(now.map(key));
  return [
    ...now.map((line) => ({ line, now: line, then: earlier.get(key(line)) })),
    ...then.filter((line) => !kept.has(key(line))).map((line) => ({ line, then: line })),
  ];
}

/** A pair's change as a line of its own. @param {Pair} pair @returns {Line} */
export function difference({ line, now, then }) {
  /** @param {'seconds' | 'quantity' | 'amount'} field */
  const less = (field) => money(exact(now?.[field]) - exact(then?.[field]), 12).replaceAll(',', '').replace('−', '-');
  return { ...line, amount: less('amount'), ...(line.kind !== 'charge' && { seconds: less('seconds'), quantity: less('quantity') }) };
}

/**
 * @template Row
 * @param {string} title @param {Row[]} rows @param {(row: Row) => Exact} value @param {number} places @param {boolean} signed
 * @returns {Column<Row>}
 */
export function moneyColumn(title, rows, value, places, signed = false) {
  return {
    title, kind: 'figure', order: (row) => Number(value(row)), cell: (row) => money(value(row), places, signed), total: money(totalOf(rows, value), places, signed),
  };
}

/**
 * What each line is, as a link, with its quantity and price.
 * @template Row
 * @param {View} view @param {Row[]} rows @param {(row: Row) => Line} lineOf @param {(row: Row) => string} address
 * @param {(row: Row) => Line | undefined} measured @returns {(Column<Row> | false)[]}
 */
export function lineColumns(view, rows, lineOf, address, measured = lineOf) {
  return [
    {
      title: 'Line', kind: 'list',
      cell: (row) => h('span', {}, h('a', { href: address(row) }, lineName(lineOf(row))), ' ', lineOf(row).kind === 'unpriced' && badge('no rate', 'warn')),
    },
    onlyTeam(view) === undefined && view.route.page !== 'statement' && nameColumn('Team', rows, (row) => teamName(lineOf(row).team)),
    view.mixed && nameColumn('Cluster', rows, (row) => lineOf(row).cluster ?? ''),
    { title: 'Quantity', kind: 'figure', minor: true, cell: (row) => (measured(row)?.quantity ? units(exact(measured(row)?.quantity)) : '') },
    { title: 'Unit', minor: true, cell: (row) => lineOf(row).unit ?? '' },
    { title: 'Price', kind: 'figure', cell: (row) => lineOf(row).price ?? '' },
  ];
}

/**
 * The columns of lines as they are billed.
 * @param {View} view @param {Money} bill @param {Line[]} lines @param {(line: Line) => string} address @returns {(Column<Line> | false)[]}
 */
export function billedColumns(view, bill, lines, address) {
  const [first, ...others] = lineColumns(view, lines, (line) => line, address);
  return [
    first, lines.some((line) => line.adjustment) && { title: 'Adjusts', cell: (line) => (line.adjustment ? line.month : '') },
    ...others, moneyColumn(bill.currency, lines, (line) => exact(line.amount), bill.decimals),
  ];
}

/**
 * A statement's line opens as of its sequence, and an adjustment with the change since the statement before.
 * @param {View} view @param {number} sequence @param {{sequence: number}[]} all the statements
 */
export function sentAddress(view, sequence, all) {
  const since = all.findLast((other) => other.sequence < sequence)?.sequence;
  return (/** @type {Line} */ line) => lineAddress(view, line, { sequence, since: line.adjustment ? since : undefined });
}

export function unconfigured() {
  return h('div', { class: 'card' }, empty('Billing is not set up',
    withCode('Write the currency, the zone, the teams and the rates in a file, and record it with `allocledger terms apply FILE`.')));
}
