// The events by which text gets into a field.
import { focused } from "./state.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

/** @type {Map<Element, import("./fill.js").Filling>} What the gate has given each field and list. */
export const meant = new Map();

/**
 * @param {HTMLElement} field
 * @param {string} type
 * @param {string} key
 * @returns {boolean} false if the page has taken the key for itself
 */
export function sendKey(field, type, key) {
  const charCode = type === "keypress" ? (key.codePointAt(0) ?? 0) : 0;
  // A sign's own code would name another key: "." would be Delete.
  const keyCode = charCode || (/^[a-z0-9 ]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0);
  const shiftKey = /^[A-Z]$/.test(key);
  const init = { key, keyCode, charCode, which: keyCode, shiftKey, bubbles: true, cancelable: true, composed: true };
  return field.dispatchEvent(new KeyboardEvent(type, init));
}

/** @param {HTMLElement} field @param {string} inputType */
export function sendInput(field, inputType) {
  field.dispatchEvent(new InputEvent("input", { inputType, bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {TextField} field @param {string | null} data @returns {boolean} false if the page objects */
export function announceInput(field, data) {
  const init = { inputType: "insertText", data, bubbles: true, cancelable: true, composed: true };
  return field.dispatchEvent(new InputEvent("beforeinput", init));
}

/** Puts text in place of the selection. @param {TextField} field @param {string} text @param {string} kept */
export function enterText(field, text, kept) {
  const typable = /^(text|textarea|password|email|search|tel|url|number)$/.test(field.type);
  // The command makes a trusted input event, but writes wherever the focus is.
  if (!typable || focused() !== field || !document.execCommand("insertText", false, text)) {
    field.value = kept + text;
    sendInput(field, "insertText");
  }
}

/** Types as a person would, for a page that has no other way to take text. @param {TextField} field @param {string} text */
export function writeByKeys(field, text) {
  if (focused() === field) field.select();
  let kept = "";
  for (const key of text) {
    if (sendKey(field, "keydown", key) && sendKey(field, "keypress", key) && announceInput(field, key)) {
      enterText(field, key, kept);
    }
    sendKey(field, "keyup", key);
    kept = field.value;
  }
}

/** @param {TextField} field */
export function inputsBeside(field) {
  const root = field.getRootNode();
  return root instanceof Document || root instanceof ShadowRoot ? [...root.querySelectorAll("input")] : [];
}

/**
 * Presses a key that types nothing by itself, and reports whether a script has
 * gathered it. That script's state is then spoiled, so the page must be loaded again.
 * @param {TextField} field
 */
export function gathersKeys(field) {
  const key = "7";
  const own = field.value.length;
  const before = new Map(inputsBeside(field).map((input) => [input, input.value]));
  for (const type of ["keydown", "keypress", "keyup"]) sendKey(field, type, key);
  return field.value.length > own || [...before].some(([input, value]) => input.value === value + key);
}
