// Finds the point at which a real click reaches an element.
import { motions } from "./motion.js";
import { concealed, coverAt, onScreen } from "./sight.js";
import { captured, elementOf, frameIDs, plain, watch } from "./state.js";

/** @typedef {{state: string, x?: number, y?: number}} Aim */

const leading = "a[href]:not([href^='#'], [href^=javascript i]), form button:not([type]), [type=submit]";

/** @param {Element} element @param {boolean} always */
export function bringIntoView(element, always) {
  const { left, top, right, bottom } = plain(element).getBoundingClientRect();
  if (always || !onScreen(left, top) || !onScreen(right - 1, bottom - 1)) {
    plain(element).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  }
}

/** @param {Element} element @returns {Aim} */
function clearPoint(element) {
  let boxes = [...plain(element).getClientRects()];
  if (!boxes.some((box) => box.width && box.height)) {
    // An element with no box of its own is clicked on its content.
    const range = document.createRange();
    range.selectNodeContents(element);
    boxes = [...range.getClientRects()];
  }
  let state = "invisible";
  for (const box of boxes.filter(({ width, height }) => width && height).slice(0, 4)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const y = (top + Math.min(box.bottom, innerHeight)) / 2;
    for (const share of [0.5, 0.15, 0.85]) {
      const x = left + (Math.min(box.right, innerWidth) - left) * share;
      state = coverAt(element, x, y);
      if (!state) return { state: "ok", x, y };
    }
  }
  return { state };
}

/** @param {Element} element */
function moving(element) {
  return motions().some(
    ({ target, end, changes }) =>
      end !== Infinity && plain(target).contains(element) && changes(/transform|translate|top|left|height/i),
  );
}

/**
 * @param {number} id
 * @param {number[]} filled fields that must still hold their values
 * @returns {Aim}
 */
export function aim(id, filled) {
  const element = elementOf(id);
  const emptied = filled.map(elementOf).some((field) => !field || ("value" in field && !field.value));
  if (!element || emptied) return { state: "gone" };
  if (plain(element).matches(":disabled, [aria-disabled=true]")) return { state: "disabled" };
  if (moving(element)) return { state: "moving" };
  watch(document); // a change since the last capture has ended the watch
  bringIntoView(element, false);
  const first = clearPoint(element);
  if (first.state === "ok") return first;
  // It may sit under a sticky header, or outside its own scrolling box.
  bringIntoView(element, true);
  return clearPoint(element);
}

/**
 * Carries a point of a child frame into this document, and checks the frame's element.
 * @param {string} frameID
 * @param {number} innerX
 * @param {number} innerY
 * @returns {Aim}
 */
export function aimThrough(frameID, innerX, innerY) {
  const owner = captured.find((element) => frameIDs.get(element) === frameID);
  if (!owner?.checkVisibility({ visibilityProperty: true })) return { state: "invisible" };
  if (concealed(owner, owner.getBoundingClientRect())) return { state: "invisible" };
  const { paddingLeft, paddingTop } = getComputedStyle(owner);
  const place = () => {
    const box = owner.getBoundingClientRect();
    return {
      x: box.left + owner.clientLeft + Number.parseFloat(paddingLeft) + innerX,
      y: box.top + owner.clientTop + Number.parseFloat(paddingTop) + innerY,
    };
  };
  if (!onScreen(place().x, place().y)) bringIntoView(owner, true);
  const { x, y } = place();
  const cover = coverAt(owner, x, y);
  return { state: cover === "" || cover === "glazed" ? "ok" : cover, x, y };
}

/** Clicks an element that no pointer can reach. @param {number} id */
export function activate(id) {
  const element = elementOf(id);
  const options = { bubbles: true, cancelable: true, composed: true };
  if (element) plain(element).dispatchEvent(new MouseEvent("click", options));
}

/** Aims at a link or a form's button and activates it in one call, if it can. @param {number} id */
export function follow(id) {
  const element = elementOf(id);
  const leads = element && plain(element).matches(leading) && aim(id, []).state === "ok";
  if (leads) activate(id);
  return leads;
}

/** Reports whether a click at a point would land on an element. @param {number} id @param {number} x @param {number} y */
export function isAt(id, x, y) {
  const element = elementOf(id);
  return element && coverAt(element, x, y) === "";
}

/** Keeps the browser's own menu, which no view shows, from following the next right click. */
export function barBrowserMenu() {
  addEventListener("contextmenu", (event) => event.preventDefault(), { once: true });
}
