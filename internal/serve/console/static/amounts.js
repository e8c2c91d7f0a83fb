// Amounts for people: rounded, in GiB and core-hours. The exact ones are in the CSV.

/** @import {Amounts} from './types.js' */

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const BYTE_NAMES = '{{byte-names}}'.split(' '); // The server fills them in.
const FIRST = ['cpu', 'memory', 'gpu'];
const NAMES = new Map([['cpu', 'CPU'], ['memory', 'Memory'], ['gpu', 'GPU']]);
const COUNTED = new Map([['cpu', 'core'], ['gpu', 'GPU']]);

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat('en', { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const significant = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const hundredths = new Intl.NumberFormat('en', { maximumFractionDigits: 2, maximumSignificantDigits: 3, roundingPriority: 'morePrecision' });

/** Rounds, but never to zero. @param {number} value */
export function number(value) {
  return (Math.abs(value) >= 100 ? whole : significant).format(value);
}

/** @param {number} count @param {string} one @param {string} many */
export function plural(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** @param {number} fraction */
export function percent(fraction) {
  if (fraction > 0 && fraction < 0.005) return '<1%';
  return fraction > 0.995 && fraction < 1 ? '>99%' : `${whole.format(100 * fraction)}%`;
}

/** @param {Amounts | undefined} amounts @param {string} resource */
export function amountOf(amounts, resource) {
  return amounts && Object.hasOwn(amounts, resource) ? Number(amounts[resource]) : 0;
}

/** Every resource that any of the maps has, the usual ones first. @param {(Amounts | undefined)[]} maps */
export function resourcesIn(maps) {
  const names = new Set(maps.flatMap((amounts) => Object.keys(amounts ?? {})));
  return [...FIRST.filter((name) => names.delete(name)), ...[...names].sort()];
}

/** @param {Amounts[]} maps @returns {Amounts} */
export function sum(maps) {
  return Object.fromEntries(resourcesIn(maps).map((name) => [name, maps.reduce((total, map) => total + amountOf(map, name), 0)]));
}

/** @param {Amounts | undefined} amounts */
export function isNothing(amounts) {
  return resourcesIn([amounts]).length === 0;
}

/**
 * The clusters' capacity together, or nothing if that would set one's allocation against only the others' capacity.
 * @param {{cluster?: string, allocated: Amounts, capacity?: Amounts}[]} parts
 */
export function jointCapacity(parts) {
  const reported = new Set(parts.filter((part) => !isNothing(part.capacity)).map((part) => part.cluster));
  return parts.every((part) => isNothing(part.allocated) || reported.has(part.cluster)) ? sum(parts.map((part) => part.capacity ?? {})) : {};
}

/** @param {string} resource */
export function resourceName(resource) {
  return NAMES.get(resource) ?? resource;
}

/** @param {string} resource */
function inBytes(resource) {
  return BYTE_NAMES.some((name) => (name.endsWith('*') ? resource.startsWith(name.slice(0, -1)) : resource === name));
}

/** The unit in which an amount reads best. @param {string} resource @param {number} amount */
export function unitFor(resource, amount) {
  if (!inBytes(resource)) {
    const counted = COUNTED.get(resource);
    return { size: 1, name: counted ? counted + (Math.abs(amount) === 1 ? '' : 's') : resource };
  }
  const power = Math.min(Math.floor(Math.log2(Math.max(1, Math.abs(amount))) / 10), BYTE_UNITS.length - 1);
  return { size: 1024 ** power, name: BYTE_UNITS[power] };
}

/** "8 cores". @param {string} resource @param {number} amount @param {(value: number) => string} format */
export function quantity(resource, amount, format = number) {
  const unit = unitFor(resource, amount);
  return `${format(amount / unit.size)} ${unit.name}`;
}

/** "8 of 32 cores". @param {string} resource @param {number} part @param {number} total */
export function partOf(resource, part, total) {
  const unit = unitFor(resource, total || part);
  const own = part > 0 && unitFor(resource, part).size !== unit.size;
  return `${own ? quantity(resource, part) : number(part / unit.size)} of ${number(total / unit.size)} ${unit.name}`;
}

/** "8 cores, 32 GiB", or "" for nothing. @param {Amounts | undefined} amounts @param {boolean} signed */
export function describe(amounts, signed = false) {
  return resourcesIn([amounts]).map((resource) => {
    const amount = amountOf(amounts, resource);
    const text = quantity(resource, Math.abs(amount), hundredths.format) + (inBytes(resource) && resource !== 'memory' ? ` ${resource}` : '');
    return sign(amount, signed) + text;
  }).join(', ');
}

/** "Core-hours". @param {string} resource */
export function hoursName(resource) {
  if (inBytes(resource)) return resource === 'memory' ? 'GiB-hours' : `${resource} GiB-hours`;
  return `${resource === 'cpu' ? 'Core' : resourceName(resource)}-hours`;
}

/** @param {Amounts | undefined} seconds @param {string} resource @param {boolean} signed */
export function hours(seconds, resource, signed = false) {
  const value = amountOf(seconds, resource) / 3600 / (inBytes(resource) ? 2 ** 30 : 1), size = Math.abs(value);
  return sign(value, signed) + (size < 1 ? significant : tenths).format(size);
}

/** @param {number} value @param {boolean} signed */
function sign(value, signed) {
  return value < 0 ? '−' : signed && value > 0 ? '+' : '';
}
