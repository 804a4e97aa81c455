// Where each line of a text lies. The words themselves go with the capture, to the scrubber.
import { isIconFont } from "../looks.js";
import { rangeOver } from "../sight.js";
import { px } from "./boxes.js";
import { iconPaint } from "./pixels.js";
import { addPaint, inReach, rectOf } from "./sketch.js";

const longestLine = 1000;

/** @param {CSSStyleDeclaration} style @param {number} scale @returns {import("./draw.js").Font} */
export function fontOf(style, scale) {
  const names = style.fontFamily;
  const serif = /(^|, )serif$|^"?(times|georgia)/i.test(names);
  return {
    family: /mono|courier|consolas/i.test(names) ? "mono" : serif ? "serif" : "sans",
    size: px(style.fontSize) * scale,
    bold: px(style.fontWeight) >= 600,
    italic: style.fontStyle !== "normal",
    capitals: style.textTransform === "uppercase",
    backwards: style.direction === "rtl",
  };
}

/** Returns the first place from start to end where a test holds that, once true, stays so. @param {number} start @param {number} end @param {(at: number) => boolean} holds */
function firstWhere(start, end, holds) {
  while (start < end) {
    const middle = (start + end) >> 1;
    if (holds(middle)) end = middle;
    else start = middle + 1;
  }
  return start;
}

/**
 * Yields the start and end of each line in reach, without the white space around it.
 * @param {Text} node
 * @param {import("./draw.js").Rect} reach
 * @returns {Generator<[number, number]>}
 */
function* linesOf(node, [, reachTop, , reachHeight]) {
  const { data } = node;
  /** White space may have no box, so it counts with the letter before it. @param {number} at */
  const letterBox = (at) => {
    while (at > 0 && /[\s\udc00-\udfff]/.test(data.charAt(at))) at--;
    return rangeOver(node, at, at + ((data.codePointAt(at) ?? 0) > 0xffff ? 2 : 1)).getBoundingClientRect();
  };
  const long = data.length > 4 * longestLine;
  const wraps = long || rangeOver(node).getClientRects().length > 1;
  const stretch = /\S[^\t\n]*/g;
  if (long) stretch.lastIndex = firstWhere(0, data.length, (at) => letterBox(at).bottom > reachTop);
  for (let found = (wraps || data.includes("\t") ? stretch : /\S.*/s).exec(data); found; found = stretch.exec(data)) {
    const start = found.index;
    let end = start + found[0].length;
    if (wraps) {
      const first = letterBox(start);
      if (long && first.top > reachTop + reachHeight) return;
      end = firstWhere(
        start + 1,
        Math.min(end, start + longestLine),
        (at) => Math.abs(letterBox(at).top - first.top) > first.height / 2,
      );
      if (/[\udc00-\udfff]/.test(data.charAt(end))) end++;
    }
    stretch.lastIndex = end;
    yield [start, start + data.slice(start, end).trimEnd().length];
  }
}

/** @param {import("./sketch.js").Sketch} sketch @param {Text} node @param {CSSStyleDeclaration} style @param {import("./sketch.js").Place} place */
export function sketchText(sketch, node, style, place) {
  if (!/\S/.test(node.data)) return;
  const drawn = node.parentNode instanceof SVGGraphicsElement ? node.parentNode.getScreenCTM() : null;
  const font = fontOf(style, drawn ? Math.hypot(drawn.a, drawn.b) : place.scale);
  const turn = drawn ? Math.atan2(drawn.b, drawn.a) : place.turn;
  const fill = drawn ? style.fill : style.color;
  const cuts = [];
  for (const [start, end] of linesOf(node, sketch.reach)) {
    const rect = rectOf(rangeOver(node, start, end).getBoundingClientRect());
    if (!rect[2] || !rect[3] || !inReach(sketch, rect)) continue;
    const text = node.data.slice(start, end);
    const ligature = /^[a-z_]{3,40}$/.test(text) && rect[2] <= font.size * 1.1 && isIconFont(style);
    if (ligature || /^\p{Co}$/u.test(text)) {
      addPaint(sketch, place, { ...iconPaint(sketch, text, style, rect), turn });
      continue;
    }
    const subject = ++sketch.lastSubject;
    cuts.push({ start, end, subject });
    const [underlined, struck] = [place.lines.includes("underline"), place.lines.includes("through")];
    addPaint(sketch, place, { kind: "text", rect, subject, fill, turn, font: { ...font, underlined, struck } });
  }
  sketch.subjects.lines.set(node, cuts);
}
