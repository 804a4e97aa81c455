// The agent's pointer: where it goes, and whether it did what was meant.
import { aim, bringIntoView } from "./aim.js";
import { motions, SHIFTS } from "./motion.js";
import { swallow } from "./shield.js";
import { coverAt, onScreen } from "./sight.js";
import { elementOf, idOf, parentOf, pinned, plain } from "./state.js";

/** @typedef {{x: number, y: number}} Point */

/** Returns an id that lasts as long as an element, or 0. @param {number} id @param {boolean} pin give it a ref, whatever it is */
export function lastingID(id, pin) {
  const element = elementOf(id);
  if (element && pin) pinned.add(element);
  return element ? idOf(element) : 0;
}

/** @type {(Point & {on: Element | null}) | undefined} */
let resting;
/** @type {Element | undefined} The element that the next press is meant for. */
let aimedAt;
let missed = false;

/**
 * @param {number} id
 * @param {Point | null} offset from the element's top left corner
 * @param {boolean} pressing
 * @returns {import("./aim.js").Aim & {overtaken?: boolean}} overtaken if something has come under the resting pointer
 */
export function point(id, offset, pressing) {
  const overtaken = resting && document.elementFromPoint(resting.x, resting.y) !== resting.on;
  const element = elementOf(id);
  if (!element) return { state: "gone" };
  let at = offset ? offsetPoint(element, offset) : aim(id, [], !pressing);
  if (/under-transparent|buried/.test(at.state) && isCaption(element)) {
    const { width, height } = plain(element).getBoundingClientRect();
    offset = { x: width / 2, y: height / 2 };
    at = offsetPoint(element, offset);
  }
  if (at.x === undefined || at.y === undefined) return at;
  resting = { x: at.x, y: at.y, on: document.elementFromPoint(at.x, at.y) };
  [aimedAt, missed] = [pressing && !offset ? element : undefined, false];
  return { ...at, overtaken };
}

/** Reports whether an element lets the pointer through to the shape that it is written on. @param {Element} element */
function isCaption(element) {
  return (
    getComputedStyle(element).pointerEvents === "none" && !plain(element).closest("a, button, input, [role=button]")
  );
}

/** @param {Element} element @param {Point} offset @returns {import("./aim.js").Aim} */
function offsetPoint(element, offset) {
  const place = () => {
    const { left, top } = plain(element).getBoundingClientRect();
    return { x: left + offset.x, y: top + offset.y };
  };
  if (!plain(element).checkVisibility()) return { state: "invisible" };
  const { width, height } = plain(element).getBoundingClientRect();
  if (offset.x < 0 || offset.y < 0 || offset.x > width || offset.y > height) return { state: "outside" };
  const cover = () => (onScreen(place().x, place().y) ? coverAt(element, place().x, place().y) : "invisible");
  if (cover()) bringIntoView(element, true);
  if (cover() === "invisible")
    scrollBy({ left: place().x - innerWidth / 2, top: place().y - innerHeight / 2, behavior: "instant" });
  return cover() === "covered" || cover() === "invisible" ? { state: cover() } : { state: "ok", ...place() };
}

/** Holds back a click if the page has put something else in its way since it was aimed. @param {MouseEvent} event */
function vetPress(event) {
  if (!event.isTrusted) return;
  if (aimedAt && event.type === "pointerdown") {
    // A page may redraw the element under the pointer, and its double is as good.
    const under = document.elementFromPoint(event.x, event.y);
    missed = aimedAt.isConnected
      ? coverAt(aimedAt, event.x, event.y) !== ""
      : under?.textContent !== resting?.on?.textContent;
    aimedAt = undefined;
  }
  if (missed) swallow(event);
}

for (const type of /** @type {const} */ ([
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
]))
  addEventListener(type, vetPress, true);

/** Reports whether the last press was held back. */
export function pressMissed() {
  const was = missed;
  [aimedAt, missed] = [undefined, false];
  return was;
}

/** Returns the two items of one list that two elements are in, if they are. @param {Element} from @param {Element} to */
function listItems(from, to) {
  for (let target = /** @type {Element | null} */ (to); target; target = parentOf(target)) {
    const source = [...(plain(target).parentElement?.children ?? [])].find((child) => plain(child).contains(from));
    if (!source) continue;
    const alike = source.localName === target.localName && source.classList[0] === target.classList[0];
    return alike && source !== target ? [source, target].map((item) => plain(item).getBoundingClientRect()) : [];
  }
  return [];
}

/**
 * Says where to let go of one element over another.
 * @param {number} id
 * @param {number | null} sourceID if it is in this document
 * @param {Point | null} offset
 * @param {boolean} scroll
 * @returns {import("./aim.js").Aim & {listed?: boolean}} listed if both are items of a list
 */
export function dropPoint(id, sourceID, offset, scroll) {
  const [target, source] = [elementOf(id), sourceID !== null && elementOf(sourceID)];
  if (!target) return { state: "gone" };
  if (!plain(target).checkVisibility()) return { state: "invisible" };
  const [from, to] = source ? listItems(source, target) : [];
  // A list moves an item past another once the pointer is past that one's middle.
  const share = (/** @type {number} */ way, /** @type {number} */ size) =>
    Math.abs(way) < size / 2 ? 0.5 : 0.5 + Math.sign(way) * 0.3;
  const place = () => {
    const { left, top, right, bottom } = plain(target).getBoundingClientRect();
    if (offset) return { x: left + offset.x, y: top + offset.y };
    const between = (/** @type {number[]} */ ...[low = 0, high = 0, limit = 0, part = 0]) =>
      high - low > limit ? (Math.max(low, 0) + Math.min(high, limit)) / 2 : low + (high - low) * part;
    return {
      x: between(left, right, innerWidth, from && to ? share(to.x - from.x, Math.min(from.width, to.width)) : 0.5),
      y: between(top, bottom, innerHeight, from && to ? share(to.y - from.y, Math.min(from.height, to.height)) : 0.5),
    };
  };
  const inSight = () => {
    const { x, y } = place();
    return onScreen(x, y) && !clippedAt(target, x, y);
  };
  if (scroll && !inSight()) bringIntoView(target, true);
  return inSight() ? { state: "ok", ...place(), listed: Boolean(from) } : { state: "invisible" };
}

/** Reports whether a point of an element is scrolled out of a box around it. @param {Element} element @param {number} x @param {number} y */
function clippedAt(element, x, y) {
  for (let at = parentOf(element); at && at !== document.body; at = parentOf(at)) {
    const { left, top, right, bottom } = plain(at).getBoundingClientRect();
    if ((x < left || x > right || y < top || y > bottom) && /auto|scroll/.test(getComputedStyle(at).overflow))
      return true;
  }
  return false;
}

/** Reports whether items are still sliding aside. */
export function makingRoom() {
  return motions().some(({ end, changes }) => end <= 1000 && changes(SHIFTS));
}

/** Keeps the browser's own menu, which no view shows, from following the next right click. */
export function barBrowserMenu() {
  addEventListener("contextmenu", (event) => event.preventDefault(), { once: true });
}
