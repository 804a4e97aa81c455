// The agent's own edits. No secret passes through here but the username.
import { bringIntoView } from "./aim.js";
import { choose, write } from "./fill.js";
import { nextFrame } from "./reaction.js";
import { agents, elementOf, focused, ours, plain } from "./state.js";

/** Returns the field that a label or a wrapper stands for. @param {number} id */
export function fieldOf(id) {
  const element = elementOf(id);
  if (element instanceof HTMLLabelElement) return element.control ?? element;
  if (!element || plain(element).matches("input, select, textarea, [contenteditable]")) return element;
  const inner = plain(element).querySelectorAll("input:not([type=hidden]), select, textarea, [contenteditable=true]");
  return inner.length === 1 && inner[0] instanceof HTMLElement ? inner[0] : element;
}

/** Gives an element the focus, with the caret at the end. @param {number} id */
export function focusOn(id) {
  const element = fieldOf(id);
  if (!element) return { state: "gone" };
  if (focused() === element) return { state: "ok" };
  bringIntoView(element, false);
  plain(element).focus();
  getSelection()?.modify("move", "forward", "documentboundary");
  return { state: "ok" };
}

/**
 * Notes that the agent's keys go to the focused element.
 * @param {boolean} labelled it holds a secret, so it must be the agent's already
 */
export function claimFocused(labelled) {
  const element = focused();
  if (!element || (labelled && !agents.has(element))) return !labelled;
  agents.add(element);
  return true;
}

/** @param {number} id */
export function pickOption(id) {
  const option = elementOf(id);
  if (!(option instanceof HTMLOptionElement)) return { state: "gone" };
  const list = option.closest("select");
  if (!list) return { state: "not_a_field" };
  return { state: choose(list, [option.label]) ? "ok" : "disabled" };
}

/** @param {InputEvent} event */
function refuseUndo(event) {
  if (event.inputType.startsWith("history")) event.preventDefault();
}

/** @param {number} id @param {string} text @param {boolean} labelled the field holds a secret, which no undo may bring back */
export function fillText(id, text, labelled) {
  const field = fieldOf(id);
  if (!field) return { state: "gone" };
  if (labelled) addEventListener("beforeinput", refuseUndo, true);
  if (field instanceof HTMLSelectElement) return selectOptions(id, [text]);
  if (plain(field).matches(":disabled")) return { state: "disabled" };
  if (!plain(field).checkVisibility({ visibilityProperty: true })) return { state: "invisible" };
  focusOn(id);
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    if (/^(checkbox|radio|file|submit|button|reset|image)$/.test(field.type)) return { state: "not_a_field" };
    if (field.readOnly) return { state: "readonly" };
    if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
    agents.add(field);
    ours.delete(field);
    write(field, text);
    // Dates, times and numbers drop what they cannot read.
    return { state: text && !field.value && !/^(text|search|textarea)$/.test(field.type) ? "altered" : "ok" };
  }
  if (!(field instanceof HTMLElement && field.isContentEditable)) return { state: "not_a_field" };
  agents.add(field);
  getSelection()?.selectAllChildren(field);
  document.execCommand("insertText", false, text);
  return { state: "ok" };
}

/** @param {number} id @param {string[]} wanted */
export function selectOptions(id, wanted) {
  const list = fieldOf(id);
  if (!list) return { state: "gone" };
  if (!(list instanceof HTMLSelectElement)) return { state: "not_a_field" };
  if (list.matches(":disabled")) return { state: "disabled" };
  return { state: choose(list, wanted) ? "ok" : "no_option" };
}

/** @param {number} id @returns {string} "true", "false", or "" if it is no box */
export function checkedState(id) {
  const box = fieldOf(id);
  if (box instanceof HTMLInputElement && /^(checkbox|radio)$/.test(box.type)) return String(box.checked);
  return box ? (plain(box).getAttribute("aria-checked") ?? plain(box).getAttribute("aria-pressed") ?? "") : "";
}

/**
 * Scrolls an element's content, or else brings the element into view. With no
 * element it scrolls the page, or the pane in its middle.
 * @param {number | null} id
 * @param {{x: number, y: number, pixels: number}} way x and y are in screens, unless pixels is set
 */
export async function scrollPane(id, { x, y, pixels }) {
  const target = id === null ? null : elementOf(id);
  if (target === false) return { state: "gone" };
  if (target) bringIntoView(target, true);
  const middle = document.elementsFromPoint(innerWidth / 2, innerHeight / 2);
  for (const pane of target ? [target] : [document.scrollingElement, ...middle]) {
    if (!pane) continue;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = plain(pane);
    plain(pane).scrollBy({ left: x * (pixels || clientWidth), top: y * (pixels || clientHeight), behavior: "instant" });
    if (plain(pane).scrollLeft !== scrollLeft || plain(pane).scrollTop !== scrollTop) break;
  }
  await nextFrame();
  return { state: "ok" };
}
