// A table that sorts by a column and shows many rows a part at a time.

/** @import {Amounts} from './types.js' */
/** @import {Child} from './dom.js' */
/** @import {View} from './view.js' */
import { amountOf, hours, hoursName, number, resourcesIn } from './amounts.js';
import { button, fill, h } from './dom.js';

const PART = 100;
/** A name of more characters may take two lines, so that the table fits the page. */
const LONG_NAME = 20;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string} [order]  Makes it sortable: text from A, figures from the largest.
 * @property {'figure' | 'name' | 'list' | 'text'} [kind]  Figures align right, long names are shortened, a list wraps if it must,
 *   and text takes the spare width.
 * @property {boolean} [minor]  A phone leaves it out.
 * @property {string} [total]
 */

/**
 * @template Row
 * @param {View} view @param {Row[]} rows @param {(Column<Row> | false)[]} wanted
 * @param {{whole?: boolean}} options  A whole table has every row, and its total even under one.
 */
export function table(view, rows, wanted, { whole = false } = {}) {
  const columns = wanted.filter((column) => column !== false), name = columns.map((column) => column.title).join();
  const sort = columns.find((column) => column.title === view.route.get('sort'));
  const sorted = sort?.order ? sortedBy(rows, sort.order) : rows;
  const classOf = (/** @type {Column<Row>} */ column) => `${column.kind ?? ''} ${column.minor ? 'minor' : ''}`;
  const body = h('tbody'), more = h('p', { class: 'more' });
  /** @param {number} count */
  const showFirst = (count) => {
    for (const row of sorted.slice(body.rows.length, count)) {
      body.append(h('tr', {}, ...columns.map((column) => h('td', { class: classOf(column) }, column.cell(row)))));
    }
    more.hidden = body.rows.length === rows.length;
    fill(more, `${number(body.rows.length)} of ${number(rows.length)} rows`, button('Show more', () => {
      view.memory.rows.set(name, 2 * count);
      showFirst(2 * count);
      body.rows[count].querySelector('a')?.focus();
    }));
  };
  showFirst(whole ? rows.length : (view.memory.rows.get(name) ?? PART));
  const head = columns.map((column, i) => {
    const direction = column.kind === 'figure' ? 'descending' : 'ascending';
    return h('th', { scope: 'col', class: classOf(column), 'aria-sort': column === sort && direction },
      column.order ? h('a', { id: `sort-${i}`, href: view.route.with({ sort: column.title }) }, column.title) : column.title);
  });
  const totals = (whole || rows.length > 1) && columns.some((column) => column.total);
  return h('div', {}, h('div', { class: 'scroll' }, h('table', {}, h('thead', {}, h('tr', {}, ...head)), body,
    totals && h('tfoot', {}, h('tr', {}, ...columns.map((column, i) => h('td', { class: classOf(column) }, i === 0 ? 'Total' : column.total)))))), more);
}

const names = new Intl.Collator('en', { numeric: true });

/**
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => number | string} order
 */
export function sortedBy(rows, order) {
  return rows.toSorted((first, second) => {
    const a = order(first), b = order(second);
    return typeof a === 'number' && typeof b === 'number' ? b - a : names.compare(String(a), String(b));
  });
}

/**
 * A column of names, unless no row has one.
 * @template Row
 * @param {string} title @param {Row[]} rows @param {(row: Row) => string} name @param {(row: Row) => Child} cell
 * @returns {Column<Row> | false}
 */
export function nameColumn(title, rows, name, cell = name) {
  return rows.some(name) && {
    title, kind: 'name', order: name,
    cell: (row) => h('span', { title: name(row), class: name(row).length > LONG_NAME && 'long' }, cell(row)),
  };
}

/**
 * @template {{cluster: string}} Row
 * @param {View} view @param {Row[]} rows
 */
export function clusterColumn(view, rows) {
  return view.mixed && nameColumn('Cluster', rows, (row) => row.cluster);
}

/**
 * A column of hours for each resource.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => Amounts | undefined} seconds @param {boolean} signed
 * @returns {Column<Row>[]}
 */
export function hoursColumns(rows, seconds, signed = false) {
  return resourcesIn(rows.map(seconds)).map((resource) => {
    const order = (/** @type {Row} */ row) => amountOf(seconds(row), resource);
    return {
      title: hoursName(resource), kind: 'figure', order, cell: (row) => (order(row) ? hours(seconds(row), resource, signed) : '–'),
      total: hours({ [resource]: rows.reduce((total, row) => total + order(row), 0) }, resource, signed),
    };
  });
}
