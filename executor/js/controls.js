// The state of a control, and whether its value may be read.
import { CHECKED, DISABLED, FILLED, INVALID, MASKED, MIXED, OURS, WITHHELD } from "./bits.js";
import { agents, ours } from "./state.js";
import { meant } from "./typing.js";

/** @type {WeakSet<Element>} Fields that were masked once, and may be revealed now. */
const withheld = new WeakSet();
// A page may reveal a password field before the first capture has seen it masked.
new MutationObserver((changes) => {
  for (const { target, oldValue } of changes) {
    if (oldValue === "password" && target instanceof Element) withheld.add(target);
  }
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

/** Reports whether an input's value is a caption or a constant, not an entry. @param {Element} input */
export function isStatic(input) {
  return input instanceof HTMLInputElement && /^(submit|button|reset|image|checkbox|radio)$/.test(input.type);
}

/** @param {unknown} node */
export function isField(node) {
  return node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement || node instanceof HTMLSelectElement;
}

/** Reports whether text is drawn as dots. @param {CSSStyleDeclaration} style */
export function masks(style) {
  return (style.getPropertyValue("-webkit-text-security") || "none") !== "none";
}

/**
 * Writes a control's value, unless it is to be withheld, and returns its flags.
 * @param {Element} node
 * @param {CSSStyleDeclaration | null} style
 * @param {import("./tape.js").Tape} tape
 */
export function controlFlags(node, style, tape) {
  let flags = node.matches(":disabled") ? DISABLED : 0;
  if (isField(node) && node.matches(":user-invalid")) flags |= INVALID;
  // A list may hold a chosen character of a secret.
  const list = meant.size > 0 ? node.closest("select") : null;
  const secret = list !== null && meant.has(list);
  if (node.matches(":checked") && !secret) flags |= CHECKED;
  if (node instanceof HTMLSelectElement) {
    if (node.value) flags |= FILLED;
    if (secret) return flags | OURS | WITHHELD;
    if (!withheld.has(node)) tape.put("V", Array.from(node.selectedOptions, (option) => option.label).join(", "));
  }
  if (!(node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement)) return flags;
  const { type, value } = node;
  if (isStatic(node)) {
    if (node.matches("[type=checkbox]:indeterminate")) flags |= MIXED;
    tape.put("V", value);
    return meant.has(node) ? flags | OURS | FILLED : flags;
  }
  if (value) flags |= FILLED;
  if (type === "password" || (style && masks(style))) flags |= MASKED;
  if (ours.has(node)) flags |= OURS;
  if (flags & (MASKED | OURS) || type === "hidden") withheld.add(node);
  // These two go to the scrubber alone: one may be a guess, the other may be shown elsewhere.
  if (value && agents.has(node)) tape.put("A", value);
  else if (value && flags & MASKED && !(flags & OURS)) tape.put("S", value);
  if (withheld.has(node)) return flags | WITHHELD;
  tape.put("V", value);
  return flags;
}
