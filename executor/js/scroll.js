// Scrolling, where the browser does it. A pane that draws its own scrolling needs the wheel.
import { bringIntoView } from "./aim.js";
import { nextFrame } from "./reaction.js";
import { captured, elementOf, parentOf, plain } from "./state.js";

/** @typedef {{x: number, y: number, pixels: number}} Way x and y are in screens, unless pixels is set. */

/** Reports whether a person can scroll an element along a way's axis. @param {Element} element @param {Way} way */
function scrolls(element, way) {
  const { scrollWidth, scrollHeight, clientWidth, clientHeight } = plain(element);
  if (way.x ? scrollWidth <= clientWidth + 1 : scrollHeight <= clientHeight + 1) return false;
  const overflow = (/** @type {Element} */ box) => getComputedStyle(box)[way.x ? "overflowX" : "overflowY"];
  if (element !== document.scrollingElement) return /auto|scroll/.test(overflow(element));
  return ![document.documentElement, document.body].some((box) => box && /hidden|clip/.test(overflow(box)));
}

/** Lists the panes that may be meant, the likeliest first. @param {Element | null} target @param {Way} way */
function* panesFor(target, way) {
  const fits = (/** @type {Element} */ element) => scrolls(element, way);
  if (target) {
    if (fits(target)) yield target;
    return;
  }
  const root = document.scrollingElement;
  if (root && fits(root)) yield root;
  for (let at = document.elementFromPoint(innerWidth / 2, innerHeight / 2); at; at = parentOf(at))
    if (fits(at)) yield at;
  if (root && fits(root)) return;
  const area = (/** @type {Element} */ element) => plain(element).clientWidth * plain(element).clientHeight;
  yield* captured
    .filter(fits)
    .sort((a, b) => area(b) - area(a))
    .slice(0, 1);
}

/**
 * Scrolls an element's content, or with no way brings it into view. With no element it scrolls the page, or its main pane.
 * @param {number | null} id
 * @param {Way} way
 * @returns {Promise<{state: "ok" | "gone" | "invisible" | "at_end" | "wheel", width?: number, height?: number}>}
 */
export async function scrollPane(id, way) {
  const target = id === null ? null : elementOf(id);
  if (target === false) return { state: "gone" };
  const { x, y, pixels } = way;
  if (target && !plain(target).getClientRects().length && !target.hasChildNodes()) return { state: "invisible" };
  if (target) bringIntoView(target, !x && !y);
  let state = /** @type {"ok" | "at_end" | "wheel"} */ (x || y ? "wheel" : "ok");
  for (const pane of state === "ok" ? [] : panesFor(target, way)) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = plain(pane);
    plain(pane).scrollBy({ left: x * (pixels || clientWidth), top: y * (pixels || clientHeight), behavior: "instant" });
    state = plain(pane).scrollLeft === scrollLeft && plain(pane).scrollTop === scrollTop ? "at_end" : "ok";
    if (state === "ok") break;
  }
  if (state === "ok") await nextFrame();
  const { width, height } = target ? plain(target).getBoundingClientRect() : { width: innerWidth, height: innerHeight };
  return { state, width: Math.min(width, innerWidth), height: Math.min(height, innerHeight) };
}
