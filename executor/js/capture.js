// One walk over the document, written as one flat string. decode.go reads it.
import {
  ALARMING,
  BLOCK,
  CLICKABLE,
  CONCEALED,
  EDITABLE,
  FOCUSED,
  HIDDEN,
  MASKED,
  OVERLAY,
  SCROLLABLE,
  SHADOW_HOST,
  TYPED,
} from "./bits.js";
import { controlFlags, isStatic, masks } from "./controls.js";
import { motions } from "./motion.js";
import { concealed, isRed, unseen } from "./sight.js";
import { agents, captured, closedRoots, focused, frameIDs, hadScript, idOf, plain, shadowOf, watch } from "./state.js";

// The one control character that JSON carries unescaped.
const separator = "\x7f";
/** @type {never[]} */
const none = [];
const longestAttribute = 4000;
// Geometry and colour serve the login, which is decided near the top of a page.
const mostMeasured = 1500;

const skippedAttributes = /^(style|srcset|srcdoc|sizes|d|points|nonce|integrity)$/;
const controlRoles =
  /^(button|link|checkbox|radio|switch|tab|menuitem\w*|option|combobox|textbox|searchbox|slider|spinbutton|treeitem)$/;

/** @param {string} text */
function clean(text) {
  return text.includes(separator) ? text.replaceAll(separator, "") : text;
}

/** @param {string} tag */
function kindOf(tag) {
  return {
    token: `${separator}<${clean(tag.toLowerCase())}`,
    skipped: /^(script|style|template|noscript|link|base|title|defs|path|source|track|col|colgroup)$/.test(tag),
    opaque: /^(iframe|frame|textarea|canvas|video|audio|object|embed)$/.test(tag),
    control: /^(input|select|textarea|button|summary)$/.test(tag),
    field: /^(input|select|textarea)$/.test(tag),
    framed: /^i?frame$/.test(tag),
    host: /-|^(div|span|section|article|aside|main|nav|header|footer|p|body)$/.test(tag),
  };
}

/** @type {WeakSet<Element>} */
const probed = new WeakSet();
/** @type {Element[]} Elements that may hide a closed shadow root. */
const suspects = [];
/** @type {Set<string>} */
const reportedStorage = new Set();

/**
 * @param {{early?: boolean, login: boolean, probeAll: boolean, maxNodes: number, maxDepth: number, maxText: number}} options
 * @returns {string} "" if the page is past a limit, or is not fit for an early capture
 */
export function capture({ early, login, probeAll, maxNodes, maxDepth, maxText }) {
  /** @type {Map<string, ReturnType<typeof kindOf>>} */
  const kinds = new Map();
  /** @type {import("./sight.js").Layers} */
  const layers = new Map();
  const active = focused();
  let out = "";
  let scripted = hadScript();
  let measures = mostMeasured;
  let tooLarge = false;
  captured.length = 0;
  watch(document);

  /** @param {string} op @param {string} text */
  const put = (op, text) => {
    maxText -= text.length;
    tooLarge ||= maxText < 0;
    if (!tooLarge) out += separator + op + clean(text);
  };

  /** Reports whether the text is more than white space. @param {string} text */
  const putText = (text) => {
    if (text) put("T", text);
    return /\S/.test(text);
  };

  /**
   * @param {Element} node
   * @param {boolean} unrendered
   * @param {boolean} inPointer
   * @param {number} depth
   */
  function walk(node, unrendered, inPointer, depth) {
    const element = plain(node);
    const tag = element.localName;
    let kind = kinds.get(tag);
    if (!kind) {
      kind = kindOf(tag);
      kinds.set(tag, kind);
    }
    scripted ||= tag === "script"; // it may be in a shadow root
    if (kind.skipped && !(tag === "title" && node instanceof SVGElement)) return;
    tooLarge ||= depth > maxDepth || captured.length > maxNodes;
    if (tooLarge) return;
    captured.push(node);
    out += kind.token;

    const { control, field, framed } = kind;
    let actionable = control;
    let saysHidden = false;
    let flags = 0;
    for (const name of element.hasAttributes() ? element.getAttributeNames() : none) {
      if (skippedAttributes.test(name) || (name === "value" && tag === "input" && !isStatic(node))) continue;
      const value = element.getAttribute(name) ?? "";
      if (name === "href") actionable ||= tag === "a" || tag === "area";
      else if (name === "role") actionable ||= controlRoles.test(value);
      else if (name === "tabindex") actionable ||= !value.startsWith("-");
      else if (name === "aria-hidden") saysHidden = value === "true";
      else if (name === "contenteditable" && value !== "false") flags |= EDITABLE;
      else if (name.startsWith("on")) scripted = true;
      scripted ||= value.startsWith("javascript:");
      if (name === "onclick" && !control) flags |= CLICKABLE;
      put("@", name.toLowerCase());
      put("", value.length > longestAttribute || value.startsWith("data:") ? "" : value);
    }

    const style = unrendered ? null : getComputedStyle(node);
    const display = !style || (saysHidden && parked(node, style)) ? "none" : style.display;
    let pointer = inPointer;
    if (!style || display === "none") flags |= HIDDEN;
    else {
      if (style.visibility !== "visible") flags |= HIDDEN;
      if (!display.startsWith("inline") && display !== "contents") flags |= BLOCK;
      pointer = style.cursor === "pointer";
      const labelled = tag === "label" && node instanceof HTMLLabelElement && node.control;
      if (labelled) flags |= standsIn(labelled) ? CLICKABLE : 0;
      else if (pointer && !inPointer && !actionable) flags |= CLICKABLE;
      if (flags & BLOCK && !display.startsWith("table-")) flags |= blockFlags(node, style);
    }
    if (control || tag === "option") flags |= controlFlags(node, style, put);
    if (node === active && node !== document.body) flags |= FOCUSED;
    if ((control || flags & EDITABLE) && agents.has(node)) flags |= TYPED;
    actionable ||= (flags & (CLICKABLE | EDITABLE | SCROLLABLE)) !== 0;

    if (!(flags & HIDDEN)) {
      if (actionable) out += `${separator}R${idOf(node)}`;
      if (framed || ((field || (login && actionable)) && measures-- > 0)) {
        const box = element.getBoundingClientRect();
        if (field ? unseen(node, box, layers) : display !== "contents" && concealed(node, box, layers))
          flags |= CONCEALED;
        out += `${separator}B${[box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round)}`;
      }
    }
    // A login that sees no form looks everywhere, as a person who scrolled would.
    if (framed && probeAll && node instanceof HTMLIFrameElement && node.loading === "lazy") node.loading = "eager";
    if (framed) put("I", frameIDs.get(node) ?? "");

    const shadow = shadowOf(node);
    if (shadow) {
      flags |= SHADOW_HOST;
      watch(shadow);
    } else if (display !== "none" && kind.host && mayHideRoot(node, probeAll)) suspects.push(node);

    const folded = tag === "details" && node instanceof HTMLDetailsElement && !node.open;
    const parent = shadow ?? element;
    const assigned = tag === "slot" && node instanceof HTMLSlotElement ? node.assignedNodes() : none;
    let hasText = false;
    if (!assigned.length && !parent.firstElementChild) {
      // Most text is in such leaves, and is read here without a wrapper for its node.
      hasText = !folded && !kind.opaque && putText(parent.textContent ?? "");
    } else if (!kind.opaque) {
      /** @type {Node | null | undefined} */
      let child = assigned[0] ?? parent.firstChild;
      for (let place = 1; child; child = assigned.length ? assigned[place++] : nextOf(child)) {
        if (child instanceof Element) {
          walk(child, display === "none" || (folded && child.localName !== "summary"), pointer, depth + 1);
        } else if (child instanceof Text && !folded && putText(child.data)) hasText = true;
      }
    }
    if (hasText && style && masks(style)) flags |= MASKED;
    if (hasText && login && style && !actionable && measures-- > 0 && looksAlarming(node, style)) flags |= ALARMING;
    out += `${separator}>${flags}`;
  }

  put("U", location.href);
  put("O", self.origin);
  put("N", document.title);
  if (document.documentElement) walk(document.documentElement, false, false, 0);
  for (const [name, value] of early ? [] : storedValues()) {
    if (reportedStorage.has(value)) continue;
    reportedStorage.add(value);
    put("K", name);
    put("", value);
  }
  if (animating()) put("M", "");
  if (scripted) put("J", "");
  if (suspects.length) put("?", "");
  return tooLarge || (early && scripted) ? "" : out;
}

/** Reports whether something is fading or sliding in. Scripts wait for that before they go on. */
function animating() {
  return motions().some(
    ({ target, end, changes }) =>
      end <= 1000 && !plain(target).closest("a, button, label") && changes(/opacity|transform|translate|height/),
  );
}

/** @param {Node} node */
function nextOf(node) {
  return node instanceof HTMLFormElement ? plain(node).nextSibling : node.nextSibling;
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

/** @param {Element} node @param {CSSStyleDeclaration} style */
function looksAlarming(node, style) {
  const parent = plain(node).parentElement;
  return (
    isRed(style.color) ||
    isRed(style.backgroundColor) ||
    (parent !== null && parent !== document.body && isRed(getComputedStyle(parent).backgroundColor))
  );
}

/**
 * No script can see a closed shadow root, so each likely host is asked about
 * once: a custom element, or an empty box that still takes up room.
 * @param {Element} node
 * @param {boolean} probeAll
 */
function mayHideRoot(node, probeAll) {
  if (probeAll) return suspects.length < 5000;
  const likely = node.localName.includes("-") && node.matches(":defined");
  if ((!likely && node.hasChildNodes()) || probed.has(node)) return false;
  if (!likely && node.getBoundingClientRect().height < 8) return false;
  probed.add(node);
  return true;
}

export function takeSuspects() {
  return suspects.splice(0);
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  closedRoots.set(root.host, root);
}

/** @param {Element} element @param {string} frameID */
export function adoptFrame(element, frameID) {
  frameIDs.set(element, frameID);
}

/** @returns {[string, string][]} */
function storedValues() {
  try {
    return [...Object.entries(localStorage), ...Object.entries(sessionStorage)];
  } catch {
    return []; // an opaque origin has no storage
  }
}

/** Reports whether a closed menu is kept off the page. @param {Element} node @param {CSSStyleDeclaration} style */
function parked(node, style) {
  if (style.position !== "absolute") return false;
  const { right, bottom } = plain(node).getBoundingClientRect();
  return right + scrollX < -innerWidth || bottom + scrollY < -innerHeight;
}
