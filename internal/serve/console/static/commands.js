// The commands that findings and incidents give for their detail, each with a link to the page that answers the same.

/** @import {View} from './view.js' */
import { h } from './dom.js';
import { PAGES } from './pages.js';
import { NO_TIME } from './route.js';

const SWITCHES = ['unacknowledged'];
const SHARED = ['cluster', 'at', 'from', 'to', 'by', 'book'];
const PAGE_OF = new Map([['peaks', 'planning'], ['downtime', 'planning']]);

/** Undoes the shell's quoting. @param {string} command */
function parse(command) {
  const [, name = '', ...words] = (command.match(/(?:'[^']*'|\\'|[^\s'\\])+/g) ?? []).map((word) => word.replace(/'([^']*)'|\\(')/g, '$1$2'));
  /** @type {Record<string, string>} */
  const flags = {};
  for (let i = 0; i < words.length; i++) {
    const flag = words[i].slice(2);
    flags[flag] = SWITCHES.includes(flag) ? 'true' : words[++i];
  }
  delete flags['as-of']; // It is the view's own.
  return { page: name === 'containers' && flags.from ? 'usage/containers' : (PAGE_OF.get(name) ?? name), flags };
}

/** There is no link unless the page takes every flag, since it would show something else. @param {View} view @param {string} command */
export function detailOf(view, command) {
  const { page, flags } = parse(command), filters = PAGES.get(page)?.filters;
  const shown = filters && Object.keys(flags).every((flag) => SHARED.includes(flag) || filters.includes(flag));
  return h('p', { class: 'command' }, shown && h('a', { href: view.detail(page, { ...NO_TIME, cluster: undefined, ...flags }) }, 'Show'), h('code', {}, command));
}
