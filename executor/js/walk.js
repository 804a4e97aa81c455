// Writes an element and all below it, in the order in which they are drawn.
import {
  ALARMING,
  BLOCK,
  CLICKABLE,
  CONCEALED,
  EDITABLE,
  FOCUSED,
  HIDDEN,
  MASKED,
  PREFORMATTED,
  SCROLLABLE,
  SHADOW_HOST,
  SIZELESS,
  STRUCK,
  TICKED,
  TYPED,
} from "./bits.js";
import { controlFlags, masks } from "./controls.js";
import { mayHideRoot, suspects } from "./hosts.js";
import { listening, meetTree } from "./listeners.js";
import { generatedWords, greyedLook, indentedByHand, isTick, spacedLook, textLook, tickState } from "./looks.js";
import { markerOf, numberOf } from "./numbering.js";
import { concealed, contentBox, isRed, rangeOver, unseen } from "./sight.js";
import { agents, captured, frameIDs, idOf, pinned, plain, shadowOf, watch } from "./state.js";
import {
  FADED_OUT,
  IN_CONTROL,
  IN_EDITOR,
  readAttributes,
  readListeners,
  readStyle,
  SQUASHED,
  STRUCK_OUT,
  UNRENDERED,
} from "./traits.js";

/** @typedef {import("./capture.js").Reading} Reading */

/**
 * What is known of the element that is being read. Its look and cursor start as its parent's.
 * @typedef {object} Visit
 * @property {Element} node
 * @property {Element} element the node, made plain
 * @property {string} tag
 * @property {ReturnType<typeof kindOf>} kind
 * @property {number} within what its ancestors pass down
 * @property {number} passed what it passes down
 * @property {number} flags
 * @property {number} listens
 * @property {number} ticked TICKED if it holds a tick that no item has claimed
 * @property {import("./looks.js").Look} look
 * @property {string} cursor
 * @property {boolean} actionable
 * @property {boolean} saysHidden
 * @property {boolean} rendered
 * @property {boolean} boxless
 */

/** @type {never[]} */
const none = [];
/** @type {Map<string, ReturnType<typeof kindOf>>} */
const kinds = new Map();

/** @param {string} tag */
function kindOf(tag) {
  return {
    name: tag.toLowerCase(),
    skipped: /^(script|style|template|noscript|link|base|title|defs|path|source|track|col|colgroup)$/.test(tag),
    opaque: /^(iframe|frame|textarea|canvas|video|audio|object|embed)$/.test(tag),
    control: /^(input|select|textarea|button|summary)$/.test(tag),
    field: /^(input|select|textarea)$/.test(tag),
    pictured: /^(img|canvas|video|svg)$/.test(tag),
    icon: /^(svg|i|span|img|mat-icon)$/.test(tag),
    framed: /^i?frame$/.test(tag),
    host: /-|^(div|span|section|article|aside|main|nav|header|footer|p|body)$/.test(tag),
  };
}

/**
 * @param {Reading} reading
 * @param {Element} node
 * @param {number} within
 * @param {string} cursor its parent's
 * @param {import("./looks.js").Look} look its parent's
 * @param {number} depth
 * @returns {number} TICKED if it holds a tick that no item has claimed
 */
export function walk(reading, node, within, cursor, look, depth) {
  const { tape, options } = reading;
  const element = plain(node);
  const tag = element.localName;
  let kind = kinds.get(tag);
  if (!kind) {
    kind = kindOf(tag);
    kinds.set(tag, kind);
  }
  reading.scripted ||= tag === "script"; // it may be in a shadow root
  const listens = options.login ? 0 : (listening.get(node) ?? 0);
  const wanted =
    tag === "path" ? listens !== 0 || node.firstElementChild : tag === "title" && node instanceof SVGElement;
  if (kind.skipped && !wanted) return 0;
  if (depth > options.maxDepth || captured.length > options.maxNodes) tape.room = -1;
  if (tape.room < 0) return 0;
  captured.push(node);
  tape.put("<", kind.name);
  tape.putSubject(options.subjects?.elements.get(node));

  const passed = within & (IN_CONTROL | IN_EDITOR | SQUASHED | STRUCK_OUT | FADED_OUT);
  /** @type {Visit} */
  const v = {
    node,
    element,
    tag,
    kind,
    within,
    passed,
    flags: 0,
    listens,
    ticked: 0,
    look,
    cursor,
    actionable: false,
    saysHidden: false,
    rendered: false,
    boxless: false,
  };
  const style = within & UNRENDERED ? null : getComputedStyle(node);
  putElement(reading, v, style);
  if (kind.icon && style) readTick(v);
  const generates = style && generatesWords(reading, v);
  let text = generates ? putGenerated(reading, node, "::before") : "";
  text += putChildren(reading, v, depth);
  if (generates) text += putGenerated(reading, node, "::after");
  if (text && style) readText(reading, v, text, style);

  const claimsTick = v.ticked && !v.look.tick && (v.actionable || tag === "li");
  tape.mark(`>${claimsTick ? v.flags | TICKED : v.flags}`);
  return claimsTick || (v.flags & BLOCK && v.ticked && element.childElementCount > 4) ? 0 : v.ticked;
}

/** Writes all that comes before an element's content. @param {Reading} reading @param {Visit} v @param {CSSStyleDeclaration | null} style */
function putElement(reading, v, style) {
  const { tape, options } = reading;
  const { node, kind, cursor: outerCursor } = v;
  readAttributes(reading, v);
  if (style) readStyle(v, style);
  if (!v.rendered) v.flags |= HIDDEN;
  else if (v.tag === "li" && style) putNumber(reading, v, style);
  if (kind.control || v.tag === "option") v.flags |= controlFlags(node, style, tape);
  if (node === reading.active && node !== document.body) v.flags |= FOCUSED;
  if ((kind.control || v.flags & EDITABLE) && agents.has(node)) v.flags |= TYPED;
  v.actionable ||= (v.flags & (CLICKABLE | EDITABLE | SCROLLABLE)) !== 0 || pinned.has(node);
  if (style && !(v.flags & HIDDEN)) {
    if (!options.login && !(v.passed & (IN_EDITOR | SQUASHED))) readListeners(v, outerCursor, options.guessListeners);
    if (v.actionable) tape.mark(`R${idOf(node)}`);
    if ((v.actionable && !kind.control) || v.tag === "button" || v.tag === "li")
      v.flags |= v.look.greyed ??= greyedLook(v.element, style);
    putPlace(reading, v, style);
  }
  if (!kind.framed) return;
  // A login that sees no form looks everywhere, as a person who scrolled would.
  if (options.probeAll && node instanceof HTMLIFrameElement && node.loading === "lazy") node.loading = "eager";
  tape.put("I", frameIDs.get(node) ?? "");
}

/** @param {Reading} reading @param {Visit} v @param {CSSStyleDeclaration} style */
function putNumber({ tape, numbered }, { node, look }, style) {
  look.marker ??= markerOf(style);
  if (!look.marker) return;
  tape.put("@", "list number");
  tape.put("", `${numberOf(node, numbered)} ${look.marker}`);
}

/** Writes an element's box where it is needed, and finds whether a person could see it. @param {Reading} reading @param {Visit} v @param {CSSStyleDeclaration} style */
function putPlace(reading, v, style) {
  const { tape, options, layers } = reading;
  const { node, element, kind } = v;
  if (kind.framed || ((kind.field || (options.login && v.actionable)) && reading.measures-- > 0)) {
    const box = element.getBoundingClientRect();
    if (kind.field ? unseen(node, box, layers) : !v.boxless && concealed(node, box, layers)) v.flags |= CONCEALED;
    tape.putBox(kind.framed ? contentBox(element, style) : box);
  } else if (options.boxes) tape.putBox(element.getBoundingClientRect());
}

/** Returns the node whose children are drawn in an element. @param {Reading} reading @param {Visit} v */
function treeIn({ options }, v) {
  const shadow = shadowOf(v.node);
  if (!shadow) {
    if (v.rendered && v.kind.host && mayHideRoot(v.node, options.probeAll)) suspects.push(v.node);
    return v.element;
  }
  v.flags |= SHADOW_HOST;
  watch(shadow);
  if (!options.login && !(v.flags & HIDDEN)) meetTree(shadow);
  return shadow;
}

/** Writes an element's children, and returns the text among them. @param {Reading} reading @param {Visit} v @param {number} depth */
function putChildren(reading, v, depth) {
  const { node, tag } = v;
  const parent = treeIn(reading, v);
  if (v.kind.opaque) return "";
  const placed = reading.options.boxes || reading.options.subjects;
  const folded = tag === "details" && node instanceof HTMLDetailsElement && !node.open;
  const assigned = tag === "slot" && node instanceof HTMLSlotElement ? node.assignedNodes() : none;
  // Most text is in leaves, and is read there without a wrapper for its node.
  if (!assigned.length && !parent.firstElementChild && !placed)
    return folded ? "" : reading.tape.putText(parent.textContent ?? "");
  let text = "";
  /** @type {Node | null | undefined} */
  let child = assigned[0] ?? parent.firstChild;
  for (let place = 1; child; child = assigned.length ? assigned[place++] : nextOf(child)) {
    if (child instanceof Element) {
      const unrendered = !v.rendered || (folded && child.localName !== "summary");
      v.ticked |= walk(reading, child, unrendered ? UNRENDERED : v.passed, v.cursor, v.look, depth + 1);
    } else if (child instanceof Text && !folded)
      text += placed ? putPlacedText(reading, child) : reading.tape.putText(child.data);
  }
  return text;
}

/** @param {Node} node */
function nextOf(node) {
  return node instanceof HTMLFormElement ? plain(node).nextSibling : node.nextSibling;
}

/** Writes a text with its box, or as a node for each line of a scene. @param {Reading} reading @param {Text} node */
function putPlacedText({ tape, options }, node) {
  const { data } = node;
  let done = 0;
  for (const { start, end, subject } of options.subjects?.lines.get(node) ?? none) {
    tape.putText(data.slice(done, start));
    tape.putText(data.slice(start, end));
    tape.putSubject(subject);
    done = end;
  }
  tape.putText(data.slice(done));
  if (options.boxes && /\S/.test(data)) tape.putBox(rangeOver(node).getBoundingClientRect(), "b");
  return data;
}

/** @param {Visit} v */
function readTick(v) {
  if (v.look.tick !== false) v.look.tick = isTick(v.node);
  const state = v.look.tick && tickState(v.node);
  if (state === "hidden") v.passed |= SQUASHED;
  if (state === "chosen") v.ticked = TICKED;
}

/** @param {Reading} reading @param {Visit} v */
function generatesWords(reading, { node, tag, kind, flags, passed, look }) {
  if (flags & HIDDEN || passed & IN_EDITOR || kind.field || kind.opaque) return false;
  // A label's content follows the state of its box, which no attribute shows.
  if ((look.generates === undefined || tag === "label") && reading.probes-- > 0)
    look.generates = generatedWords(node, "::before") + generatedWords(node, "::after") !== "";
  return look.generates;
}

/** @param {Reading} reading @param {Element} node @param {"::before" | "::after"} side */
function putGenerated({ tape, options }, node, side) {
  const words = tape.putText(generatedWords(node, side));
  if (words) tape.putSubject(options.subjects?.[side].get(node));
  return words;
}

/** Finds how an element's own text is drawn. @param {Reading} reading @param {Visit} v @param {string} text @param {CSSStyleDeclaration} style */
function readText(reading, v, text, style) {
  v.flags |= v.look.text ??= textLook(style);
  if (v.passed & SQUASHED) v.flags |= SIZELESS;
  if (v.passed & STRUCK_OUT) v.flags |= STRUCK;
  if (indentedByHand(text, style)) v.flags |= PREFORMATTED;
  if (!/\S/.test(text)) return;
  if (!(v.flags & BLOCK) && /^\d|\d$/.test(text)) v.flags |= v.look.spaced ??= spacedLook(style);
  if (masks(style)) v.flags |= MASKED;
  if (reading.options.login && !v.actionable && reading.measures-- > 0 && looksAlarming(v.node, style))
    v.flags |= ALARMING;
}

/** @param {Element} node @param {CSSStyleDeclaration} style */
function looksAlarming(node, style) {
  const parent = plain(node).parentElement;
  return (
    isRed(style.color) ||
    isRed(style.backgroundColor) ||
    (parent !== null && parent !== document.body && isRed(getComputedStyle(parent).backgroundColor))
  );
}
