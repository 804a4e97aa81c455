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
 * @returns {"" | "under-transparent" | "buried" | "covered"}
 */
export function coverAt(element, x, y) {
  const root = rootOf(element);
  const hit = root.elementFromPoint(x, y);
  if (!hit) return "under-transparent";
  if (holds(element, hit) || (root instanceof ShadowRoot && root.host.contains(hit))) return "";
  if (plain(element).closest("[inert]")) return "covered";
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
  return solid ? "buried" : "under-transparent";
}

/**
 * Reports whether a field for a code shows as a row of boxes that the page draws in its place.
 * @param {Element} field
 * @param {DOMRect} box
 * @param {Layers} [layers]
 */
function drawnAsBoxes(field, box, layers) {
  const [leastBoxes, mostElements] = [4, 100];
  if (!(field instanceof HTMLInputElement) || field.type === "password") return false;
  if (field.autocomplete !== "one-time-code" && (field.maxLength < leastBoxes || field.maxLength > 12)) return false;
  const wrapper = parentOf(field);
  const around = wrapper && plain(parentOf(wrapper) ?? wrapper).querySelectorAll("div, span, li");
  if (!around || around.length > mostElements) return false;
  const columns = new Set();
  for (const cell of around) {
    const place = cell.getBoundingClientRect();
    const [x, y] = [place.left + place.width / 2, place.top + place.height / 2];
    const within = x > box.left && x < box.right && y > box.top && y < box.bottom;
    if (within && place.width <= box.width / leastBoxes && !concealed(cell, place, layers)) columns.add(Math.round(x));
  }
  return columns.size >= leastBoxes;
}

/**
 * Reports whether a field is concealed, or hidden under something that is
 * neither a banner nor a dialog nor its own drawing.
 * @param {Element} field
 * @param {DOMRect} box
 * @param {Layers} [layers]
 */
export function unseen(field, box, layers) {
  const y = box.top + box.height / 2;
  const buried = () =>
    onScreen(box.left + box.width / 2, y) &&
    [0.5, 0.1, 0.9].every((share) => coverAt(field, box.left + box.width * share, y) === "buried");
  return (concealed(field, box, layers) || buried()) && !drawnAsBoxes(field, box, layers);
}

/** Reports whether a computed colour is the red of an error. @param {string} colour */
export function isRed(colour) {
  const [red = 0, green = 0, blue = 0, alpha = 1] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return alpha > 0.05 && red > 110 && red - Math.max(green, blue) > (green > 190 ? 12 : 60) && green - blue < 35;
}

/** Returns the box inside an element's border and padding. @param {Element} element @param {CSSStyleDeclaration} style */
export function contentBox(element, style) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const [top = 0, right = 0, bottom = 0, left = 0] = ["top", "right", "bottom", "left"].map(
    (side) =>
      Number.parseFloat(style.getPropertyValue(`padding-${side}`)) +
      Number.parseFloat(style.getPropertyValue(`border-${side}-width`)),
  );
  return new DOMRect(x + left, y + top, width - left - right, height - top - bottom);
}

/** @type {Range | undefined} One range serves all, since the page's every change updates each that lives. */
let sharedRange;

/** @param {Text} node */
export function rangeOver(node, start = 0, end = node.length) {
  sharedRange ??= document.createRange();
  sharedRange.setStart(node, start);
  sharedRange.setEnd(node, end);
  return sharedRange;
}
