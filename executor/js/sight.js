// Whether a person could see and reach an element.
import { parentOf, plain } from "./state.js";

const leastSide = 4;
const leastOpacity = 0.1;

/** @typedef {Map<Element, ReturnType<typeof layerOf>>} Layers What is known of ancestors, while the page stands still. */

/** Reads what an element does to the sight of its content. @param {Element} element */
function layerOf(element) {
  const style = getComputedStyle(element);
  const { overflow } = style;
  const outermost = element === document.body || element === document.documentElement;
  const clips = overflow !== "visible" && !outermost && !/^(contents|inline)$/.test(style.display);
  return {
    parent: parentOf(element),
    opacity: Number(style.opacity) * Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1),
    shaped: style.clipPath !== "none" || style.clip !== "auto",
    position: style.position,
    style,
    scrolls: /auto|scroll/.test(overflow),
    frame: clips ? plain(element).getBoundingClientRect() : undefined,
  };
}

/** @param {number} x @param {number} y */
export function onScreen(x, y) {
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
}

/**
 * Reports whether a rendered element is tiny, faint, clipped away or off the page.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {Layers} layers
 */
export function concealed(element, box, layers = new Map()) {
  let { left, top, right, bottom } = box;
  let opacity = 1;
  let position = "static";
  let scrolls = false;
  let shaped = false;
  for (let at = /** @type {Element | null} */ (element); at; at = layers.get(at)?.parent ?? null) {
    const layer = layers.get(at) ?? layerOf(at);
    layers.set(at, layer);
    opacity *= layer.opacity;
    shaped ||= layer.shaped;
    // A positioned box escapes the clipping of ancestors that do not contain it.
    const escapes = position === "fixed" || (position === "absolute" && layer.position === "static");
    if (escapes && layer.style.transform === "none") continue;
    position = layer.position;
    const { frame } = layer;
    if (at === element || !frame) continue;
    if (frame.width < leastSide || frame.height < leastSide) return true;
    scrolls ||= layer.scrolls;
    if (scrolls) continue;
    left = Math.max(left, frame.left);
    top = Math.max(top, frame.top);
    right = Math.min(right, frame.right);
    bottom = Math.min(bottom, frame.bottom);
  }
  if (opacity < leastOpacity || right - left < leastSide || bottom - top < leastSide) return true;
  const x = (left + right) / 2;
  const y = (top + bottom) / 2;
  if (onScreen(x, y)) return shaped && !rootOf(element).elementsFromPoint(x, y).includes(element);
  if (scrolls) return false;
  return position === "fixed" || right + scrollX <= 0 || bottom + scrollY <= 0 || left + scrollX > 2 * screen.width;
}

/** @param {Element} element */
function rootOf(element) {
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? root : document;
}

/** @param {Element} outer @param {Element} inner */
function holds(outer, inner) {
  let at = /** @type {Element | null} */ (inner);
  while (at && at !== outer) at = parentOf(at);
  return at !== null;
}

/**
 * Says what lies on an element at a point: nothing, something that does not
 * hide it, something that does, or a banner or dialog.
 * @param {Element} element
 * @param {number} x
 * @param {number} y
 * @returns {"" | "glazed" | "buried" | "covered"}
 */
export function coverAt(element, x, y) {
  const root = rootOf(element);
  const hit = root.elementFromPoint(x, y);
  if (!hit) return "glazed";
  if (holds(element, hit) || (root instanceof ShadowRoot && root.host.contains(hit))) return "";
  const label = plain(hit).closest("label");
  if (label?.control === element) return "";
  let solid = false;
  for (let at = /** @type {Element | null} */ (hit); at && !holds(at, element); at = parentOf(at)) {
    const style = getComputedStyle(at);
    if (style.position === "fixed" || style.position === "sticky" || plain(at).matches("dialog, [aria-modal]")) {
      return "covered";
    }
    solid ||= !label && (at instanceof HTMLInputElement || style.backgroundColor.startsWith("rgb("));
  }
  return solid ? "buried" : "glazed";
}

/**
 * Reports whether a field is concealed, or hidden under something that is
 * neither a banner nor a dialog.
 * @param {Element} field
 * @param {DOMRect} box
 * @param {Layers} [layers]
 */
export function unseen(field, box, layers) {
  if (concealed(field, box, layers)) return true;
  const y = box.top + box.height / 2;
  if (!onScreen(box.left + box.width / 2, y)) return false;
  return [0.5, 0.1, 0.9].every((share) => coverAt(field, box.left + box.width * share, y) === "buried");
}

/** Reports whether a computed colour is the red of an error. @param {string} colour */
export function isRed(colour) {
  const [red = 0, green = 0, blue = 0, alpha = 1] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return alpha > 0.05 && red > 110 && red - Math.max(green, blue) > (green > 190 ? 12 : 60) && green - blue < 35;
}
