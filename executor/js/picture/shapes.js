// The outlines of a vector drawing.
import { px } from "./boxes.js";
import { rectOf } from "./sketch.js";

/** @typedef {import("./draw.js").Paint} Paint */

const longestPath = 400_000;

/** @param {Element} shape */
function outlineOf(shape) {
  const lengths = (/** @type {string[]} */ ...names) =>
    names.map((name) => Number(Reflect.get(shape, name)?.animVal.value ?? 0));
  switch (shape.localName) {
    case "rect": {
      const [x = 0, y = 0, width = 0, height = 0, rx = 0, ry = 0] = lengths("x", "y", "width", "height", "rx", "ry");
      const r = Math.min(rx || ry, width / 2, height / 2);
      const corner = (/** @type {number} */ dx, /** @type {number} */ dy) =>
        r ? `a${r} ${r} 0 0 1 ${dx * r} ${dy * r}` : "";
      const [across, down] = [width - 2 * r, height - 2 * r];
      return `M${x + r} ${y}h${across}${corner(1, 1)}v${down}${corner(-1, 1)}h${-across}${corner(-1, -1)}v${-down}${corner(1, -1)}z`;
    }
    case "circle":
    case "ellipse": {
      const [x = 0, y = 0, r = 0, rx = 0, ry = 0] = lengths("cx", "cy", "r", "rx", "ry");
      const [a, b] = [r || rx, r || ry];
      return `M${x - a} ${y}a${a} ${b} 0 1 0 ${2 * a} 0a${a} ${b} 0 1 0 ${-2 * a} 0z`;
    }
    case "line":
      return `M${lengths("x1", "y1")}L${lengths("x2", "y2")}`;
    case "polyline":
      return `M${shape.getAttribute("points")}`;
    case "polygon":
      return `M${shape.getAttribute("points")}z`;
    case "path":
      return shape.getAttribute("d") ?? "";
  }
  return "";
}

/** @param {Element} from @param {string} address */
function referredTo(from, address) {
  const root = from.getRootNode();
  const id = /#([^")]+)/.exec(address)?.[1];
  return id ? (root instanceof ShadowRoot ? root : document).getElementById(id) : null;
}

/** A gradient or a pattern is drawn as one colour. @param {Element} shape @param {string} paint @param {string} opacity */
function colourOf(shape, paint, opacity) {
  if (paint === "none") return "";
  const stop = paint.startsWith("url(") && referredTo(shape, paint)?.querySelector("stop");
  const colour = stop ? getComputedStyle(stop).stopColor : paint.startsWith("url(") ? "#8882" : paint;
  return opacity === "1" ? colour : `color-mix(in srgb, ${colour} ${px(opacity) * 100}%, transparent)`;
}

/**
 * @param {Element} shape
 * @param {(property: string) => string} styled
 * @param {DOMMatrix} matrix
 * @param {import("./draw.js").Rect} rect
 * @returns {Paint[]}
 */
function outlinePaints(shape, styled, { a, b, c, d, e, f }, rect) {
  const path = outlineOf(shape);
  const fill = shape.localName === "line" ? "" : colourOf(shape, styled("fill"), styled("fill-opacity"));
  const stroke = colourOf(shape, styled("stroke"), styled("stroke-opacity"));
  if (!path || (!fill && !stroke)) return [];
  if (path.length > longestPath) return [{ kind: "picture", rect }];
  const unscaled = styled("vector-effect") === "non-scaling-stroke" ? Math.hypot(a, b) || 1 : 1;
  return [
    {
      kind: "shape",
      plain: /^(rect|circle|ellipse|line)$/.test(shape.localName),
      rect,
      path,
      matrix: [a, b, c, d, e, f],
      fill,
      evenOdd: styled("fill-rule") === "evenodd",
      stroke,
      strokeWidth: px(styled("stroke-width")) / unscaled,
      rounded: styled("stroke-linecap") === "round",
      dashes: styled("stroke-dasharray")
        .match(/[\d.]+/g)
        ?.slice(0, 2)
        .map(Number),
    },
  ];
}

/** A script cannot see the copy that `use` makes, so the original is read in its stead. @param {SVGUseElement} use @param {CSSStyleDeclaration} style @param {DOMMatrix} matrix */
function copiedPaints(use, style, matrix) {
  const original = referredTo(use, use.href.baseVal);
  if (!original) return [];
  let placed = matrix.translate(use.x.animVal.value, use.y.animVal.value);
  const view =
    original instanceof SVGSymbolElement || original instanceof SVGSVGElement ? original.viewBox.animVal : null;
  if (view?.width && view.height) {
    const around = use.ownerSVGElement;
    const port = around?.viewBox.animVal?.width ? around.viewBox.animVal : around?.getBoundingClientRect();
    const [width, height] = [
      use.width.animVal.value || (port?.width ?? 0),
      use.height.animVal.value || (port?.height ?? 0),
    ];
    const scale = Math.min(width / view.width, height / view.height);
    placed = placed
      .translate((width - view.width * scale) / 2, (height - view.height * scale) / 2)
      .scale(scale)
      .translate(-view.x, -view.y);
  }
  const rect = rectOf(use.getBoundingClientRect());
  return [original, ...original.querySelectorAll("*")].slice(0, 100).flatMap((shape) => {
    const styled = (/** @type {string} */ property) => {
      const stated = shape.closest(`[${property}]`);
      const value = stated && original.contains(stated) ? stated.getAttribute(property) : null;
      return value === "currentColor" ? style.color : (value ?? style.getPropertyValue(property));
    };
    return outlinePaints(shape, styled, placed, rect);
  });
}

/** @param {SVGElement} node @param {CSSStyleDeclaration} style @returns {Paint[]} */
export function shapePaints(node, style) {
  const found = node instanceof SVGGeometryElement || node instanceof SVGUseElement ? node.getScreenCTM() : null;
  if (!found) return [];
  const matrix = DOMMatrix.fromMatrix(found);
  if (node instanceof SVGUseElement) return copiedPaints(node, style, matrix);
  return outlinePaints(
    node,
    (property) => style.getPropertyValue(property),
    matrix,
    rectOf(node.getBoundingClientRect()),
  );
}
