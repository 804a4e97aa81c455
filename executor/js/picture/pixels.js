// Images, canvases, video and icon fonts. Each is read by itself, so nothing that lies on it or
// shines through it comes along.
import { contentBox } from "../sight.js";
import { px } from "./boxes.js";
import { bitmapOf, newCanvas, pngOf } from "./draw.js";
import { rectOf } from "./sketch.js";

/** @typedef {import("./draw.js").Paint} Paint @typedef {import("./draw.js").Rect} Rect @typedef {import("./sketch.js").Sketch} Sketch */

const longestSide = 2000;

/** Returns a PNG of what is painted on a box, or "" if that is from another origin. @param {Rect} rect @param {(pen: CanvasRenderingContext2D) => void} paint */
function rasterize([, , width, height], paint) {
  const scale = Math.min(1, longestSide / Math.max(width, height));
  const pen = newCanvas(width * scale, height * scale);
  pen.scale(scale, scale);
  try {
    paint(pen);
    return pngOf(pen);
  } catch {
    return "";
  }
}

/** @param {Rect} rect @param {number} width @param {number} height @param {string} fit @returns {Rect} */
function fitted([, , across, down], width, height, fit) {
  const scale = (fit === "cover" ? Math.max : Math.min)(across / width, down / height);
  if (!/cover|contain|scale-down/.test(fit) || !Number.isFinite(scale)) return [0, 0, across, down];
  return [(across - width * scale) / 2, (down - height * scale) / 2, width * scale, height * scale];
}

/** Reads an image of another origin from its file, which the executor had from the browser. @param {string} file @param {Rect} rect @param {string} fit */
export async function pixelsOfFile(file, rect, fit) {
  const image = await bitmapOf(file);
  return image ? rasterize(rect, (pen) => pen.drawImage(image, ...fitted(rect, image.width, image.height, fit))) : "";
}

/** @param {Sketch} sketch @param {Rect} rect */
function mayRead(sketch, [, , width, height]) {
  sketch.pixelsLeft -= Math.min(width * height, longestSide ** 2);
  return sketch.pixelsLeft > 0;
}

/** @param {Sketch} sketch @param {Element} element @param {CSSStyleDeclaration} style @param {Rect} outer @returns {Paint[]} */
export function picturePaints(sketch, element, style, outer) {
  const tag = element.localName;
  const pictured =
    /^(img|image|canvas|video|object|embed)$/.test(tag) || (tag === "input" && element.matches("[type=image]"));
  if (!pictured) return styledPicture(sketch, style, outer, !element.hasChildNodes() && tag !== "input");
  const rect = rectOf(contentBox(element, style));
  if (rect[2] < 2 || rect[3] < 2) return [];
  /** @type {Paint} */
  const paint = { kind: "picture", rect, fit: style.objectFit };
  const image = element instanceof HTMLImageElement ? element : null;
  const source =
    element instanceof HTMLCanvasElement || element instanceof HTMLVideoElement || element instanceof SVGImageElement
      ? element
      : image;
  if (!source || !mayRead(sketch, rect)) return [paint];
  const place = fitted(rect, image?.naturalWidth ?? 0, image?.naturalHeight ?? 0, style.objectFit);
  paint.pixels = rasterize(rect, (pen) => {
    pen.imageSmoothingEnabled = style.imageRendering === "auto";
    pen.drawImage(source, ...place);
  });
  return [paint.pixels ? paint : { ...paint, address: image?.currentSrc }];
}

/** Returns an image that the page has loaded, and asks the network for none. @param {string} address */
function loadedImage(address) {
  const image = new Image();
  image.src = address;
  if (image.complete && image.naturalWidth) return image;
  image.removeAttribute("src");
  return null;
}

/** @param {HTMLImageElement} image @param {Rect} rect @param {string} size @param {string} position @returns {Rect} */
function tileOf({ naturalWidth, naturalHeight }, rect, size, position) {
  const length = (/** @type {string} */ value, /** @type {number} */ whole) =>
    (px(/-?[\d.]+%/.exec(value)?.[0] ?? "") * whole) / 100 +
    px(/(- )?-?[\d.]+px/.exec(value)?.[0].replace(" ", "") ?? "");
  const [across = "", down = ""] = size.split(" ");
  let [width, height] = [length(across, rect[2]), length(down, rect[3])];
  if (/cover|contain/.test(size)) [, , width, height] = fitted(rect, naturalWidth, naturalHeight, size);
  width ||= height ? (height * naturalWidth) / naturalHeight : naturalWidth;
  height ||= (width * naturalHeight) / naturalWidth;
  const [x = "", y = ""] = position.match(/calc\([^)]*\)|[^\s,]+/g) ?? [];
  return [length(x, rect[2] - width), length(y, rect[3] - height), width, height];
}

/**
 * Returns the paint of an image that a style gives a box: as its content, its mask or its background.
 * @param {Sketch} sketch
 * @param {CSSStyleDeclaration} style
 * @param {Rect} rect
 * @param {boolean} alone the box has no content, so the image is no backdrop
 * @returns {Paint[]}
 */
export function styledPicture(sketch, style, rect, alone) {
  const layer = ["content", "mask-image", "background-image"].find((name) =>
    style.getPropertyValue(name).includes("url("),
  );
  if (!layer || rect[2] < 2 || rect[3] < 2) return [];
  /** @type {Paint} */
  const paint = { kind: "picture", rect, backdrop: !alone };
  const address = /url\("((?:[^"\\]|\\.)*)"\)/.exec(style.getPropertyValue(layer))?.[1]?.replace(/\\(.)/g, "$1");
  const image = address && mayRead(sketch, rect) && loadedImage(address);
  if (!image) return [paint];
  const part = (/** @type {string} */ name) => style.getPropertyValue(layer.replace("image", name));
  const [x, y, width, height] =
    layer === "content" ? [0, 0, rect[2], rect[3]] : tileOf(image, rect, part("size"), part("position"));
  paint.pixels = rasterize(rect, (pen) => {
    const tiles = /^repeat(-[xy])?$/.test(part("repeat")) && pen.createPattern(image, part("repeat"));
    if (tiles) {
      tiles.setTransform(new DOMMatrix([width / image.naturalWidth, 0, 0, height / image.naturalHeight, x, y]));
      pen.fillStyle = tiles;
      pen.fillRect(0, 0, rect[2], rect[3]);
    } else pen.drawImage(image, x, y, width, height);
    if (layer !== "mask-image") return;
    pen.globalCompositeOperation = "source-in";
    pen.fillStyle = style.backgroundColor;
    pen.fillRect(0, 0, rect[2], rect[3]);
  });
  return [paint];
}

/** Returns the paint of one sign in the page's own font. It counts as a shape, not as text. @param {Sketch} sketch @param {string} sign @param {CSSStyleDeclaration} style @param {Rect} around @returns {Paint} */
export function iconPaint({ icons }, sign, style, [x, y, width, height]) {
  const side = Math.ceil(Math.min(px(style.fontSize), 96) * 1.25);
  /** @type {Rect} */
  const rect = [Math.round(x + (width - side) / 2), Math.round(y + (height - side) / 2), side, side];
  const font = `${style.fontWeight} ${side / 1.25}px ${style.fontFamily}`;
  const key = `${sign} ${font} ${style.color}`;
  const pixels =
    icons.get(key) ??
    rasterize(rect, (pen) => {
      Object.assign(pen, { font, fillStyle: style.color, textAlign: "center", textBaseline: "middle" });
      pen.fillText(sign, side / 2, side / 2);
    });
  icons.set(key, pixels);
  return { kind: "icon", rect, pixels };
}
