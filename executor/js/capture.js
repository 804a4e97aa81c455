// One walk over the document, written as one flat string. decode.go reads it.
import { concealed, isRed, unseen } from "./sight.js";
import {
  agents,
  captured,
  closedRoots,
  focused,
  frameIDs,
  hadScript,
  idOf,
  ours,
  plain,
  shadowOf,
  watch,
} from "./state.js";

// The bits of dom.Flags.
const HIDDEN = 1 << 0;
const CONCEALED = 1 << 1;
const BLOCK = 1 << 2;
const CLICKABLE = 1 << 3;
const EDITABLE = 1 << 4;
const MASKED = 1 << 5;
const FILLED = 1 << 6;
const WITHHELD = 1 << 7;
const CHECKED = 1 << 8;
const DISABLED = 1 << 9;
const FOCUSED = 1 << 10;
const SHADOW_HOST = 1 << 11;
const OVERLAY = 1 << 12;
const ALARMING = 1 << 13;
const SCROLLABLE = 1 << 14;
const INVALID = 1 << 15;
const OURS = 1 << 16;
const TYPED = 1 << 17;

// The one control character that JSON carries unescaped.
const separator = "\x7f";
const longestAttribute = 4000;
// Geometry and colour serve the login, which is decided near the top of a page.
const mostMeasured = 1500;

const skippedTags = /^(script|style|template|noscript|link|base|title|defs|path|source|track|col|colgroup)$/;
const opaqueTags = /^(iframe|frame|textarea|canvas|video|audio|object|embed)$/;
const controlTags = /^(input|select|textarea|button|summary)$/;
const skippedAttributes = /^(style|srcset|srcdoc|sizes|d|points|nonce|integrity)$/;
const controlRoles =
  /^(button|link|checkbox|radio|switch|tab|menuitem\w*|option|combobox|textbox|searchbox|slider|spinbutton|treeitem)$/;
const hostTags = /-|^(div|span|section|article|aside|main|nav|header|footer|p|body)$/;

/** @type {WeakSet<Element>} Fields that were masked once, and may be revealed now. */
const withheld = new WeakSet();
// A page may reveal a password field before the first capture has seen it masked.
new MutationObserver((changes) => {
  for (const { target, oldValue } of changes) {
    if (oldValue === "password" && target instanceof Element) withheld.add(target);
  }
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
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
  /** @type {string[]} */
  const out = [];
  const active = focused();
  let scripted = hadScript();
  let measures = mostMeasured;
  let tooLarge = false;
  captured.length = 0;
  watch(document);

  /** @param {string} op @param {string} text */
  const put = (op, text) => {
    maxText -= text.length;
    tooLarge ||= maxText < 0;
    if (!tooLarge) out.push(op + (text.includes(separator) ? text.replaceAll(separator, "") : text));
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
    if (skippedTags.test(tag) && !(tag === "title" && node instanceof SVGElement)) return;
    tooLarge ||= depth > maxDepth || captured.length > maxNodes;
    if (tooLarge) return;
    captured.push(node);
    put("<", tag.toLowerCase());

    const control = controlTags.test(tag);
    let actionable = control;
    let flags = 0;
    for (const name of element.getAttributeNames()) {
      if (skippedAttributes.test(name) || (name === "value" && tag === "input" && !isStatic(node))) continue;
      const value = element.getAttribute(name) ?? "";
      if (name === "href") actionable ||= tag === "a" || tag === "area";
      else if (name === "role") actionable ||= controlRoles.test(value);
      else if (name === "tabindex") actionable ||= !value.startsWith("-");
      else if (name === "contenteditable" && value !== "false") flags |= EDITABLE;
      else if (name.startsWith("on")) scripted = true;
      if (name === "onclick" && !control) flags |= CLICKABLE;
      put("@", name.toLowerCase());
      put("", value.length > longestAttribute || value.startsWith("data:") ? "" : value);
    }

    const style = unrendered ? null : getComputedStyle(node);
    const display = !style || parked(node, style) ? "none" : style.display;
    let pointer = inPointer;
    if (!style || display === "none") flags |= HIDDEN;
    else {
      if (style.visibility !== "visible") flags |= HIDDEN;
      if (!display.startsWith("inline") && display !== "contents") flags |= BLOCK;
      pointer = style.cursor === "pointer";
      if (node instanceof HTMLLabelElement && node.control) flags |= standsIn(node.control) ? CLICKABLE : 0;
      else if (pointer && !inPointer && !actionable) flags |= CLICKABLE;
      if (flags & BLOCK && !display.startsWith("table-")) flags |= blockFlags(node, style);
    }
    if (control || node instanceof HTMLOptionElement) flags |= controlFlags(node, style, put);
    if (node === active && node !== document.body) flags |= FOCUSED;
    if ((control || flags & EDITABLE) && agents.has(node)) flags |= TYPED;
    actionable ||= (flags & (CLICKABLE | EDITABLE | SCROLLABLE)) !== 0;

    const framed = tag === "iframe" || tag === "frame";
    const field = tag === "input" || tag === "select" || tag === "textarea";
    if (!(flags & HIDDEN)) {
      if (actionable) out.push(`R${idOf(node)}`);
      if (framed || ((field || (login && actionable)) && measures-- > 0)) {
        const box = element.getBoundingClientRect();
        if (field ? unseen(node, box) : display !== "contents" && concealed(node, box)) flags |= CONCEALED;
        out.push(`B${[box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round)}`);
      }
    }
    if (framed) put("I", frameIDs.get(node) ?? "");

    const shadow = shadowOf(node);
    if (shadow) {
      flags |= SHADOW_HOST;
      watch(shadow);
    } else if (display !== "none" && hostTags.test(tag) && mayHideRoot(node, probeAll)) suspects.push(node);

    const folded = node instanceof HTMLDetailsElement && !node.open;
    let hasText = false;
    /** @param {Node} child */
    const visit = (child) => {
      if (child instanceof Element) {
        walk(child, display === "none" || (folded && child.localName !== "summary"), pointer, depth + 1);
      } else if (child instanceof Text && !folded) {
        const text = child.data;
        hasText ||= /\S/.test(text);
        put("T", text);
      }
    };
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : undefined;
    if (assigned?.length) assigned.forEach(visit);
    else if (!opaqueTags.test(tag)) {
      for (let child = (shadow ?? element).firstChild; child; child = nextOf(child)) visit(child);
    }
    if (hasText && style && (style.getPropertyValue("-webkit-text-security") || "none") !== "none") flags |= MASKED;
    if (hasText && login && style && !actionable && measures-- > 0 && looksAlarming(node, style)) flags |= ALARMING;
    out.push(`>${flags}`);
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
  if (animating()) out.push("M");
  if (scripted) out.push("J");
  if (suspects.length) out.push("?");
  return tooLarge || (early && scripted) ? "" : out.join(separator);
}

/** Reports whether something is fading or sliding in. Scripts wait for that before they go on. */
function animating() {
  return document.getAnimations().some(({ effect, playState }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return false;
    if (Number(effect.getComputedTiming().endTime) > 1000 || plain(effect.target).closest("a, button, label"))
      return false;
    return effect.getKeyframes().some((frame) => "opacity" in frame || "transform" in frame || "height" in frame);
  });
}

/** @param {ChildNode} node */
function nextOf(node) {
  return node instanceof HTMLFormElement ? plain(node).nextSibling : node.nextSibling;
}

/** Reports whether an input's value is a caption or a constant, not an entry. @param {Element} input */
function isStatic(input) {
  return input instanceof HTMLInputElement && /^(submit|button|reset|image|checkbox|radio)$/.test(input.type);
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

/**
 * Writes a control's value, unless it is to be withheld, and returns its flags.
 * @param {Element} node
 * @param {CSSStyleDeclaration | null} style
 * @param {(op: string, text: string) => void} put
 */
function controlFlags(node, style, put) {
  let flags = node.matches(":disabled") ? DISABLED : 0;
  if (node.matches(":checked")) flags |= CHECKED;
  if (node instanceof HTMLSelectElement) {
    if (node.value) flags |= FILLED;
    if (!withheld.has(node)) put("V", Array.from(node.selectedOptions, (option) => option.label).join(", "));
  }
  if (!(node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement)) return flags;
  const { type, value } = node;
  if (isStatic(node)) {
    put("V", value);
    return flags;
  }
  if (value) flags |= FILLED;
  if (node.matches(":user-invalid")) flags |= INVALID;
  const masking = style?.getPropertyValue("-webkit-text-security") || "none";
  if (type === "password" || masking !== "none") flags |= MASKED;
  if (node instanceof HTMLInputElement && ours.has(node)) flags |= OURS;
  if (flags & (MASKED | OURS) || type === "hidden") withheld.add(node);
  // These two go to the scrubber alone: one may be a guess, the other may be shown elsewhere.
  if (value && agents.has(node)) put("A", value);
  else if (value && flags & MASKED && !(flags & OURS)) put("S", value);
  if (withheld.has(node)) return flags | WITHHELD;
  put("V", value);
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
  if ((!likely && node.firstChild) || probed.has(node)) return false;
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

/** Reports whether a closed menu is kept off the page, and says so. @param {Element} node @param {CSSStyleDeclaration} style */
function parked(node, style) {
  if (plain(node).getAttribute("aria-hidden") !== "true" || style.position !== "absolute") return false;
  const { right, bottom } = plain(node).getBoundingClientRect();
  return right + scrollX < -innerWidth || bottom + scrollY < -innerHeight;
}
