// What the browser itself paints for a control, and where a field's words and a frame's page go.
import { contentBox } from "../sight.js";
import { px } from "./boxes.js";
import { fontOf } from "./lines.js";
import { rectOf } from "./sketch.js";

/** @typedef {import("./draw.js").Paint} Paint @typedef {import("./draw.js").Rect} Rect */

const accent = "#0075ff";
const edge = "#767676";

/** Returns a line through points of a square of side 1. @param {Rect} rect @param {string} path @param {string} stroke @returns {Paint} */
function signPaint(rect, path, stroke) {
  const [x, y, width, height] = rect;
  return { kind: "shape", plain: true, rect, path, stroke, strokeWidth: 0.16, matrix: [width, 0, 0, height, x, y] };
}

/** @param {HTMLInputElement} box @param {Rect} rect @returns {Paint[]} */
function tickPaints({ type, checked, indeterminate, disabled }, rect) {
  const [x, y, width, height] = rect;
  const colour = disabled ? "#bbb" : checked || indeterminate ? accent : edge;
  if (type === "radio") {
    /** @type {Paint} */
    const dot = {
      kind: "box",
      rect: [x + width / 5, y + height / 5, width * 0.6, height * 0.6],
      fill: colour,
      radii: [width],
    };
    return [{ kind: "box", rect, fill: "#fff", stroke: colour, radii: [width] }, ...(checked ? [dot] : [])];
  }
  if (!checked && !indeterminate) return [{ kind: "box", rect, fill: "#fff", stroke: colour, radii: [2] }];
  return [
    { kind: "box", rect, fill: colour, radii: [2] },
    signPaint(rect, indeterminate ? "M.2 .5H.8" : "M.2 .5L.42 .72L.8 .26", "#fff"),
  ];
}

/** @param {Rect} rect @param {number} share @param {boolean} withThumb @returns {Paint[]} */
function barPaints([x, y, width, height], share, withThumb) {
  const middle = y + height / 2;
  /** @type {Paint} */
  const thumb = { kind: "box", rect: [x + (width - 16) * share, middle - 8, 16, 16], fill: accent, radii: [8] };
  return [
    { kind: "box", rect: [x, middle - 4, width, 8], fill: "#efefef", stroke: "#b2b2b2", radii: [4] },
    { kind: "box", rect: [x, middle - 4, width * share, 8], fill: accent, radii: [4] },
    ...(withThumb ? [thumb] : []),
  ];
}

/** The field's own scrolling to the side is left out: it would measure a secret. @param {HTMLElement} field @param {CSSStyleDeclaration} style @returns {Paint} */
function wordsPaint(field, style) {
  const prompts = field.matches(":placeholder-shown");
  const manyLines = !field.matches("input, select, option");
  return {
    kind: "field",
    rect: rectOf(contentBox(field, style)),
    fill: prompts ? getComputedStyle(field, "::placeholder").color : style.color,
    font: fontOf(style, 1),
    align: /center/.test(style.textAlign) ? 0.5 : /right|end/.test(style.textAlign) ? 1 : 0,
    lineHeight: manyLines ? px(style.lineHeight) || px(style.fontSize) * 1.15 : 0,
    scrolled: field.scrollTop,
  };
}

/** @param {Element} node @param {CSSStyleDeclaration} style @param {Rect} rect @returns {Paint[]} */
export function controlPaints(node, style, rect) {
  if (!(node instanceof HTMLElement) || node instanceof HTMLFormElement || !rect[2] || !rect[3]) return [];
  if (/^i?frame$/.test(node.localName)) return [{ kind: "frame", rect: rectOf(contentBox(node, style)) }];
  if (node instanceof HTMLProgressElement || node instanceof HTMLMeterElement)
    return barPaints(rect, node.value / node.max, false);
  if (node instanceof HTMLSelectElement) {
    if (node.multiple || node.size > 1) return [];
    const arrow = signPaint(
      [rect[0] + rect[2] - 15, rect[1] + rect[3] / 2 - 6, 12, 12],
      "M.15 .35L.5 .7L.85 .35",
      style.color,
    );
    return [wordsPaint(node, style), ...(style.appearance === "none" ? [] : [arrow])];
  }
  if (node instanceof HTMLInputElement) {
    if (/^(checkbox|radio)$/.test(node.type))
      return style.appearance === "none" && !node.checked ? [] : tickPaints(node, rect);
    if (node.type === "color") return [{ kind: "box", rect: rectOf(contentBox(node, style)), fill: node.value }];
    if (node.type === "range") {
      const [least, most] = [px(node.min), node.max ? px(node.max) : 100];
      return barPaints(rect, (node.valueAsNumber - least) / (most - least) || 0, true);
    }
  }
  return node.matches("input:not([type=image]), textarea, option, [contenteditable], [role=textbox]")
    ? [wordsPaint(node, style)]
    : [];
}
