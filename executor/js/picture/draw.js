// Draws a picture.Plan on a canvas that no document holds, so none of the page's scripts, styles or
// fonts can reach it.

/**
 * @typedef {[x: number, y: number, width: number, height: number]} Rect
 * @typedef {{family: string, size: number, bold?: boolean, italic?: boolean, capitals?: boolean, backwards?: boolean, underlined?: boolean, struck?: boolean}} Font
 * @typedef {object} Paint The fields of dom.Mark and picture.Mark.
 * @property {string} kind
 * @property {Rect} rect
 * @property {Rect} [clip]
 * @property {number} [alpha]
 * @property {number} [turn]
 * @property {string} [fill]
 * @property {string} [stroke]
 * @property {string[]} [gradient]
 * @property {number} [angle]
 * @property {{width: number, colour: string}[]} [borders]
 * @property {number[]} [radii]
 * @property {string} [path]
 * @property {number[]} [matrix]
 * @property {number} [strokeWidth]
 * @property {number[]} [dashes]
 * @property {boolean} [evenOdd]
 * @property {boolean} [rounded]
 * @property {boolean} [plain]
 * @property {Font} [font]
 * @property {boolean} [loose]
 * @property {number} [align]
 * @property {number} [lineHeight]
 * @property {number} [scrolled]
 * @property {number} [number]
 * @property {string} [pixels]
 * @property {boolean} [backdrop]
 * @property {string} [address]
 * @property {string} [fit]
 * @property {number} [subject]
 * @property {string} [text]
 * @typedef {CanvasRenderingContext2D} Pen
 */

// A page cannot give these names a font of its own.
const families = new Map([
  ["mono", "monospace"],
  ["serif", "serif"],
]);
const labelTags = /<secret>(.*?)<\/secret>/;
const labelFont = "12px sans-serif";

/** A username stands in running text everywhere, and has little room. @param {string} label */
function labelWords(label) {
  return label === "username" ? label : ` secret: ${label} `;
}

/** @param {number} width @param {number} height */
export function newCanvas(width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "canvas"));
  [canvas.width, canvas.height] = [Math.max(1, Math.round(width)), Math.max(1, Math.round(height))];
  return /** @type {Pen} */ (canvas.getContext("2d", { willReadFrequently: true }));
}

/** Returns a PNG in base64. @param {Pen} pen */
export function pngOf({ canvas }) {
  return canvas.toDataURL().slice("data:image/png;base64,".length);
}

/** @param {string} file in base64 */
export function bitmapOf(file) {
  const text = atob(file);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return createImageBitmap(new Blob([bytes])).catch(() => null);
}

/** @param {{area: Rect, marks: Paint[]}} plan */
export async function draw({ area: [left, top, width, height], marks }) {
  const files = [...new Set(marks.flatMap(({ pixels }) => pixels ?? []))];
  const decoded = await Promise.all(files.map(bitmapOf));
  const bitmaps = new Map(files.map((file, i) => [file, decoded[i]]));
  const pen = newCanvas(width, height);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, width, height);
  pen.translate(-left, -Math.round(top));
  for (const mark of marks) {
    pen.save();
    pen.beginPath();
    pen.rect(...onPixels(mark.clip ?? mark.rect));
    pen.clip();
    pen.globalAlpha = mark.alpha ?? 1;
    if (mark.turn) {
      const [x, y] = [mark.rect[0] + mark.rect[2] / 2, mark.rect[1] + mark.rect[3] / 2];
      pen.translate(x, y);
      pen.rotate(mark.turn);
      pen.translate(-x, -y);
    }
    const bitmap = bitmaps.get(mark.pixels ?? "");
    if (bitmap) pen.drawImage(bitmap, ...onPixels(mark.rect));
    else if (mark.kind === "box") drawBox(pen, mark);
    else if (mark.kind === "shape") drawShape(pen, mark);
    else if (mark.kind === "text") drawRun(pen, mark);
    else if (mark.kind === "field") drawField(pen, mark);
    else if (mark.kind === "picture") drawBlank(pen, mark);
    pen.restore();
  }
  return pngOf(pen);
}

/** @param {Rect} rect @returns {Rect} */
function onPixels([x, y, width, height]) {
  const [left, top] = [Math.round(x), Math.round(y)];
  return [left, top, Math.round(x + width) - left, Math.round(y + height) - top];
}

/** @param {Pen} pen @param {Paint} mark */
function drawBox(pen, { rect, fill, stroke, gradient, angle = 0, borders, radii = [0] }) {
  const [x, y, width, height] = onPixels(rect);
  const outline = (/** @type {number} */ inset) => {
    pen.beginPath();
    pen.roundRect(
      x + inset,
      y + inset,
      width - 2 * inset,
      height - 2 * inset,
      radii.map((radius) => Math.max(0, radius - inset)),
    );
  };
  outline(0);
  if (fill) fillWith(pen, fill);
  if (gradient && gradient.length > 1) {
    const [dx, dy] = [
      (Math.sin((angle * Math.PI) / 180) * width) / 2,
      (-Math.cos((angle * Math.PI) / 180) * height) / 2,
    ];
    const blend = pen.createLinearGradient(
      x + width / 2 - dx,
      y + height / 2 - dy,
      x + width / 2 + dx,
      y + height / 2 + dy,
    );
    for (const [i, colour] of gradient.entries()) blend.addColorStop(i / (gradient.length - 1), colour);
    fillWith(pen, blend);
  }
  const [first] = borders ?? [];
  if (first && borders?.every((side) => side.width === first.width && side.colour === first.colour)) {
    outline(first.width / 2);
    Object.assign(pen, { lineWidth: first.width, strokeStyle: first.colour }).stroke();
  } else if (borders) {
    pen.save();
    pen.clip();
    drawSides(pen, [x, y, width, height], borders);
    pen.restore();
  }
  if (stroke) {
    outline(0.5);
    Object.assign(pen, { lineWidth: 1, strokeStyle: stroke }).stroke();
  }
}

/** @param {Pen} pen @param {string | CanvasGradient} style */
function fillWith(pen, style) {
  pen.fillStyle = style;
  pen.fill();
}

/** Sides meet at a slant, which is how pages make arrows. @param {Pen} pen @param {Rect} rect @param {{width: number, colour: string}[]} sides */
function drawSides(pen, [x, y, width, height], sides) {
  const [top = 0, right = 0, bottom = 0, left = 0] = sides.map((side) => side.width);
  const outer = [`${x} ${y}`, `${x + width} ${y}`, `${x + width} ${y + height}`, `${x} ${y + height}`];
  const [x1, y1, x2, y2] = [x + left, y + top, x + width - right, y + height - bottom];
  const inner = [`${x1} ${y1}`, `${x2} ${y1}`, `${x2} ${y2}`, `${x1} ${y2}`];
  for (const [i, { width, colour }] of sides.entries()) {
    pen.fillStyle = colour;
    if (width) pen.fill(new Path2D(`M${outer[i]}L${outer[(i + 1) % 4]}L${inner[(i + 1) % 4]}L${inner[i]}z`));
  }
}

/** @param {Pen} pen @param {Paint} mark */
function drawShape(pen, { path, matrix = [], fill, evenOdd, stroke, strokeWidth, rounded, dashes = [] }) {
  const [a = 1, b = 0, c = 0, d = 1, e = 0, f = 0] = matrix;
  const outline = new Path2D(path);
  pen.transform(a, b, c, d, e, f);
  if (fill) Object.assign(pen, { fillStyle: fill }).fill(outline, evenOdd ? "evenodd" : "nonzero");
  if (!stroke || !strokeWidth) return;
  if (rounded) pen.lineCap = pen.lineJoin = "round";
  pen.setLineDash(dashes);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: strokeWidth }).stroke(outline);
}

/** @param {Pen} pen @param {Paint} mark */
function takeFont(pen, { font, fill = "#000" }) {
  const { family = "", size = 12, bold, italic, backwards } = font ?? {};
  pen.font = `${italic ? "italic " : ""}${bold ? "bold " : ""}${size}px ${families.get(family) ?? "sans-serif"}`;
  Object.assign(pen, { fillStyle: fill, textAlign: "left", direction: backwards ? "rtl" : "ltr" });
}

/** Writes words with their labels, from a point halfway up the line, and returns where they end. @param {Pen} pen @param {string} text @param {number} x @param {number} y */
function write(pen, text, x, y, capitals = false) {
  for (const [i, part] of text.split(labelTags).entries()) {
    const isLabel = i % 2 === 1;
    const words = isLabel ? labelWords(part) : capitals ? part.toUpperCase() : part;
    pen.save();
    if (isLabel) Object.assign(pen, { font: labelFont, letterSpacing: "0px" });
    const { width, fontBoundingBoxAscent: above, fontBoundingBoxDescent: below } = pen.measureText(words);
    if (isLabel) {
      Object.assign(pen, { fillStyle: "#ffe9a8" }).fillRect(Math.round(x), Math.round(y - 7), Math.round(width), 15);
      pen.fillStyle = "#000";
    }
    pen.fillText(words, x, Math.round(y + (above - below) / 2));
    pen.restore();
    x += width;
  }
  return x;
}

/** Our fonts are not the page's, so a run is fitted to its width, unless it is loose. @param {Pen} pen @param {Paint} mark */
function drawRun(pen, mark) {
  const { text = "", font, loose, turn, align = 0 } = mark;
  const [x, y, width, height] = mark.rect;
  takeFont(pen, mark);
  const natural = pen.measureText(font?.capitals ? text.toUpperCase() : text).width;
  pen.translate(x + (width - natural) * (turn ? 0.5 : align), 0);
  if (!loose && !turn && natural) {
    if (width < natural * 1.25) pen.scale(width / natural, 1);
    else if (/^[\0-\u052f]*$/.test(text)) pen.letterSpacing = `${(width - natural) / text.length}px`;
  }
  const middle = y + height / 2;
  const end = write(pen, text, 0, middle, font?.capitals);
  if (font?.underlined) pen.fillRect(0, Math.round(middle + font.size * 0.45), end, 1);
  if (font?.struck) pen.fillRect(0, Math.round(middle), end, 1);
}

/** Breaks text into lines that fit a width. @param {Pen} pen @param {string} text @param {number} width @param {number} most */
function wrapped(pen, text, width, most) {
  const lines = [];
  for (const paragraph of text.replaceAll("\t", "        ").split("\n", most)) {
    let line = "";
    for (const word of paragraph.match(/\s*(?:<secret>.*?<\/secret>|[^\s<]{1,24}|<)/g) ?? []) {
      if (line && pen.measureText(line + word).width > width) {
        if (lines.push(line) >= most) return lines;
        line = word.trimStart();
      } else line += word;
    }
    lines.push(line);
  }
  return lines;
}

/** @param {Pen} pen @param {Paint} mark */
function drawField(pen, mark) {
  const { text = "", lineHeight, scrolled = 0, align = 0, font } = mark;
  const [x, y, width, height] = mark.rect;
  pen.beginPath();
  pen.rect(x - 2, y - 2, width + 4, height + 4);
  pen.clip();
  takeFont(pen, mark);
  const step = lineHeight || height;
  const lines = lineHeight ? wrapped(pen, text, width, Math.ceil((scrolled + height) / step)) : [text];
  for (const [i, line] of lines.entries()) {
    const spare = labelTags.test(line) ? 0 : Math.max(0, width - pen.measureText(line).width);
    const middle = y + (i + 0.5) * step - scrolled;
    if (middle > y - step) write(pen, line, x + spare * align, middle, font?.capitals);
  }
}

/** Draws the plain box that stands for a picture, with its name if there is room. @param {Pen} pen @param {Paint} mark */
function drawBlank(pen, { rect, text = "", fill = "rgba(160, 170, 185, 0.25)" }) {
  drawBox(pen, { kind: "box", rect, fill, stroke: "#9aa4b2" });
  const [x, y, width, height] = rect;
  if (width < 32 || height < 12) return;
  /** @type {Rect} */
  const line = [x + 4, y + Math.min(4, (height - 14) / 2), width - 8, 14];
  drawField(pen, { kind: "field", rect: line, text, fill: "#667085", font: { family: "sans", size: 12 } });
}
