// The backgrounds and borders of elements, their list markers, and the boxes that styles generate.
import { contentText, generatedWords } from "../looks.js";
import { contentBox } from "../sight.js";
import { plain } from "../state.js";
import { fontOf } from "./lines.js";
import { iconPaint, styledPicture } from "./pixels.js";
import { addPaint, matrixOf, placeOf, rectOf } from "./sketch.js";

/** @typedef {import("./draw.js").Paint} Paint @typedef {import("./draw.js").Rect} Rect @typedef {import("./sketch.js").Place} Place */

const clear = /^rgba\(.*, 0\)$/;
const colours = /(?:rgba?|oklch|oklab|lab|lch|color)\([^()]*\)/g;
const directions = new Map([
  ["top", 0],
  ["right", 90],
  ["left", 270],
]);

/** @param {string} value */
export function px(value) {
  return Number.parseFloat(value) || 0;
}

/** Returns the paint of a box, or nothing if it is clear. @param {CSSStyleDeclaration} style @param {Rect} rect @returns {Paint[]} */
function boxPaint(style, rect) {
  /** @type {Paint} */
  const paint = { kind: "box", rect };
  if (style.maskImage === "none" && style.backgroundClip !== "text") {
    if (!clear.test(style.backgroundColor)) paint.fill = style.backgroundColor;
    const image = style.backgroundImage;
    if (/^(linear|radial)-gradient/.test(image) && style.backgroundSize.startsWith("auto")) {
      // The stops are spread evenly: at their own places they could form any picture.
      paint.gradient = image.match(colours)?.slice(0, 8);
      const [, degrees, side = ""] = /^[\w-]+\((?:(-?[\d.]+)deg|to (\w+))?/.exec(image) ?? [];
      paint.angle = degrees ? Number(degrees) : (directions.get(side) ?? 180);
    }
  }
  if (/^(inset|outset)$/.test(style.borderStyle))
    paint.stroke = "#767676"; // as the browser draws its own controls
  else if (style.borderWidth !== "0px") {
    paint.borders = ["top", "right", "bottom", "left"].map((side) => ({
      width: px(style.getPropertyValue(`border-${side}-width`)),
      colour: style.getPropertyValue(`border-${side}-color`),
    }));
  }
  if (style.outlineStyle !== "none" && px(style.outlineWidth)) paint.stroke = style.outlineColor;
  else if (!paint.borders && !paint.stroke && style.boxShadow.match(colours)?.some((colour) => !clear.test(colour)))
    paint.stroke = "rgba(128, 128, 128, 0.35)";
  if (!paint.fill && !paint.gradient && !paint.borders && !paint.stroke) return [];
  if (style.borderRadius !== "0px") {
    const corners = [
      style.borderTopLeftRadius,
      style.borderTopRightRadius,
      style.borderBottomRightRadius,
      style.borderBottomLeftRadius,
    ];
    const side = Math.min(rect[2], rect[3]);
    paint.radii = corners.map((radius) =>
      Math.min(side, radius.endsWith("%") ? (px(radius) * side) / 100 : px(radius)),
    );
  }
  return [paint];
}

/** @param {Element} element @param {CSSStyleDeclaration} style @param {Rect} rect @param {Place} place @returns {Paint[]} */
export function boxPaints(element, style, rect, { turn, scale }) {
  const marker = style.display === "list-item" ? markerPaints(element, style) : [];
  const [paint] = boxPaint(style, rect);
  if (!paint) return marker;
  if (style.display === "inline" && !turn)
    return [...element.getClientRects()].map((line) => ({ ...paint, rect: rectOf(line) }));
  if (!turn || !("offsetWidth" in element && "offsetHeight" in element)) return [paint, ...marker];
  const [width, height] = [Number(element.offsetWidth) * scale, Number(element.offsetHeight) * scale];
  return [{ ...paint, turn, rect: [rect[0] + (rect[2] - width) / 2, rect[1] + (rect[3] - height) / 2, width, height] }];
}

/** @param {Element} item @param {CSSStyleDeclaration} style @returns {Paint[]} */
function markerPaints(item, style) {
  const { listStyleType: type, color: fill } = style;
  if (type === "none") return [];
  const size = px(style.fontSize);
  const line = px(style.lineHeight) || size * 1.15;
  const { x, y } = contentBox(item, style);
  const left = style.listStylePosition === "inside" ? x : x - size;
  if (/^(disc|circle|square|disclosure|")/.test(type)) {
    return [{ kind: "box", rect: [left, y + line / 2 - size / 6, size / 3, size / 3], fill, radii: [size] }];
  }
  let number = item.parentElement instanceof HTMLOListElement ? item.parentElement.start : 1;
  for (let before = item.previousElementSibling; before; before = plain(before).previousElementSibling) number++;
  return [{ kind: "number", rect: [left - 3 * size, y, 3.7 * size, line], number, fill, font: fontOf(style, 1) }];
}

/**
 * No script can measure a generated box, so its place is worked out from its style.
 * @param {Element} element
 * @param {"::before" | "::after"} side
 * @param {CSSStyleDeclaration} style
 * @param {number} letters
 * @returns {Rect}
 */
function generatedRect(element, side, style, letters) {
  const size = px(style.fontSize);
  const around = (/** @type {string[]} */ ...sides) =>
    style.boxSizing === "border-box"
      ? 0
      : sides.reduce(
          (sum, at) =>
            sum + px(style.getPropertyValue(`padding-${at}`)) + px(style.getPropertyValue(`border-${at}-width`)),
          0,
        );
  const width = (style.width.endsWith("px") ? px(style.width) : letters * size) + around("left", "right");
  const height = (style.height.endsWith("px") ? px(style.height) : size * 1.15) + around("top", "bottom");
  const own = getComputedStyle(element);
  if (style.position === "absolute") {
    const frame =
      own.position === "static" && element instanceof HTMLElement ? (plain(element).offsetParent ?? element) : element;
    const { x, y } = plain(frame).getBoundingClientRect();
    const { e, f } = matrixOf(style);
    return [
      x + frame.clientLeft + px(style.left) + px(style.marginLeft) + e,
      y + frame.clientTop + px(style.top) + px(style.marginTop) + f,
      width,
      height,
    ];
  }
  const box = contentBox(plain(element), own);
  const content = document.createRange();
  content.selectNodeContents(element);
  const lines = [...content.getClientRects()].filter((line) => line.width);
  const beside = side === "::before" ? lines[0] : lines.at(-1);
  if (style.display === "block" && beside)
    return [box.x, side === "::before" ? box.y : box.bottom - height, width, height];
  const line = beside ?? box;
  const y = line.y + (line.height - height) / 2;
  if (beside)
    return [
      side === "::after"
        ? beside.right + px(style.marginLeft)
        : Math.max(box.x, beside.x - width - px(style.marginRight)),
      y,
      width,
      height,
    ];
  const share = /right|end/.test(own.textAlign) ? 1 : /center/.test(own.textAlign + own.justifyContent) ? 0.5 : 0;
  return [box.x + Math.max(0, box.width - width) * share, y, width, height];
}

/** @param {import("./sketch.js").Sketch} sketch @param {Element} node @param {"::before" | "::after"} side @param {Place} outer */
export function sketchGenerated(sketch, node, side, outer) {
  const style = getComputedStyle(node, side);
  if (/^(none|normal|)$/.test(style.content) || style.display === "none" || style.visibility !== "visible") return;
  const place = placeOf(style, outer);
  const text = contentText(style.content);
  const words = generatedWords(node, side);
  const rect = generatedRect(node, side, style, words ? words.length * 0.55 : Math.min(text.length, 1));
  // The box around words is as wide as they are, and they may be a secret.
  const paints = words ? [] : boxPaint(style, rect).map((paint) => ({ ...paint, turn: place.turn }));
  for (const paint of [...paints, ...styledPicture(sketch, style, rect, true)]) addPaint(sketch, place, paint);
  if (words) {
    const subject = ++sketch.lastSubject;
    sketch.subjects[side].set(node, subject);
    addPaint(sketch, place, {
      kind: "text",
      rect,
      subject,
      loose: true,
      fill: style.color,
      font: fontOf(style, place.scale),
    });
  } else if (/^[^\p{L}\p{N}\s\p{ASCII}]$/u.test(text))
    addPaint(sketch, place, { ...iconPaint(sketch, text, style, rect), turn: place.turn });
}
