// Finds the point at which a real click reaches an element.
import { motions, SHIFTS } from "./motion.js";
import { concealed, coverAt, onScreen } from "./sight.js";
import { captured, elementOf, frameIDs, plain, watch } from "./state.js";

/** @typedef {{state: string, x?: number, y?: number}} Aim */

/** @param {Element} element @param {boolean} always */
export function bringIntoView(element, always) {
  const { left, top, right, bottom } = plain(element).getBoundingClientRect();
  if (always || !onScreen(left, top) || !onScreen(right - 1, bottom - 1)) {
    plain(element).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  }
}

/** Reports whether a point is on another control inside an element, such as a row's Delete button. @param {Element} element @param {number} x @param {number} y */
function onInnerControl(element, x, y) {
  const hit = document.elementFromPoint(x, y);
  const inner = hit && plain(hit).closest("a[href], button, input, select, textarea, [role=button], [onclick]");
  if (!inner || inner === element || !plain(element).contains(inner)) return false;
  // A control that has the element's first words is what the element is for.
  const [words, its] = [element, inner].map((one) => plain(one).textContent.trim());
  return Boolean(words && !(its && words.startsWith(its)));
}

/** @param {Element} element @returns {Aim} */
function clearPoint(element) {
  const sized = (/** @type {DOMRect} */ { width, height }) =>
    element instanceof SVGElement ? width || height : width && height;
  let boxes = [...plain(element).getClientRects()];
  if (!boxes.some(sized)) {
    // An element with no box of its own is clicked on its content.
    const range = document.createRange();
    range.selectNodeContents(element);
    boxes = [...range.getClientRects()];
  }
  /** @type {Aim | undefined} */
  let fallback;
  // A shape, or a box that is partly covered, may be clear only away from its middle.
  const shares = [0.5, 0.15, 0.85, 0.33, 0.67];
  for (const box of boxes.filter(sized).slice(0, 4)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    for (const down of shares) {
      const y = top + (Math.min(box.bottom, innerHeight) - top) * down;
      for (const across of shares) {
        const x = left + (Math.min(box.right, innerWidth) - left) * across;
        const state = coverAt(element, x, y);
        if (!state && !onInnerControl(element, x, y)) return { state: "ok", x, y };
        if (!fallback || (!state && fallback.state !== "ok")) fallback = state ? { state } : { state: "ok", x, y };
      }
    }
  }
  const drawn = fallback && element instanceof SVGGeometryElement;
  const clear = (drawn ? shares.map((share) => pointAlong(element, share)) : []).find(
    ({ x, y }) => !coverAt(element, x, y),
  );
  return clear ? { state: "ok", x: clear.x, y: clear.y } : (fallback ?? { state: "invisible" });
}

/** A ring or a curve may be nowhere but on its line. @param {SVGGeometryElement} shape @param {number} share */
function pointAlong(shape, share) {
  return shape.getPointAtLength(shape.getTotalLength() * share).matrixTransform(shape.getScreenCTM() ?? undefined);
}

/** @param {Element} element */
function moving(element) {
  return motions().some(
    ({ target, end, changes }) => end !== Infinity && plain(target).contains(element) && changes(SHIFTS),
  );
}

/**
 * @param {number} id
 * @param {number[]} filled fields that must still hold their values
 * @param {boolean} [hovering] a disabled element may have something to say of itself
 * @returns {Aim}
 */
export function aim(id, filled, hovering) {
  const element = elementOf(id);
  const emptied = filled.map(elementOf).some((field) => !field || ("value" in field && !field.value));
  if (!element || emptied) return { state: "gone" };
  if (!hovering && plain(element).matches(":disabled, [aria-disabled=true]")) return { state: "disabled" };
  if (element instanceof HTMLAreaElement) return { state: "under-transparent" }; // it has no box of its own
  if (moving(element)) return { state: "moving" };
  watch(document); // a change since the last capture has ended the watch
  bringIntoView(element, false);
  const first = clearPoint(element);
  if (first.state === "ok") return first;
  // It may sit under a sticky header or footer, or outside its own scrolling box.
  let found = first;
  for (const block of /** @type {const} */ (["center", "end", "start", "center"])) {
    plain(element).scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    found = clearPoint(element);
    if (found.state !== "covered") break;
  }
  return found;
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
  return { state: cover === "" || cover === "under-transparent" ? "ok" : cover, x, y };
}

/** Clicks an element that no pointer can reach. @param {number} id */
export function activate(id) {
  const element = elementOf(id);
  const options = { bubbles: true, cancelable: true, composed: true };
  if (element) plain(element).dispatchEvent(new MouseEvent("click", options));
}

/** Reports whether a click at a point would land on an element. @param {number} id @param {number} x @param {number} y */
export function isAt(id, x, y) {
  const element = elementOf(id);
  return element && coverAt(element, x, y) === "";
}
