// The page's half of the fill gate. Check and write share one task, so the
// page gets no turn between them.
import { bringIntoView, follow } from "./aim.js";
import { coverAt, unseen } from "./sight.js";
import { elementOf, focused, ours } from "./state.js";

/** @param {Element} field @returns {string} why a person could not use the field, or "" */
function obstacle(field) {
  const box = field.getBoundingClientRect();
  if (!field.isConnected) return "gone";
  if (!field.checkVisibility({ visibilityProperty: true }) || unseen(field, box)) return "invisible";
  if (field.matches(":disabled")) return "disabled";
  return coverAt(field, box.left + box.width / 2, box.top + box.height / 2) === "covered" ? "covered" : "";
}

/** @param {HTMLElement} field @param {string} type @param {string} key */
function sendKey(field, type, key) {
  const code = key.length === 1 ? key.charCodeAt(0) : 0;
  const init = { key, keyCode: code, which: code, bubbles: true, cancelable: true, composed: true };
  field.dispatchEvent(new KeyboardEvent(type, init));
}

/** @param {HTMLElement} field @param {string} inputType */
function sendInput(field, inputType) {
  field.dispatchEvent(new InputEvent("input", { inputType, bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Replaces a field's text in one piece, so that a listener never sees a start
 * of it that the request guard could not recognise.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
export function write(field, text) {
  const key = text.length === 1 ? text : "Unidentified";
  const before = field.value;
  sendKey(field, "keydown", key);
  // Code boxes often take the digit from the key, and move on by themselves.
  if (text.length === 1 && field.value === text && before !== text) return;
  const init = { inputType: "insertText", bubbles: true, cancelable: true, composed: true };
  field.dispatchEvent(new InputEvent("beforeinput", init));
  const typable = /^(text|textarea|password|email|search|tel|url|number)$/.test(field.type);
  if (focused() === field) field.select();
  // The command makes a trusted input event, but writes wherever the focus is.
  if (!typable || focused() !== field || !document.execCommand("insertText", false, text)) {
    field.value = text;
    sendInput(field, "insertText");
  }
  sendKey(field, "keyup", key);
}

/** @param {HTMLSelectElement} list @param {string[]} wanted @returns {boolean} whether all were found */
export function choose(list, wanted) {
  /** @param {string} text */
  const fold = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();
  const options = [...list.options].filter((option) => !option.disabled);
  const chosen = wanted.map(
    (text) =>
      options.find((option) => fold(option.label) === fold(text)) ?? options.find((option) => option.value === text),
  );
  if (chosen.includes(undefined)) return false;
  for (const option of list.options) option.selected = chosen.includes(option);
  sendInput(list, "");
  return true;
}

/** @typedef {{id: number, text: string, origin: string, type: string, whole: boolean}} Filling */

/**
 * @param {Filling} filling a secret, and the field as the executor approved it
 * @param {boolean} [inert] no script listens, so the text needs no focus and no events
 * @returns {import("./aim.js").Aim}
 */
export function fillSecret({ id, text, ...seen }, inert) {
  const field = elementOf(id);
  if (self.origin !== seen.origin || !field) return { state: "gone" };
  bringIntoView(field, false);
  let state = obstacle(field);
  if (state) return { state };
  if (field instanceof HTMLSelectElement) return { state: choose(field, [text]) ? "ok" : "no_option" };
  if (!(field instanceof HTMLInputElement)) return { state: "gone" };
  if (!inert) {
    field.focus();
    // Focus can swap a stand-in for the real field, unlock it, or mask it.
    state = obstacle(field);
  }
  if (state) return { state };
  if (field.type !== seen.type && field.type !== "password") return { state: "gone" };
  if (field.readOnly) return { state: "readonly" };
  if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
  ours.add(field);
  if (inert) field.value = text;
  else write(field, text);
  const cut = seen.whole && field.value !== "" && field.value !== text && text.startsWith(field.value);
  return { state: cut && field.value !== text.trimEnd() ? "too_long" : "ok" };
}

/** Fills the fields of a page with no script, and presses its button. @param {Filling[]} fillings @param {number} button */
export function fillAndFollow(fillings, button) {
  for (const filling of fillings) {
    const { state } = fillSecret(filling, true);
    if (state !== "ok") return { state, field: filling.id };
  }
  return { state: follow(button) ? "sent" : "ok" };
}

/** Takes the focus away, which tells the page that the field is complete. */
export function leaveField() {
  const field = focused();
  if (field instanceof HTMLElement) field.blur();
}

/** Empties every field that the gate wrote to. */
export function clearSecrets() {
  for (const field of ours) {
    if (!field.value) continue;
    field.value = "";
    field.dispatchEvent(new InputEvent("input", { inputType: "deleteContentBackward", bubbles: true, composed: true }));
  }
}

/** Treats the focused field as the gate's own, since a person types a secret there. */
export function claimForPerson() {
  const field = focused();
  if (field instanceof HTMLInputElement) ours.add(field);
}
