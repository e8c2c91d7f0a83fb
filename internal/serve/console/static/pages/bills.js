/** @import {Budget, Line, Result, Summary} from '../types.js' */
/** @import {Page, View} from '../view.js' */
import { percent, plural } from '../amounts.js';
import { h } from '../dom.js';
import { filterBar } from '../filters.js';
import {
  billedColumns, difference, lineAddress, lineColumns, moneyColumn, onlyTeam, paired, partShown, sentAddress, teamName, unconfigured,
} from '../lines.js';
import { exact, money, totalOf, units } from '../money.js';
import { uncovered } from '../notices.js';
import { badge, card, download, empty, heading, share, tile, tiles } from '../parts.js';
import { NO_TIME } from '../route.js';
import { nameColumn, sortedBy, table } from '../table.js';
import { iso, monthAfter } from '../time.js';

/** @type {Page} */
export const bills = {
  title: 'Bills',
  time: 'month',
  forTeams: true,
  filters: ['team'],
  async render(view) {
    if (!view.status.billing_zone) return [unconfigured()];
    const query = { ...view.filters(), month: view.month };
    const [bill, before, budgets, statements] = await Promise.all([
      view.ask('bill', query), monthBefore(view), view.ask('budgets', { ...query, cluster: undefined }), view.ask('statements', view.filters()),
    ]);
    const closed = statements.rows.find((row) => row.month === view.month), team = onlyTeam(view), part = partShown(view);
    const progress = view.now < view.window.from ? ', where it has not begun' : bill.ended ? '' : `, counted up to ${view.clock.show(view.now)}`;
    const state = closed ? badge('closed', 'good') : badge(bill.ended ? 'not closed' : 'not ended', 'warn');
    const comparison = bill.ended ? before.month : `${before.month} as far`;
    return [
      heading(`Bill for ${view.month}${part && `, ${part}`}`, `As it is known at sequence ${bill.sequence}, in ${bill.zone}${progress}`, state,
        closed && h('a', { class: 'button', href: view.route.to('statement', { ...NO_TIME, ...query }) }, 'Statement'), download(view, 'bill', query)),
      view.status.token?.teams?.length !== 1 && filterBar(view), uncovered(view, bill.uncovered),
      summary(bill, before, closed),
      card(team === undefined ? 'By team' : 'Lines', [], bill.rows.length + before.rows.length === 0 ? empty('Nothing is billed in this month')
        : team === undefined ? teamTable(view, bill, before, comparison) : lineTable(view, bill, before, comparison)),
      ...(closed ? await adjustments(view, bill, statements.rows) : []),
      budgets.rows.length > 0 && card('Budgets', [], budgetTable(view, budgets)),
    ];
  },
};

/** A month that has not ended is set against as much of the one before. @param {View} view */
function monthBefore(view) {
  const month = monthAfter(view.month, -1), { window, now } = view;
  const asFar = Math.min(now, view.clock.startOf(month) + Math.max(0, now - window.from));
  return view.ask('bill', { ...view.filters(), month, ...(now < window.to && { now: iso(asFar) }) });
}

/** @param {Result<Line>} bill @param {Result<Line>} before @param {Summary | undefined} closed */
function summary(bill, before, closed) {
  const { currency, decimals } = bill, change = exact(bill.total) - exact(before.total);
  const part = (/** @type {string} */ kind) => totalOf(bill.rows.filter((line) => line.kind === kind), (line) => exact(line.amount));
  const unpriced = bill.rows.filter((line) => line.kind === 'unpriced').length;
  return tiles(
    tile(bill.ended ? 'Total' : 'Total so far', money(exact(bill.total), decimals), currency),
    tile('Change', money(change, decimals, true), `from ${money(exact(before.total), decimals)} in ${bill.ended ? '' : 'as much of '}${before.month}`),
    part('idle') !== 0n && tile('Idle capacity', money(part('idle'), decimals), 'of the total'),
    closed && tile('Statement', money(exact(closed.total), decimals),
      exact(closed.adjustments) === 0n ? 'as it was sent' : `with ${money(exact(closed.adjustments), decimals, true)} for earlier months`),
    unpriced > 0 && tile('No rate', plural(unpriced, 'line'), 'billed at nothing'));
}

/** @param {View} view @param {Result<Line>} bill @param {Result<Line>} before @param {string} comparison */
function teamTable(view, bill, before, comparison) {
  const [now, then] = [bill, before].map(({ teams }) => {
    const totals = new Map(teams.map(({ team, total }) => [team, exact(total)]));
    return (/** @type {string} */ team) => totals.get(team) ?? 0n;
  });
  const teams = sortedBy([...new Set([...bill.teams, ...before.teams].map(({ team }) => team))], (team) => Number(now(team)));
  const owed = totalOf(teams.filter((team) => now(team) > 0n), now);
  return table(view, teams, [
    nameColumn('Team', teams, teamName, (team) => h('a', { href: view.detail('bills', { ...view.times(), team: teamName(team) }) }, teamName(team))),
    moneyColumn(bill.currency, teams, now, bill.decimals), moneyColumn(comparison, teams, then, bill.decimals),
    moneyColumn('Change', teams, (team) => now(team) - then(team), bill.decimals, true),
    { title: 'Share', kind: 'figure', cell: (team) => (now(team) > 0n ? share(Number(now(team)) / Number(owed)) : '–') },
  ]);
}

/** @param {View} view @param {Result<Line>} bill @param {Result<Line>} before @param {string} comparison */
function lineTable(view, bill, before, comparison) {
  const pairs = paired(bill.rows, before.rows);
  return table(view, pairs, [
    ...lineColumns(view, pairs, (pair) => pair.line, (pair) => lineAddress(view, pair.line, {}), (pair) => pair.now),
    moneyColumn(bill.currency, pairs, (pair) => exact(pair.now?.amount), bill.decimals),
    moneyColumn(comparison, pairs, (pair) => exact(pair.then?.amount), bill.decimals),
    moneyColumn('Change', pairs, (pair) => exact(pair.now?.amount) - exact(pair.then?.amount), bill.decimals, true),
  ]);
}

/** What this month's statement corrected, and what has changed in the month since. @param {View} view @param {Result<Line>} bill @param {Summary[]} all */
async function adjustments(view, bill, all) {
  // All statements add up to the bills as of the last, so what has changed since that one is still to be adjusted.
  const query = { ...view.filters(), month: view.month }, last = all[all.length - 1];
  const [sent, settled] = await Promise.all([view.ask('statement/show', query), view.ask('bill', { ...query, 'as-of': last.sequence })]);
  /** @param {Line[]} now @param {Line[]} then */
  const changes = (now, then) => paired(now, then).map(difference).filter((line) => exact(line.amount) !== 0n || exact(line.seconds) !== 0n);
  /** @param {string} title @param {string} about @param {Line[]} lines @param {(line: Line) => string} address */
  const section = (title, about, lines, address) => lines.length > 0 &&
    card(title, [h('span', { class: 'muted' }, `${about} Each line opens its causes.`)], table(view, lines, billedColumns(view, bill, lines, address)));
  return [
    section('Still to be adjusted', 'The next statement will have these.', changes(bill.rows, settled.rows),
      (line) => lineAddress(view, line, { since: last.sequence })),
    section('Adjusted already', 'Later statements have had these.', changes(settled.rows, sent.rows.filter((line) => !line.adjustment)),
      (line) => lineAddress(view, line, { sequence: last.sequence, since: sent.sequence })),
    section('Adjustments to earlier months', 'They are in this month’s statement, and not in its bill.', sent.rows.filter((line) => line.adjustment),
      sentAddress(view, sent.sequence, all)),
  ];
}

/** @param {View} view @param {Result<Budget>} budgets */
function budgetTable(view, { rows, decimals }) {
  /** @param {string} title @param {'amount' | 'spent' | 'forecast'} field @returns {import('../table.js').Column<Budget>} */
  const figure = (title, field) => ({ title, kind: 'figure', cell: (row) => (row.resource ? units(exact(row[field])) : money(exact(row[field]), decimals)) });
  /** @param {Budget} row */
  const outlook = (row) => {
    if (exact(row.remaining) < 0n) return badge(row.share === undefined ? 'over' : `over by ${percent(row.share - 1)}`, 'bad');
    return row.runs_out ? badge(`runs out ${row.runs_out}`, 'warn') : badge('within', 'good');
  };
  return table(view, rows, [
    nameColumn('Team', rows, (row) => row.team), nameColumn('Cluster', rows, (row) => row.cluster ?? ''),
    { title: 'Months', cell: (row) => [...new Set([row.first_month, row.last_month])].join(' to ') },
    { title: 'In', cell: (row) => row.unit }, figure('Budget', 'amount'), figure('Spent', 'spent'),
    rows.some((row) => row.forecast !== row.spent) && figure('Forecast', 'forecast'),
    { title: 'Used', kind: 'figure', cell: (row) => (row.share === undefined ? '–' : share(row.share)) },
    { title: 'Outlook', cell: outlook },
  ]);
}
