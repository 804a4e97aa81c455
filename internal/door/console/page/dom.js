// Building the page. Strings only ever become text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function part(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Shows one row for each item. A row whose item has not changed stays, with its
 * focus and whatever was typed into it.
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
export function showList(id, items, draw) {
  const list = part(id, HTMLElement);
  const old = new Map([...list.children].map((row) => [keys.get(row), row]));
  const rows = items.map((item) => {
    const key = JSON.stringify(item);
    const row = old.get(key) ?? draw(item);
    old.delete(key);
    keys.set(row, key);
    return row;
  });
  for (const row of old.values()) row.remove();
  rows.forEach((row, index) => {
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
}

/** @type {WeakMap<Element, string>} */
const keys = new WeakMap();

/** @param {"signed-out" | "away" | "overview" | "session" | "seat"} id @returns {boolean} whether that is a change */
export function showView(id) {
  const changed = part(id, HTMLElement).hidden === true;
  for (const view of document.querySelectorAll("main")) view.hidden = view.id !== id;
  part("sign-out", HTMLElement).hidden = id !== "overview" && id !== "session";
  return changed;
}

/** Leaves the same text alone, so that a screen reader does not repeat it. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

let fading = 0;

/** @param {"good" | "bad"} tone @param {(Node | string)[]} words */
export function notify(tone, ...words) {
  const notice = part("notice", HTMLElement);
  Object.assign(notice, { className: tone, hidden: false }).replaceChildren(...words);
  clearTimeout(fading);
  fading = setTimeout(dismissNotice, tone === "bad" ? 15000 : 6000);
}

export function dismissNotice() {
  part("notice", HTMLElement).hidden = true;
}
