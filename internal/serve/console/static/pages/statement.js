/** @import {Page} from '../view.js' */
import { button, h } from '../dom.js';
import { filterBar } from '../filters.js';
import { billedColumns, partShown, sentAddress, teamName, unconfigured } from '../lines.js';
import { exact, money } from '../money.js';
import { download, empty, facts, heading } from '../parts.js';
import { NO_TIME } from '../route.js';
import { table } from '../table.js';

/** A closed month as it was sent, laid out for paper too. @type {Page} */
export const statement = {
  title: 'Statement',
  time: 'month',
  forTeams: true,
  filters: ['team'],
  under: 'bills',
  async render(view) {
    if (!view.status.billing_zone) return [unconfigured()];
    const query = { ...view.filters(), month: view.month };
    const [sent, all] = await Promise.all([view.ask('statement/show', query), view.ask('statements', view.filters())]);
    const { currency, decimals, statement: closing } = sent, address = sentAddress(view, sent.sequence, all.rows);
    const despite = [...new Set(closing?.despite?.map(({ kind }) => kind.replaceAll('_', ' ')))];
    return [
      heading(`Statement for ${view.month}`, `From ${view.clock.showSpan(view.window)} ${sent.zone}`,
        h('a', { class: 'button', href: view.route.to('bills', { ...NO_TIME, ...query }) }, 'Bill'),
        download(view, 'statement/show', query), button('Print', () => print(), { id: 'print' })),
      view.status.token?.teams?.length !== 1 && filterBar(view),
      h('section', { class: 'card' }, facts([
        ['Total', h('b', {}, `${money(exact(sent.total), decimals)} ${currency}`)],
        ['Only the lines of', partShown(view)],
        ['Closed', closing && view.clock.show(closing.closed_at)], ['Statement', closing?.id], ['As of sequence', String(sent.sequence)],
        ['Hash of the log', h('code', {}, closing?.head_hash)], ['Closed despite', despite.length > 0 && `${despite.join(', ')}: ${closing?.reason}`],
      ])),
      sent.rows.length === 0 && h('div', { class: 'card' }, empty('It has no line that matches')),
      ...[...Map.groupBy(sent.rows, (line) => line.team)].sort(([a], [b]) => (a < b ? -1 : 1)).map(([team, lines]) =>
        h('section', { class: 'card billed' }, h('h2', {}, teamName(team)), table(view, lines, billedColumns(view, sent, lines, address), { whole: true }))),
      sent.rows.some((line) => line.adjustment) &&
        h('p', { class: 'muted' }, 'A line that adjusts an earlier month is what that came to at this closing, less what had been billed for it.'),
    ];
  },
};
