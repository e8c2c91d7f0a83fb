// The log's records, each of which opens to show what was sent and what it did to the books.

/** @import {Anomaly, LogRecord, Posting, Query} from './types.js' */
/** @import {View} from './view.js' */
import { describe, plural } from './amounts.js';
import { h } from './dom.js';
import { labelName, linkTo, recordLink, sentence } from './links.js';
import { badge, empty, facts, slowButton } from './parts.js';
import { NO_TIME } from './route.js';
import { table } from './table.js';

const PAGE_RECORDS = 100;

/** @param {View} view @param {Query} query @param {string} advice what to try if there is none */
export async function recordList(view, query, advice) {
  const list = h('div', { class: 'records' });
  /** @type {string | undefined} */
  let cursor;
  const addPage = async () => {
    const { rows, next } = await view.ask('history', { ...query, limit: PAGE_RECORDS, cursor });
    // A record has its anomalies as they were just after it, and later records may have resolved or replaced them.
    const anomalies = rows.length === 0 ? [] : (await view.ask('anomalies', { all: 'true', record: rows.map((row) => String(row.sequence)) })).rows;
    const few = cursor === undefined && rows.length <= 3;
    list.append(...rows.map((row) =>
      record(view, row, anomalies.filter((anomaly) => [anomaly.raised_sequence, anomaly.cause.sequence].includes(row.sequence)), few)));
    cursor = next;
  };
  do await addPage(); while (cursor && list.children.length < (view.memory.rows.get('records') ?? 0));
  if (list.children.length === 0) return empty('No record matches', advice);
  const more = h('p', { class: 'more', hidden: !cursor }, 'There are later records.', slowButton('Show more', 'more', async () => {
    const shown = list.children.length;
    await addPage();
    view.memory.rows.set('records', list.children.length);
    list.children[shown]?.querySelector('summary')?.focus();
    more.hidden = !cursor;
  }));
  return h('div', {}, list, more);
}

/** @param {View} view @param {LogRecord} row @param {Anomaly[]} anomalies those that it raised or caused, as they stand @param {boolean} open */
function record(view, row, anomalies, open) {
  const about = [view.mixed && row.cluster, ...['container', 'node', 'queue', 'label'].map((key) => row.data[key])].filter(Boolean);
  const change = row.postings.length > 1 ? plural(row.postings.length, 'posting') : describe(row.postings[0]?.resources, true);
  const revised = anomalies.some((anomaly) => anomaly.resolved || anomaly.raised_sequence !== row.sequence);
  const details = h('details', { open: view.memory.open.get(row.sequence) ?? open }, h('summary', { id: `record-${row.sequence}` },
    h('span', { class: 'muted figure' }, `#${row.sequence}`), h('time', { datetime: row.time }, view.clock.show(row.time)),
    h('b', {}, row.type || 'unreadable'), h('span', { class: 'about' }, about.slice(0, view.mixed ? 3 : 2).join(' · ')),
    h('span', { class: 'actions' }, ...marks(row, anomalies), revised && badge('revised since'), h('span', { class: 'muted' }, change))),
  h('div', { class: 'record' },
    ...row.anomalies.map((anomaly) => anomaly.resolved && h('p', { class: 'banner' }, 'It resolved: ', sentence(view, anomaly))),
    ...anomalies.toSorted((a, b) => b.raised_sequence - a.raised_sequence).map((anomaly) => standing(view, row, anomaly)),
    provenance(view, row), h('pre', {}, row.bytes === undefined ? JSON.stringify(row.data) : decode(row.bytes)),
    row.postings.length > 0 ? postings(view, row.cluster, row.postings) : h('p', { class: 'muted' }, 'It posted nothing to the books.'),
    revised && h('p', { class: 'muted' }, 'That is what it did when it arrived. A later record’s postings hold any correction.')));
  details.addEventListener('toggle', () => view.memory.open.set(row.sequence, details.open));
  return details;
}

/** @param {View} view @param {LogRecord} row @param {Anomaly} anomaly */
function standing(view, row, anomaly) {
  const { raised_sequence: raised, resolved_sequence: resolved } = anomaly;
  const since = raised === row.sequence ? ['Raised'] : ['Since ', recordLink(view, raised)];
  return h('p', { class: resolved ? 'banner' : 'banner warn' },
    ...(resolved ? ['No longer so, since ', recordLink(view, resolved)] : since), ': ', sentence(view, anomaly));
}

/** @param {LogRecord} row @param {Anomaly[]} anomalies */
function marks(row, anomalies) {
  const open = new Set(anomalies.filter(({ kind, resolved }) => kind !== row.outcome && !resolved).map(({ kind }) => kind));
  return [
    row.outcome !== 'applied' && badge(row.outcome.replaceAll('_', ' '), ['rejected', 'conflict'].includes(row.outcome) ? 'bad' : 'plain'),
    row.voided_by !== undefined && badge('voided'), row.inferred && badge('time inferred'),
    ...[...open].map((kind) => badge(kind.replaceAll('_', ' '), 'warn')),
  ];
}

/** @param {View} view @param {LogRecord} row */
function provenance(view, row) {
  const name = (/** @type {string} */ key) => (typeof row.data[key] === 'string' ? row.data[key] : undefined);
  return facts([
    ['Record', recordLink(view, row.sequence)],
    ['Happened', h('a', { href: view.route.to('overview', { ...NO_TIME, at: row.time }), title: 'See the cluster at this instant' },
      view.clock.show(row.time, true))],
    ['Recorded', view.clock.show(row.recorded_at, true)], ['Source', row.source], ['Id', row.id], ['Sender', row.sender], ['Import', row.import],
    ['Container', linkTo(view, 'container', row.cluster, name('container'))], ['Node', linkTo(view, 'node', row.cluster, name('node'))],
    ['Application', linkTo(view, 'app', row.cluster, name('app'))],
    ['Voids', row.voids !== undefined && recordLink(view, row.voids)], ['Voided by', row.voided_by !== undefined && recordLink(view, row.voided_by)],
    ['Hash', h('code', { title: row.hash }, row.hash.slice(0, 16))],
  ]);
}

/** @param {View} view @param {string} cluster @param {Posting[]} rows */
function postings(view, cluster, rows) {
  return table(view, rows, [
    { title: 'Posted to', cell: (row) => row.book },
    { title: 'From', cell: (row) => view.clock.show(row.time, true) },
    { title: 'Label', cell: (row) => labelName(row.label) },
    { title: 'Node', cell: (row) => linkTo(view, 'node', cluster, row.node) },
    { title: 'Container', cell: (row) => linkTo(view, 'container', cluster, row.container) },
    { title: 'Change', kind: 'figure', cell: (row) => describe(row.resources, true) },
  ]);
}

/** @param {string} base64 */
function decode(base64) {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
}
