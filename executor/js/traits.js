// What a walk learns of one element: from its attributes, its style and its listeners.
import { BLOCK, BOXED, CLICKABLE, EDITABLE, FADED, HIDDEN, OVERLAY, PICTURE, SCROLLABLE } from "./bits.js";
import { isStatic } from "./controls.js";
import { framesControls, holdsSeries, isBoardRow, isTarget, PRESSED, passesOn } from "./listeners.js";
import { hasFaded, isPicture, lookBelow, lookKey, squashes } from "./looks.js";
import { plain } from "./state.js";

// What an element passes down to its children.
export const UNRENDERED = 1 << 0;
export const IN_CONTROL = 1 << 1;
export const IN_EDITOR = 1 << 2;
export const SQUASHED = 1 << 3; // its text takes no room
export const STRUCK_OUT = 1 << 4;
export const FADED_OUT = 1 << 5;
const DELEGATED = 1 << 6; // a listener above may be meant for a series below
const IN_SERIES = 1 << 7; // and these are its items

const longestAttribute = 4000;
const skippedAttributes = /^(style|srcset|srcdoc|sizes|d|points|nonce|integrity)$/;
const controlRoles =
  /^(button|link|checkbox|radio|switch|tab|menuitem\w*|option|combobox|textbox|searchbox|slider|spinbutton|treeitem)$/;

/** @typedef {import("./walk.js").Visit} Visit */

/** Writes an element's attributes, and finds its look by them. @param {import("./capture.js").Reading} reading @param {Visit} v */
export function readAttributes(reading, v) {
  const { node, element, tag, kind } = v;
  let key = tag;
  let controls = kind.control;
  for (const name of element.hasAttributes() ? element.getAttributeNames() : []) {
    if (name === "style") key += lookKey(name, element.getAttribute(name) ?? "");
    if (skippedAttributes.test(name) || (name === "value" && tag === "input" && !isStatic(node))) continue;
    const value = element.getAttribute(name) ?? "";
    key += lookKey(name, value);
    if (name === "href") v.actionable ||= tag === "a" || tag === "area";
    else if (name === "role") controls ||= controlRoles.test(value);
    else if (name === "tabindex") v.actionable ||= !value.startsWith("-");
    else if (name === "aria-hidden") v.saysHidden = value === "true";
    else if (name === "contenteditable" && value !== "false") v.flags |= EDITABLE;
    else if (name === "draggable" && value === "true" && !reading.options.login) v.listens |= PRESSED;
    else if (name.startsWith("on")) reading.scripted = true;
    reading.scripted ||= value.startsWith("javascript:");
    if (name === "onclick" && !kind.control) v.flags |= CLICKABLE;
    reading.tape.put("@", name.toLowerCase());
    reading.tape.put("", value.length > longestAttribute || value.startsWith("data:") ? "" : value);
  }
  if (tag === "body" && document.designMode === "on") v.flags |= EDITABLE;
  v.look = lookBelow(v.look, key);
  v.actionable ||= controls;
  if (v.flags & EDITABLE) v.passed |= IN_EDITOR;
  if (controls || (v.actionable && tag === "a")) v.passed |= IN_CONTROL;
}

/** @param {Visit} v @param {CSSStyleDeclaration} style */
export function readStyle(v, style) {
  const { node, kind, cursor: outerCursor } = v;
  const display = v.saysHidden && parked(node, style) ? "none" : v.tag === "area" ? displayOfArea(node) : style.display;
  if (display === "none") return;
  v.rendered = true;
  v.boxless = display === "contents";
  if (style.visibility !== "visible") v.flags |= HIDDEN;
  if (display.startsWith("inline-")) v.flags |= BOXED;
  else if (display !== "inline" && !v.boxless) v.flags |= BLOCK;
  v.cursor = style.cursor;
  const labelled = v.tag === "label" && node instanceof HTMLLabelElement && node.control;
  if (labelled) v.flags |= standsIn(labelled) ? CLICKABLE : 0;
  else if (v.cursor === "pointer" && outerCursor !== v.cursor && !v.actionable) v.flags |= CLICKABLE;
  if (v.flags & BLOCK && !display.startsWith("table-")) v.flags |= blockFlags(node, style);
  if (v.passed & SQUASHED && /absolute|fixed/.test(style.position)) v.passed &= ~SQUASHED;
  if (v.flags & (BLOCK | BOXED) && !kind.opaque && squashes(v.element, style, v.look)) v.passed |= SQUASHED;
  if (!(v.passed & (IN_CONTROL | IN_EDITOR)) && (v.passed & FADED_OUT || hasFaded(v.element, style, v.look))) {
    v.passed |= FADED_OUT;
    v.flags |= FADED;
  }
  // A label's look follows the state of its box, which no attribute shows.
  if (v.look.struck === undefined || v.tag === "label")
    v.look.struck = style.textDecorationLine.includes("line-through");
  if (v.look.struck) v.passed |= STRUCK_OUT;
  if (kind.pictured && !(v.within & IN_CONTROL) && isPicture(node)) v.flags |= PICTURE;
}

/**
 * Finds whether a plain element is something to point at, by its listeners and those above it.
 * @param {Visit} v
 * @param {string} outerCursor
 * @param {boolean} [guess] that it listens as its likes do
 */
export function readListeners(v, outerCursor, guess) {
  const { element, tag, within, flags, look, cursor } = v;
  let { listens } = v;
  if (listens) look.listens ??= listens;
  else if (guess) listens = look.listens ?? 0;
  if (within & IN_CONTROL) listens &= PRESSED;
  const handle = cursor !== outerCursor && /move|grab|resize|crosshair/.test(cursor);
  const item = within & IN_SERIES && (flags & (BLOCK | BOXED) || v.node instanceof SVGElement);
  const board = item && isBoardRow(element);
  const drawnOn = flags & PICTURE && tag !== "img";
  if (listens || handle || drawnOn || (item && !board && !framesControls(element))) v.actionable ||= isTarget(element);
  // A listener on a list is there for its items.
  const delegates = listens & PRESSED || flags & CLICKABLE || (within & DELEGATED && passesOn(element));
  if (board) v.passed |= IN_SERIES;
  else if (delegates && !(v.passed & IN_CONTROL) && !/^(html|body|tr)$/.test(tag))
    v.passed |= holdsSeries(element) ? IN_SERIES : DELEGATED;
}

/** An area of a map shows if its image does. @param {Element} area */
function displayOfArea(area) {
  const image = document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);
  return image?.checkVisibility() ? "inline" : "none";
}

/** Reports whether a label is all that shows of its box or file field. @param {HTMLElement} control */
function standsIn(control) {
  return control.matches("[type=checkbox], [type=radio], [type=file]") && !control.checkVisibility();
}

/** @param {Element} node @param {CSSStyleDeclaration} style */
function blockFlags(node, style) {
  let flags = style.position === "fixed" || (node instanceof HTMLDialogElement && node.open) ? OVERLAY : 0;
  const overflow = style.overflowY;
  if ((overflow === "auto" || overflow === "scroll") && node !== document.documentElement && node !== document.body) {
    const { scrollHeight, clientHeight } = plain(node);
    if (scrollHeight > clientHeight + 16) flags |= SCROLLABLE;
  }
  return flags;
}

/** Reports whether a closed menu is kept off the page. @param {Element} node @param {CSSStyleDeclaration} style */
function parked(node, style) {
  if (style.position !== "absolute") return false;
  const { right, bottom } = plain(node).getBoundingClientRect();
  return right + scrollX < -innerWidth || bottom + scrollY < -innerHeight;
}
