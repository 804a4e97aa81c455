// The numbers that the browser draws before the items of a list.

/** Returns the style of an item's number, or "" if it has a bullet or nothing. @param {CSSStyleDeclaration} style */
export function markerOf({ display, listStyleType }) {
  return display.includes("list-item") && !/^(none|disc|circle|square|disclosure|")/.test(listStyleType)
    ? listStyleType
    : "";
}

/**
 * Counts a list's items, which must be given in their order.
 * @param {Element} item
 * @param {Map<Element | null, number>} last the number that each list has come to
 */
export function numberOf(item, last) {
  const list = item.closest("ol, ul, menu") ?? item.parentElement;
  const step = list instanceof HTMLOListElement && list.reversed ? -1 : 1;
  const stated = (/** @type {string | null | undefined} */ text) =>
    /^\s*-?\d/.test(text ?? "") ? Number.parseInt(text ?? "", 10) : undefined;
  const first = () =>
    stated(list?.getAttribute("start")) ?? (step < 0 ? (list?.querySelectorAll(":scope > li").length ?? 1) : 1);
  const before = last.get(list);
  const number = stated(item.getAttribute("value")) ?? (before === undefined ? first() : before + step);
  last.set(list, number);
  return number;
}
