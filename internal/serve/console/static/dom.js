// Builds elements. A string only ever becomes a text node or an attribute's value, so users' text stays text.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/** A direction mark in a name would reverse the text around it, so it is spelled out, as in the command line's tables. @param {string} text */
function spelled(text) {
  return text.replace(/\p{Bidi_Control}/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    const text = value === true ? '' : String(value);
    if (value !== undefined && value !== false) element.setAttribute(name, name === 'title' || name === 'aria-label' ? spelled(text) : text);
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined)
    .map((child) => (typeof child === 'string' ? spelled(child) : child)));
  return element;
}

/** Like fill, but leaves alone what already says the same, which keeps its focus and is not read out again. @param {Element} element @param {...Child} children */
export function update(element, ...children) {
  const next = h('div', {}, ...children);
  if (next.textContent !== element.textContent) element.replaceChildren(...next.childNodes);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * Positions an element by fractions of its parent. The security policy allows this, and not a style attribute.
 * @template {HTMLElement} E
 * @param {E} element @param {{left?: number, width?: number, bottom?: number}} fractions
 */
export function place(element, fractions) {
  for (const [side, fraction] of Object.entries(fractions)) element.style.setProperty(side, `${100 * clamp(fraction, 0, 1)}%`);
  return element;
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(most, Math.max(least, value));
}

/** @param {string} text @param {(button: HTMLButtonElement) => void} press @param {Attributes} attributes */
export function button(text, press, attributes = {}) {
  const element = h('button', { type: 'button', ...attributes }, text);
  element.addEventListener('click', () => press(element));
  return element;
}

/** @param {Attributes} attributes @param {() => void} submit @param {...Child} children */
export function form(attributes, submit, ...children) {
  const element = h('form', { autocomplete: 'off', spellcheck: 'false', ...attributes }, ...children);
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/**
 * @param {Attributes} attributes @param {[value: string, text: string][]} options @param {string} chosen
 * @param {(value: string) => void} [change]
 */
export function select(attributes, options, chosen, change) {
  const element = h('select', attributes, ...options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
  element.addEventListener('change', () => change?.(element.value));
  return element;
}

/** @param {string} name @param {Node} control */
export function field(name, control) {
  return h('label', { class: 'field' }, h('span', {}, name), control);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}
