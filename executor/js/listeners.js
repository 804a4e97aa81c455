// Which plain elements can be acted on. No script can list listeners, so the executor asks the
// browser for them and hands their elements over.
import { plain } from "./state.js";

// The bit of chrome.listens for all but a passing pointer.
export const PRESSED = 1;

/** @type {WeakMap<Element, number>} */
export const listening = new WeakMap();

/** @type {ShadowRoot[]} The trees whose listeners the executor has yet to ask for. */
export const newTrees = [];
/** @type {WeakSet<ShadowRoot>} */
const treesMet = new WeakSet();

/** @param {ShadowRoot} root */
export function meetTree(root) {
  // A component that is only a slot or a native control has nothing more to point at.
  if (treesMet.has(root) || !root.querySelector(":not(style, slot, link, button, input, a, button *, a *)")) return;
  treesMet.add(root);
  newTrees.push(root);
}

export function takeTrees() {
  return newTrees.splice(0);
}

/** @param {number[]} kinds what each listens for @param {Node[]} nodes */
export function adoptListeners(kinds, ...nodes) {
  nodes.forEach((node, i) => {
    const element = node instanceof ShadowRoot ? node.host : node;
    if (element instanceof Element) listening.set(element, kinds[i] ?? 0);
  });
}

/** Reports whether an element is a large part of the page with controls of its own. @param {Element} element */
function isPane(element) {
  if (/^(html|body)$/.test(element.localName)) return true;
  if (!element.firstElementChild || !element.querySelector("a[href], button, input, select, textarea")) return false;
  const { width, height } = element.getBoundingClientRect();
  return Math.min(width, innerWidth) * Math.min(height, innerHeight) > (innerWidth * innerHeight) / 2;
}

/** Reports whether an element that listens is itself something to point at. @param {Element} element */
export function isTarget(element) {
  if (/^(table|thead|tbody|tfoot|form|label|option|slot|iframe)$/.test(element.localName) || isPane(element))
    return false;
  if (element.hasChildNodes()) return true;
  const { width, height } = element.getBoundingClientRect();
  return element instanceof SVGElement ? width + height > 0 : width * height > 0;
}

/** Reports whether an element's children are a series, such as cards, rows or cells. @param {Element} element */
export function holdsSeries(element) {
  const { firstElementChild: first, childElementCount: count } = element;
  if (!first || count < 2 || /^(p|br|path|use|line|polyline|text|tspan|b|i|strong|em)$/.test(first.localName))
    return false;
  // The marks of a chart are a picture, and not each a thing to point at.
  if (first instanceof SVGElement && count > 60) return false;
  const kin = plain(first).classList[0];
  let child = /** @type {Element | null} */ (first);
  const byTag = first instanceof SVGElement || /^(li|tr|td|article)$/.test(first.localName);
  for (let seen = 0; child && seen < 8; seen++, child = plain(child).nextElementSibling) {
    if (child.localName !== first.localName || (!byTag && plain(child).classList[0] !== kin)) return false;
  }
  return byTag || kin !== undefined || count > 2;
}

/** Reports whether a listener around an element may be meant for the items inside it. @param {Element} element */
export function passesOn(element) {
  const alone = !element.previousElementSibling && !element.nextElementSibling;
  return alone || /^(ul|ol|table|tbody|svg|g)$/.test(element.localName);
}

/** Reports whether an item of a series is a row of a board, whose cells are the targets. @param {Element} element */
export function isBoardRow(element) {
  return holdsSeries(element) && (element.textContent ?? "").trim().length <= 2 * element.childElementCount;
}

/** Reports whether an item of a series is only the frame of some controls. @param {Element} element */
export function framesControls(element) {
  const isFraming = (/** @type {Node} */ child) =>
    child instanceof Element
      ? plain(child).matches("a[href], button, label, [role=button]")
      : !(child instanceof Text) || !/\S/.test(child.data);
  return element.childElementCount > 0 && [...element.childNodes].every(isFraming);
}
