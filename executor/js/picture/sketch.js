// Lists what a document paints in the viewport, as marks that hold no words. dom.Scene reads them.
import { capture } from "../capture.js";
import { inParts } from "../parts.js";
import { plain, shadowOf } from "../state.js";
import { boxPaints, sketchGenerated } from "./boxes.js";
import { controlPaints } from "./fields.js";
import { sketchText } from "./lines.js";
import { picturePaints } from "./pixels.js";
import { shapePaints } from "./shapes.js";

/**
 * @typedef {import("./draw.js").Paint} Paint
 * @typedef {import("./draw.js").Rect} Rect
 * @typedef {{z: number, paints: Paint[], inner: Layer[]}} Layer Its own paints lie above the inner layers whose z is negative.
 * @typedef {object} Place What an element's ancestors do to its painting.
 * @property {Rect} clip
 * @property {Rect} absoluteClip the clip for a descendant that leaves the flow
 * @property {Rect} fixedClip
 * @property {number} alpha
 * @property {number} scale
 * @property {number} turn in radians
 * @property {string} lines the text's decoration
 * @property {Layer} layer
 * @property {Layer} context the layer that orders its positioned descendants
 * @typedef {object} Sketch
 * @property {Rect} reach the area that is listed
 * @property {number} pixelsLeft how many more pixels of pictures may be read
 * @property {number} marksLeft
 * @property {Map<string, string>} icons the pixels of each glyph of an icon font
 * @property {number} lastSubject
 * @property {import("../capture.js").Subjects} subjects
 */

// A code that is cut by the viewport's edge is known by the part beyond it.
const margin = 400;
const tallest = 8000;
const mostMarks = 60_000;
const mostPixels = 16_000_000;
/** @type {Rect} */
const everywhere = [-1e6, -1e6, 2e6, 2e6];

/**
 * Captures the document with its scene, both at one moment.
 * @param {Parameters<typeof capture>[0] & {pictures: boolean, whole: boolean}} options
 */
export function captureScene(options) {
  const root = document.documentElement;
  const height = options.whole ? Math.max(innerHeight, root?.scrollHeight ?? 0) : innerHeight;
  /** @type {Rect} */
  const area = [0, options.whole ? -scrollY : 0, innerWidth, Math.min(height, tallest)];
  /** @type {Sketch} */
  const sketch = {
    reach: [-margin, area[1] - margin, area[2] + 2 * margin, area[3] + 2 * margin],
    pixelsLeft: options.pictures ? mostPixels : 0,
    marksLeft: mostMarks,
    icons: new Map(),
    lastSubject: 0,
    subjects: { elements: new Map(), lines: new Map(), "::before": new Map(), "::after": new Map() },
  };
  /** @type {Layer} */
  const layer = { z: 0, paints: [], inner: [] };
  const clips = { clip: everywhere, absoluteClip: everywhere, fixedClip: everywhere };
  if (root)
    sketchElement(sketch, root, { ...clips, alpha: 1, scale: 1, turn: 0, lines: "", layer, context: layer }, layer);
  const marks = [{ kind: "box", rect: area, clip: everywhere, alpha: 1, fill: groundColour() }, ...inOrder(layer)];
  const scene = { area, marks, cut: height > tallest || sketch.marksLeft < 0 };
  const flat = capture({ ...options, subjects: sketch.subjects });
  return flat && inParts(`${flat}\x7fD${JSON.stringify(scene).replaceAll("\x7f", "")}`);
}

function groundColour() {
  const styles = [document.documentElement, document.body].flatMap((at) => (at ? [getComputedStyle(at)] : []));
  const painted = styles.find((style) => style.backgroundColor !== "rgba(0, 0, 0, 0)");
  if (painted || window !== top) return painted?.backgroundColor ?? "transparent";
  return styles[0]?.colorScheme === "dark" ? "#121212" : "#fff";
}

/** @param {Layer} layer @returns {Paint[]} */
function inOrder({ paints, inner }) {
  inner.sort((a, b) => a.z - b.z);
  const below = inner.filter(({ z }) => z < 0).flatMap(inOrder);
  // An element's own background is the lowest thing in its layer.
  const ground = paints[0]?.kind === "box" ? paints.splice(0, 1) : [];
  return ground.concat(below, paints, inner.filter(({ z }) => z >= 0).flatMap(inOrder));
}

/** The transform of something with no box of its own is left unresolved, and does nothing. @param {CSSStyleDeclaration} style */
export function matrixOf({ transform }) {
  return new DOMMatrix(transform.startsWith("matrix") ? transform : "none");
}

/** @param {DOMRect} box @returns {Rect} */
export function rectOf({ x, y, width, height }) {
  return [x, y, width, height];
}

/** @param {Rect} a @param {Rect} b @returns {Rect} */
function overlap([ax, ay, aw, ah], [bx, by, bw, bh]) {
  const [x, y] = [Math.max(ax, bx), Math.max(ay, by)];
  return [x, y, Math.min(ax + aw, bx + bw) - x, Math.min(ay + ah, by + bh) - y];
}

/** @param {Sketch} sketch @param {Rect} rect */
export function inReach({ reach }, rect) {
  const [, , width, height] = overlap(reach, rect);
  return width >= 0 && height >= 0;
}

/** @param {Sketch} sketch @param {Place} place @param {Paint} paint */
export function addPaint(sketch, { layer, clip, alpha }, paint) {
  if (sketch.marksLeft-- > 0) layer.paints.push({ ...paint, clip, alpha: alpha * (paint.alpha ?? 1) });
}

/**
 * Returns where an element, or one that a style generates, is painted.
 * @param {CSSStyleDeclaration} style
 * @param {Place} outer
 * @returns {Place}
 */
export function placeOf(style, outer) {
  const { position, opacity, zIndex, transform } = style;
  const place = { ...outer, alpha: outer.alpha * Number(opacity) };
  if (position === "fixed") place.clip = outer.fixedClip;
  if (position === "absolute") place.clip = outer.absoluteClip;
  const encloses = zIndex !== "auto" || opacity !== "1" || transform !== "none" || /fixed|sticky/.test(position);
  if (encloses || position !== "static" || style.float !== "none") {
    place.layer = { z: Number.parseInt(zIndex, 10) || 0, paints: [], inner: [] };
    outer.context.inner.push(place.layer);
    if (encloses) place.context = place.layer;
  }
  if (transform !== "none") {
    const { a, b } = matrixOf(style);
    place.scale *= Math.hypot(a, b);
    place.turn += Math.atan2(b, a);
  }
  if (style.textDecorationLine !== "none") place.lines = style.textDecorationLine;
  return place;
}

/** Returns the place of an element's content. @param {Element} element @param {CSSStyleDeclaration} style @param {Rect} rect @param {Place} place */
function placeWithin(element, style, rect, place) {
  const within = { ...place };
  const { overflowX, overflowY, display } = style;
  const boxed =
    element instanceof SVGElement
      ? element instanceof SVGSVGElement
      : !/^(inline|contents|table-row)/.test(display) || display.startsWith("inline-");
  if (boxed && !/^(html|body)$/.test(element.localName)) {
    const [x, y, width, height] = rect;
    if (overflowX !== "visible") within.clip = overlap(within.clip, [x, -1e6, width, 2e6]);
    if (overflowY !== "visible") within.clip = overlap(within.clip, [-1e6, y, 2e6, height]);
  }
  if (style.position !== "static" || style.transform !== "none") within.absoluteClip = within.clip;
  if (style.transform !== "none") within.fixedClip = within.clip;
  return within;
}

/** Lifts a modal dialog or a popover above the page. @param {Sketch} sketch @param {Element} element @param {Place} outer @param {Layer} top */
function onTop(sketch, element, outer, top) {
  /** @type {Layer} */
  const layer = { z: 2 ** 32, paints: [], inner: [] };
  const place = {
    ...outer,
    clip: everywhere,
    absoluteClip: everywhere,
    fixedClip: everywhere,
    alpha: 1,
    layer,
    context: layer,
  };
  top.inner.push(layer);
  addPaint(sketch, place, {
    kind: "box",
    rect: sketch.reach,
    fill: getComputedStyle(element, "::backdrop").backgroundColor,
  });
  return place;
}

/** @param {Sketch} sketch @param {Element} node @param {Place} outer @param {Layer} top @param {boolean} [amongMany] */
function sketchElement(sketch, node, outer, top, amongMany) {
  const element = plain(node);
  const tag = element.localName;
  if (/^(head|script|style|template|noscript|defs|symbol|clipPath|mask|pattern|marker|title|desc)$/.test(tag)) return;
  const rect = rectOf(element.getBoundingClientRect());
  const near = inReach(sketch, rect);
  // What lies far off may hold something fixed, but not if it is one of a long series.
  if (!near && (amongMany || tag === "tr")) return;
  const style = getComputedStyle(node);
  if (style.display === "none" || /^rect\([01]px, [01]px/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath))
    return;
  const lifted = (tag === "dialog" || element.hasAttribute("popover")) && element.matches(":modal, :popover-open");
  const place = placeOf(style, lifted ? onTop(sketch, node, outer, top) : outer);
  if (place.alpha < 0.02) return;
  const within = placeWithin(element, style, rect, place);
  const shown = near && style.visibility === "visible";
  if (shown) {
    const drawn = node instanceof SVGElement && !(node instanceof SVGSVGElement);
    const paints = [
      ...(drawn ? shapePaints(node, style) : boxPaints(element, style, rect, place)),
      ...picturePaints(sketch, element, style, rect),
      ...controlPaints(node, style, rect),
    ];
    const subject = ++sketch.lastSubject;
    if (paints.length) sketch.subjects.elements.set(node, subject);
    for (const paint of paints) addPaint(sketch, place, { ...paint, subject });
  }
  if (/^(iframe|frame|input|textarea|canvas|video|audio|object|embed|img|option|progress|meter)$/.test(tag)) return;
  if (style.contentVisibility === "hidden") return;

  if (shown) sketchGenerated(sketch, node, "::before", within);
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  const children = assigned.length ? assigned : (shadowOf(node) ?? element).childNodes;
  const folded = node instanceof HTMLDetailsElement && !node.open;
  for (const child of children) {
    if (child instanceof Element) {
      if (!folded || child.localName === "summary") sketchElement(sketch, child, within, top, children.length > 100);
    } else if (child instanceof Text && shown && !folded) sketchText(sketch, child, style, within);
  }
  if (shown) sketchGenerated(sketch, node, "::after", within);
}
