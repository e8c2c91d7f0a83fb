// Money and billed quantities, which are added up exactly.

const PLACES = 12;

/** @typedef {bigint} Exact  A decimal number times 10^12. */

/** @param {string | undefined} text @returns {Exact} */
export function exact(text = '0') {
  const [whole, fraction = ''] = text.split('.');
  return BigInt(whole + fraction.padEnd(PLACES, '0').slice(0, PLACES));
}

/**
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => Exact} value
 */
export function totalOf(rows, value) {
  return rows.reduce((total, row) => total + value(row), 0n);
}

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/** @param {Exact} value @param {number} least @param {number} most places @param {boolean} signed */
function format(value, least, most, signed) {
  const key = [least, most, signed].join();
  const formatter = formats.get(key) ??
    new Intl.NumberFormat('en', { minimumFractionDigits: least, maximumFractionDigits: most, signDisplay: signed ? 'exceptZero' : 'negative' });
  formats.set(key, formatter);
  return formatter.format(/** @type {Intl.StringNumericLiteral} */ (`${value}e-${PLACES}`)).replace('-', '−');
}

/** @param {Exact} value @param {number} places @param {boolean} signed */
export function money(value, places, signed = false) {
  return format(value, places, places, signed);
}

/** Unit-hours: to two places, or to six if they are less than one. @param {Exact} value @param {boolean} signed */
export function units(value, signed = false) {
  return format(value, 0, value > -exact('1') && value < exact('1') ? 6 : 2, signed);
}
