// DOM updates. Strings are inserted as text, never parsed as HTML.

/** The items last rendered into each element, as JSON. @type {WeakMap<Element, string>} */
const renderedItems = new WeakMap();

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function getElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} ${selector}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function createElement(tag, children = [], className = "") {
  const element = Object.assign(document.createElement(tag), className ? { className } : {});
  element.append(...children);
  return element;
}

/**
 * Replaces the children of `target` with one per item. Does nothing if `items` is unchanged, so that a text selection
 * survives and a screen reader announces an alert once.
 * @template T
 * @param {Element | string} target An element or its selector.
 * @param {T[]} items
 * @param {(item: T) => Node | string} renderItem
 */
export function renderList(target, items, renderItem) {
  const parent = typeof target === "string" ? getElement(target, Element) : target;
  const json = JSON.stringify(items);
  if (renderedItems.get(parent) === json) return;
  renderedItems.set(parent, json);
  parent.replaceChildren(...items.map(renderItem));
}

/**
 * @param {Element | string} target An element or its selector.
 * @param {string} text
 */
export function setText(target, text) {
  renderList(target, [text], String);
}

/** @param {string[]} cells */
export function createRow(cells) {
  return createElement("tr", cells.map((cell) => createElement("td", [cell])));
}
